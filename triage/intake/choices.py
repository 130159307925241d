"""Settles clang's flags and the pipeline, from what a report says and what the person who sends it chose."""

import re
from typing import NamedTuple

from splitter.ir.errors import IRError
from triage.clang import allowed
from triage.clang.flags import LEVEL, SEARCH, Flags
from triage.clang.other_drivers import WINDOWS
from triage.running import pipelines

from .report import Options

STANDARD = re.compile(r"(?:c|gnu)\+\+\d[\da-z]")
WITH_COROUTINES = re.compile(r"(?:c|gnu)\+\+2.")
TARGET = re.compile(r"\w[\w.-]{0,99}", re.ASCII)
LEVELS = ("0", "1", "2", "3", "s", "z")
DEFAULT_STANDARD, DEFAULT_LEVEL = "c++20", "2"


class Choices(NamedTuple):
    flags: Flags
    passes: str
    notes: tuple[str, ...]


def settle(options: Options, reported: Flags | None = None) -> Choices:
    """`reported` are the flags of a command in the report. Typed flags come after them, and single options last.

    Coroutines need a standard, so typed flags that name one are a whole command line too, where no level means -O0.
    Other flags add to the defaults.
    """
    typed = allowed.sift(allowed.split(options.flags))
    flags = (reported or Flags()) + typed.accepted()
    notes = []
    if ignored := [*typed.dropped, *typed.operands]:
        notes.append(f"Not taken from the flags: {' '.join(ignored)[:300]}")

    level, is_whole = _level(options), bool(reported or flags.standard)
    if not level and not flags.last(LEVEL):
        level = pipelines.level(options.passes) or ("0" if is_whole else DEFAULT_LEVEL)
        if is_whole and not pipelines.level(options.passes):
            notes.append("The command line names no level, so it is compiled at -O0, as clang would.")
    standard = _standard(options) or flags.standard or DEFAULT_STANDARD
    target = _target(options, flags)

    rest = flags.without(LEVEL).without("-std=.*|--target=.*")
    if WITH_COROUTINES.fullmatch(standard):
        rest = rest.without("-fcoroutines(?:-ts)?")  # the standard has them, and most versions reject one of the two
    first = [f"-std={standard}", f"-O{level}" if level else flags.last(LEVEL), *[f"--target={target}"] * bool(target)]
    asynchronous = ["-fexceptions", "-fcxx-exceptions", "-fasync-exceptions"] * options.async_exceptions
    last = [*(flag for flag in asynchronous if flag not in rest.words), *rest.only(SEARCH).words]
    flags = Flags((*first, *rest.without(SEARCH).words, *last))
    return Choices(flags, options.passes or flags.pipeline, tuple(notes))


def _standard(options: Options) -> str:
    standard = options.standard.strip().lower()
    standard = f"c++{standard}" if standard[:1].isdigit() else standard
    if standard and not STANDARD.fullmatch(standard):
        raise IRError(f"{options.standard!r} is not a C++ standard, such as {DEFAULT_STANDARD}")
    return standard


def _level(options: Options) -> str:
    level = options.level.strip().lstrip("-O")
    if level and level not in LEVELS:
        raise IRError(f"{options.level!r} is not an optimisation level: one of {', '.join(LEVELS)}")
    return level


def _target(options: Options, flags: Flags) -> str:
    target = options.target.strip() or flags.target or (WINDOWS if options.async_exceptions else "")
    if target == "host" and not options.async_exceptions:
        return ""
    if target and not TARGET.fullmatch(target):
        raise IRError(f"{options.target!r} is not a target triple, such as {WINDOWS}")
    if options.async_exceptions and "windows" not in target and "win32" not in target:
        raise IRError(f"/EHa needs a Windows target, such as {WINDOWS}")
    return target
