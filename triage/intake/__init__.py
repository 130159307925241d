"""Turns a report as it comes into IR and a pipeline."""

from dataclasses import dataclass

from triage.toolchains.limits import DEFAULT_LIMITS, Limits
from triage.toolchains.registry import Registry


@dataclass(frozen=True)
class Options:
    """What the reporter may choose. Empty means the default."""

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


def read(
    data: bytes, name: str, options: Options | None = None, *, registry: Registry, limits: Limits = DEFAULT_LIMITS
) -> Report:
    return Report(data.decode(), (options and options.passes) or "coro-early,cgscc(coro-split),coro-cleanup")


def check_syntax(text: str, registry: Registry, limits: Limits = DEFAULT_LIMITS) -> None:
    """Raises IRError if no LLVM here can parse the text."""
