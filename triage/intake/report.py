"""What a reporter may choose, and what a report becomes."""

from dataclasses import dataclass

from triage.clang.unit import Unit
from triage.running.source import CppSource


@dataclass(frozen=True)
class Options:
    """Empty means the default."""

    passes: str = ""  # default: the file's RUN line, or else the standard pipeline; for C++, clang's own
    standard: str = ""  # this and the rest are for C++; default: c++20
    level: str = ""  # 0, 1, 2, 3, s or z; default: that of the flags or the pipeline, or else 2
    target: str = ""
    async_exceptions: bool = False  # /EHa
    flags: str = ""  # clang's, as someone typed them


@dataclass(frozen=True)
class Report:
    text: str  # the IR; for C++ it is empty until `admitted`
    passes: str
    notes: tuple[str, ...] = ()  # what was done to the file, in words
    unit: Unit | None = None
    first_line: int = 1  # the line of the file on which the IR, or the unit's source, starts
    source: CppSource | None = None  # the unit with what a clang made of it, once it is `admitted`
