"""Takes flags from a command that a report holds. Nothing in it is ever run."""

import platform
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import dropwhile, groupby
from typing import NamedTuple

from splitter.ir.errors import IRError
from triage.clang import allowed, other_drivers
from triage.clang.flags import SEARCH, Flags

COMPILER = re.compile(
    r"(?:\S*[/\\])?%?(?:[\w-]+-)?(?:clang(?:\+\+|xx|_cc1|[-_]cl)?|[gc]\+\+)(?:-[\d.]+|-trunk)?(?:\.exe)?"
)
THIS_MACHINE = re.compile(rf"--target={re.escape(platform.machine())}-(?:\w+-)?linux(?:-gnu)?")


class Reported(NamedTuple):
    flags: Flags
    notes: tuple[str, ...]


def calls(command: str, program: re.Pattern[str]) -> Iterator[list[str]]:
    """The words of each call of such a program in a shell command, its name first."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars="|&;")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:  # an unclosed quote: no shell could run it either
        return
    for is_separator, group in groupby(words, key=lambda word: not word.strip("|&;")):
        call = list(dropwhile(lambda word: not program.fullmatch(word), group))
        if call and not is_separator:
            yield call


def driver_flags(call: Sequence[str]) -> list[str]:
    program, *words = call
    if "-cc1" in words or "_cc1" in program:
        return other_drivers.of_cc1(words)
    if "--driver-mode=cl" in words or re.search("clang[-_]cl", program):
        return other_drivers.of_cl(words)
    return words


def reported(words: Sequence[str], place: str, line: int = 0) -> Reported:
    """The driver's flags of someone's command, without those that speak of that person's machine.

    Without a plug-in it would be another compilation, so that is refused. `place` says where the command is.
    """
    sifted = allowed.sift(words)
    for flag, reason in sifted.refused.items():
        if reason == allowed.LOADS:
            raise IRError(allowed.refusal(flag, reason), line)
    elsewhere = re.compile(rf"{SEARCH.pattern}|-stdlib=.*|-m(?:arch|cpu|tune)=native")
    flags = sifted.flags.without(elsewhere).without(THIS_MACHINE)  # by that name, a clang may not find its own headers

    notes = [f"Taken from {place}: {flags}" if flags.words else f"There are no flags in {place}."]
    if left := [*sifted.refused, *sifted.flags.only(elsewhere).words]:
        notes.append(f"Not taken from it: {' '.join(left)[:300]}")
    return Reported(flags, tuple(notes))
