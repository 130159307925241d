"""What a reporter may choose, and what a report becomes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    """Empty means the default."""

    passes: str = ""  # default: the file's RUN line, or else the standard pipeline
    standard: str = ""  # this and the rest are for C++; default: c++20
    level: str = ""  # 0, 1, 2, 3, s or z; default: the pipeline's
    target: str = ""
    async_exceptions: bool = False  # /EHa


@dataclass(frozen=True)
class Report:
    text: str
    passes: str
    notes: tuple[str, ...] = ()  # what was done to the file, in words
    source: str = ""  # the C++ that `text` was compiled from
    first_line: int = 1  # the line of the file on which `text` starts
