"""The types and functions in runtime.hpp, of which a program gets those that it refers to.

A piece begins with a line `//: NAME`, and refers only to pieces above it. A line that ends in `//? a !b` is kept only
in programs that have the trait `a` and lack `b`.
"""

import re
from collections.abc import Collection
from functools import cache
from importlib.resources import files

from triage.generate.runtime import spaced

WORD = re.compile(r"\w+")


@cache
def _pieces() -> list[tuple[str, str]]:
    text = files(__package__).joinpath("runtime.hpp").read_text("utf-8")
    return re.findall(r"^//: (\w+)\n(.*?)(?=^//: |\Z)", text, re.MULTILINE | re.DOTALL)


def _specialised(piece: str, traits: Collection[str]) -> str:
    kept = []
    for line in piece.splitlines():
        code, _, conditions = line.partition("//?")
        if all((word.lstrip("!") in traits) != word.startswith("!") for word in conditions.split()):
            kept.append(code.rstrip())
    return "\n".join(kept).strip()


def needed_by(code: str, traits: Collection[str]) -> str:
    words = set(WORD.findall(code))
    needed: list[str] = []
    for name, piece in reversed(_pieces()):
        if name in words:
            needed.append(_specialised(piece, traits))
            words.update(WORD.findall(needed[-1]))
    return spaced(reversed(needed))


def driver(traits: Collection[str]) -> str:
    """The function that calls the first coroutine, where it has a `$`, and resumes it."""
    return _specialised(dict(_pieces())["DRIVER"], traits)
