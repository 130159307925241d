"""FileCheck patterns for lines of IR, which can also be tried here, without FileCheck."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from splitter.ir.names import NAME

LOCAL = re.compile(rf"%{NAME}", re.ASCII)
_ADDED_BY_SPLITTING = re.compile(r"(?:\.(?:spill|reload|addr))+\d*$")
_NOISE = re.compile(r"(?: #\d+)*(?:, ![\w.]+ !\d+)*$")  # numbered anew by every change
_TOKEN = re.compile(rf'%{NAME}|"[^"]*"', re.ASCII)
_FIRST_TYPE = re.compile(r"(?:store|load|alloca) (?:\w+ )*?(?:i\d+|ptr|float|double|\[[^\[\]]*\]|<[^<>]*>|\{[^{}]*\})")


class Wildcard(str):
    """A regular expression that POSIX and Python read alike."""


ANYTHING = Wildcard(".*")
ANY_NAME = Wildcard("[^ ,)]+")
ANY_NUMBER = Wildcard("[0-9]*")
END_OF_OPERAND = Wildcard("(,|$)")
END_OF_FUNCTION = Wildcard("^[}]")


class Pattern(NamedTuple):
    parts: tuple[str, ...]

    def __str__(self) -> str:
        return "".join(f"{{{{{part}}}}}" if isinstance(part, Wildcard) else _literal(part) for part in self.parts)

    def count_in(self, text: str) -> int:
        """In how many lines."""
        expression = re.compile("".join(part if isinstance(part, Wildcard) else re.escape(part) for part in self.parts))
        return sum(bool(expression.search(line)) for line in text.split("\n"))


def _literal(text: str) -> str:
    """FileCheck gives `{{` and `[[` a meaning, also where a wildcard's braces follow a brace."""
    return re.sub(r"\{(?=\{|$)|^\}|\[(?=\[)", lambda bracket: f"{{{{[{bracket[0]}]}}}}", text)


def definition(ref: str) -> Pattern:
    return Pattern(("define ", ANYTHING, f"{ref}("))


def call_of(ref: str) -> Pattern:
    return Pattern((f"{ref}(",))


def stem(ref: str) -> str:
    """The input's value from which splitting made this one: `%x` for `%x.reload.addr3`."""
    return _ADDED_BY_SPLITTING.sub("", ref)


def narrowest(line: str, known: Container[str]) -> Pattern:
    """For an instruction that must go: as little else as possible matches. `known` are the input's names."""
    line = _NOISE.sub("", line.strip())
    if (alloca := re.match(rf"(%{NAME}) = alloca ", line)) and alloca[1] in known:
        return Pattern((alloca[0].rstrip(),))
    parts: list[str] = []
    position = 0
    for token in _TOKEN.finditer(line):
        if token[0].startswith("%") and token[0] not in known:
            parts.append(line[position : token.start()])
            is_derived = stem(token[0]) in known
            parts += (token[0].rstrip("0123456789"), ANY_NUMBER) if is_derived else ("%", ANY_NAME)
            position = token.end()
    parts.append(line[position:])
    return Pattern((*filter(None, parts), *(() if line.endswith(")") else (END_OF_OPERAND,))))


def widest(line: str, known: Container[str]) -> Iterator[Pattern]:
    """For an instruction that must be there: any that does its kind of work will do. The widest comes first."""
    line = _NOISE.sub("", line.strip())
    result, _, instruction = line.rpartition(" = ") if line.startswith("%") else ("", "", line)
    if instruction.startswith("alloca ") and result in known:
        yield Pattern((f"{result} = alloca",))
    elif instruction.startswith("musttail "):
        yield Pattern(("musttail call",))
    elif callee := re.match(rf"(?:\w+ )?(?:call|invoke) [^@]*(@{NAME})\(", instruction):
        yield call_of(callee[1])
    elif access := _FIRST_TYPE.match(instruction):
        yield Pattern((f"{instruction.partition(' ')[0]} ",))
        yield Pattern((access[0],))
        if alignment := re.search(r", align \d+$", instruction):
            yield Pattern((access[0], ANYTHING, alignment[0], END_OF_OPERAND))
    yield narrowest(line, known)
