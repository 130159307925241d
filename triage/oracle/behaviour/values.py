"""What a program does. Plain values, which travel as JSON."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ..interpreter.halts import exits_with

SUCCESS = exits_with(0)
#: The label of a program that ends in undefined behaviour starts so.
UNDEFINED = "ub-"

_LABEL_LENGTH = 10
_MOST_PRINTS = 4000
_MOST_BYTES = 1 << 18


@dataclass(frozen=True)
class SourceLine:
    """In a module without line tables `file` is empty, and the line is the module's own."""

    file: str
    line: int
    function: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.file else f"line {self.line}"


@dataclass(frozen=True)
class Print:
    text: str
    at: SourceLine | None = None
    is_error: bool = False  # it goes to standard error


@dataclass(frozen=True)
class Remark:
    """What happens on a line, such as "the closure is made here"."""

    at: SourceLine
    note: str


@dataclass(frozen=True)
class Misuse:
    """Undefined behaviour. `deed` goes on from "the program", and the first remark is about the deed itself.

    `author` says who wrote the access: the program's author, or clang. `is_version_bound` is set where another
    version's IR may do the same unnoticed, since it says less about lifetimes, sizes or alignment.
    """

    kind: str
    deed: str
    cause: str
    remarks: tuple[Remark, ...]
    author: Literal["user", "compiler", "unclear"]
    is_version_bound: bool = False

    @property
    def at(self) -> SourceLine | None:
        return self.remarks[0].at if self.remarks else None


@dataclass(frozen=True)
class Behaviour:
    """Without a label it is not known, and `doubt` says why. With one, `doubt` says why a right compiler's program
    may still print something else. `prints` may be cut short: the label and `output_digest` cover everything."""

    label: str = ""
    prints: tuple[Print, ...] = ()
    is_cut_short: bool = False
    output_digest: str = ""
    ending: str = ""
    ended_at: SourceLine | None = None
    misuse: Misuse | None = None
    doubt: str = ""

    @classmethod
    def of(cls, prints: Iterable[Print], ending: str, misuse: Misuse | None = None) -> "Behaviour":
        """From all that a run has printed, whether it was interpreted or native."""
        prints = list(prints)
        output, errors = ("".join(each.text for each in prints if each.is_error == side) for side in (False, True))
        kept, room = [], _MOST_BYTES
        for each in prints[:_MOST_PRINTS]:
            if room <= 0:
                break
            kept.append(Print(each.text[:room], each.at, each.is_error))
            room -= len(each.text)
        label = label_of(output, errors, misuse.kind if misuse else ending, is_undefined=misuse is not None)
        return cls(label, tuple(kept), room < 0 or len(kept) < len(prints), digest_of(output), ending, misuse=misuse)

    def printed(self, *, errors: bool = False) -> str:
        return "".join(each.text for each in self.prints if each.is_error == errors)


def label_of(output: str, errors: str, ending: str, *, is_undefined: bool = False) -> str:
    digest = hashlib.sha256(repr((output, errors, ending)).encode()).hexdigest()
    return UNDEFINED * is_undefined + digest[:_LABEL_LENGTH]


def tidied(output: str) -> str:
    """Without what saving or pasting may change: the ends of lines, and blank lines at either end."""
    return "\n".join(line.rstrip() for line in output.split("\n")).strip("\n")


def digest_of(output: str) -> str:
    return hashlib.sha256(tidied(output).encode()).hexdigest()
