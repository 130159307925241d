"""`denormal_fpenv`, which up to LLVM 22 is a pair of string attributes."""

import re

from splitter.versions.source import Source, regex
from splitter.versions.syntax import word

KEYS = ('"denormal-fp-math"', '"denormal-fp-math-f32"')
KINDS = {"preservesign": "preserve-sign", "positivezero": "positive-zero"}


def as_strings(source: Source) -> None:
    """`denormal_fpenv(preservesign|ieee)` becomes `"denormal-fp-math"="preserve-sign,ieee"`."""

    def strings(attribute: re.Match[str]) -> str:
        made = []
        for is_float, output, input_ in regex(r"(float\s*:\s*)?(\w+)(?:\s*\|\s*(\w+))?").findall(attribute[1]):
            mode = ",".join(KINDS.get(kind, kind) for kind in (output, input_ or output))
            made.append(source.hide(KEYS[bool(is_float)]) + "=" + source.hide(f'"{mode}"'))
        return " ".join(made)

    source.substitute(rf"{word('denormal_fpenv')}\s*\(([^()]*)\)", strings, "denormal_fpenv becomes string attributes")


def as_keyword(source: Source) -> None:
    """The reverse. LLVM 23 reads the strings, but in a text it takes no notice of them."""
    if not source.code:
        return
    default, single = map(source.hide, KEYS)
    string = rf'({default}|{single})\s*=\s*("\d+")'

    def keyword(attributes: re.Match[str]) -> str:
        modes = dict(regex(string).findall(attributes[0]))
        spelled = {key: _as_words(source.reveal(mode)) for key, mode in modes.items()}
        parts = [spelled.get(default, "ieee"), *([f"float: {spelled[single]}"] if single in spelled else [])]
        return f"denormal_fpenv({', '.join(parts)})"

    source.substitute(rf"{string}(?:\s*{string})?", keyword, "string attributes become denormal_fpenv")


def _as_words(mode: str) -> str:
    return mode.strip('"').replace("-", "").replace(",", "|")
