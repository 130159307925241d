"""FileCheck patterns for lines of IR, which can also be tried here, without FileCheck."""

import re
from collections.abc import Container
from typing import NamedTuple

from splitter.ir.intrinsics import PRESPLIT
from splitter.ir.names import NAME
from splitter.ir.strings import STRING
from triage.outputs.names import value_behind

LOCAL = re.compile(rf"%{NAME}", re.ASCII)
_LOCAL_OR_STRING = re.compile(f"%{NAME}|{STRING}", re.ASCII)


class Wildcard(str):
    """A regular expression that POSIX and Python read alike."""


ANYTHING = Wildcard(".*")
ANY_NAME = Wildcard("[^ ,)]+")
ANY_NUMBER = Wildcard("[0-9]*")
END_OF_OPERAND = Wildcard("(,| |$)")
END_OF_FUNCTION = Wildcard("^[}]")


class Pattern(NamedTuple):
    """It neither starts nor ends with a space, which FileCheck would ignore."""

    parts: tuple[str, ...]

    def __str__(self) -> str:
        return "".join(f"{{{{{part}}}}}" if isinstance(part, Wildcard) else _literal(part) for part in self.parts)

    def matches(self, text: str) -> list[re.Match[str]]:
        expression = "".join(part if isinstance(part, Wildcard) else re.escape(part) for part in self.parts)
        return list(re.finditer(expression.replace("[^ ,)]", r"[^ ,)\n]"), text, re.MULTILINE))


TRACES_OF_A_COROUTINE = (Pattern(("call ", ANYTHING, "@llvm.coro.suspend")), Pattern((PRESPLIT,)))


def _literal(text: str) -> str:
    """FileCheck gives `{{` and `[[` a meaning, and so a brace next to those of a wildcard."""
    return re.sub(r"\{(?=\{|$)|^\}|\[(?=\[)", lambda bracket: f"{{{{[{bracket[0]}]}}}}", text)


def definition(ref: str) -> Pattern:
    return Pattern(("define ", ANYTHING, f"{ref}("))


def call_in(line: str) -> Pattern | None:
    """Any call of the function that this line calls."""
    callee = re.match(rf"(?:%{NAME} = )?(?:\w*tail )?(?:call|invoke) [^@]*(@{NAME}\()", line.strip())
    return Pattern((callee[1],)) if callee else None


def this_very(line: str, known: Container[str]) -> Pattern:
    """As little else as possible matches. Only names that splitting makes up, and that are not `known`, may vary."""
    parts: list[str] = []
    position = 0
    for token in _LOCAL_OR_STRING.finditer(line):
        if token[0].startswith("%") and token[0] not in known:
            parts.append(line[position : token.start()])
            is_derived = value_behind(token[0]) in known
            parts += (token[0].rstrip("0123456789"), ANY_NUMBER) if is_derived else ("%", ANY_NAME)
            position = token.end()
    parts.append(line[position:])
    return Pattern((*filter(None, parts), *((END_OF_OPERAND,) if line[-1].isalnum() else ())))


def any_such(line: str) -> Pattern | None:
    """Any instruction that does this one's kind of work, if it is work that a program could miss."""
    if "musttail call " in line:
        return Pattern(("musttail call",))
    if call := call_in(line):
        return call
    if access := re.search(r"(?:^store|= load) (?:volatile |atomic )*(?:i\d+|ptr|float|double|[\[<{])", line):
        return Pattern((access[0],))
    if re.search(r"= (?:phi|select) ", line):
        return Pattern(("= ", Wildcard("(phi|select)")))
    return None
