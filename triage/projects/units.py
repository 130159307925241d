"""From one command to a translation unit, and whether that has coroutines."""

import functools
import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from splitter import input
from splitter.ir.errors import IRError
from triage.clang import compiling
from triage.clang.flags import SEARCH, Flags
from triage.clang.unit import Unit, source_path, source_text
from triage.intake import Options, Report, admission, choices
from triage.intake.disk import Disk
from triage.sandbox.limits import Limits
from triage.toolchains.implementations import Compiler
from triage.toolchains.registry import Registry

from . import commands
from .database import Database

KEYWORD = re.compile(r"co_(?:(?<!operator co_)await|yield|return)\b")
COMMENT = re.compile(r"//.*|/\*(?s:.*?)(?:\*/|\Z)")
UNKNOWN_FLAG = re.compile(r"error: (?:unknown argument:?|unsupported option) '([^']+)'")
UNKNOWN_VALUE = re.compile(r"error: unsupported argument '([^']+)' to option '([^'=]+)")


def report_of(database: Database, name: str, options: Options, registry: Registry, limits: Limits) -> Report:
    """The file with its flags and its own headers. Nothing is compiled. Raises IRError."""
    entry = database.entries[name]
    reported = commands.flags_of(entry)
    flags, passes, notes = choices.settle(options, reported.flags)
    source = Path(entry.source)
    disk = Disk(source, Path(entry.directory), registry, limits, database.root)
    data = disk.file(source.name)
    if data is None:
        raise IRError("the file is not there. If the build generates it, build first")
    unit = Unit(source_path(source.name), source_text(input.decode(data).text), flags, {}, source.suffix == ".ii")
    return Report("", passes, (*reported.notes, *notes), disk.completed(unit))


def fingerprint(report: Report) -> str:
    """Changes with the source, with any of its own headers, and with its flags."""
    assert report.unit
    return hashlib.sha256(f"{report.unit.digest} {report.passes}".encode()).hexdigest()


def screened(report: Report, registry: Registry, limits: Limits) -> Report | None:
    """The report with only such flags as clang has; None if it surely has no coroutine. Raises IRError.

    This costs one preprocessing at most. Without a clang, it rules out nothing but the standards before C++20.
    """
    unit, compiler = report.unit, registry.compiler()
    assert unit
    if not choices.WITH_COROUTINES.fullmatch(unit.flags.standard):
        return None
    if compiler is None:
        return report

    if foreign := _foreign(unit.flags.without(SEARCH).without("-[DU].*"), compiler, limits):
        flags = unit.flags.without("|".join(map(re.escape, foreign)))
        passes = flags.pipeline if report.passes == unit.flags.pipeline else report.passes
        unit = Unit(unit.path, unit.text, flags, unit.headers, unit.is_preprocessed)
        note = f"Left out, since clang does not have them: {' '.join(foreign)[:300]}"
        report = replace(report, unit=unit, passes=passes, notes=(*report.notes, note))
    if KEYWORD.search(COMMENT.sub(" ", unit.text)):
        return report

    finished = compiling.run(unit, compiler, ("-E", "-P", "-o", "-"), limits)
    if rejection := compiling.rejection(unit, finished):
        raise admission.refusal(rejection, unit)
    return report if not finished.succeeded or KEYWORD.search(finished.stdout) else None


def has_coroutines(admitted: Report) -> bool:
    """A header's coroutines may all be templates that the file never uses. A crash of every clang is worth a case."""
    return not admitted.text or "@llvm.coro.id(" in admitted.text


@functools.lru_cache(maxsize=256)
def _foreign(flags: Flags, compiler: Compiler, limits: Limits) -> tuple[str, ...]:
    """GCC's own flags, as clang's driver finds them. Most files of a project have the same."""
    said = compiling.run(Unit("empty.cpp", "", flags), compiler, ("-###", "-c"), limits).stderr
    unknown = set(UNKNOWN_FLAG.findall(said))
    for value, option in UNKNOWN_VALUE.findall(said):
        unknown.update(word for word in flags.words if word.startswith(f"{option}=") and value in word)
    return tuple(word for word in flags.words if word in unknown)


def each_in_parallel(take: Callable[[str], None], names: Sequence[str], threads: int) -> Iterator[int]:
    """Yields how many are finished. No more units are in memory than there are threads."""
    pool = ThreadPoolExecutor(threads)
    try:
        for finished, _ in enumerate(pool.map(take, names), start=1):
            yield finished
    finally:
        pool.shutdown(cancel_futures=True)
