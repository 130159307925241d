"""A test for LLVM's own suite: a RUN line, the IR, and CHECK lines. It reads IR, so a server calls it in a child."""

import itertools
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from splitter.ir.errors import IRError
from splitter.ir.module import Module
from splitter.ir.reading.cursor import without_comments
from triage.toolchains.results import Outcome

from . import checks

_LIT_KEYWORD = re.compile(r"(?:RUN|XFAIL|REQUIRES|UNSUPPORTED|ALLOW_RETRIES|DEFINE):|END\.")
_CROWDED_LINE = re.compile(r"\S  +(?:%\S+ = |call )|\{ *\S+: *$", re.MULTILINE)


@dataclass(frozen=True)
class Reproducer:
    ir: str  # as the failing version spells it
    passes: str
    outcome: Outcome
    description: str
    right: tuple[str, ...] = ()  # outputs that are known to be right; CHECK lines are taken from the first
    wrong: str = ""  # the failing version's output, if it has one
    function: str = ""  # in which the fault showed, without the @
    suspects: tuple[str, ...] = ()  # lines of IR that the oracle points to
    needs_assertions: bool = False


@dataclass(frozen=True)
class LitTest:
    text: str
    remarks: tuple[str, ...]  # what its reader must know before relying on it


def render(reproducer: Reproducer) -> LitTest:
    ir = tidied(reproducer.ir)
    chosen = _checks(reproducer, ir)
    remarks = tuple(_remarks(reproducer, chosen))
    comments = [" ".join(sentence.split()) for sentence in (reproducer.description, *remarks)]

    # The IR's names and strings are not to be taken for directives, by FileCheck or by lit.
    foreign = "\n".join([ir, reproducer.passes, *comments])
    taken = set(re.findall(r"CHECK(\d*)", foreign))
    prefix = "CHECK" + next(number for number in map(_numeral, itertools.count(1)) if number not in taken)
    head = [f"; RUN: {_command(reproducer.passes, prefix if chosen else '')}"]
    if reproducer.needs_assertions:
        head.append("; REQUIRES: asserts")
    if _LIT_KEYWORD.search(foreign):
        head.append("; END.")

    sections = ["\n".join(head), "\n".join(f"; {comment}" for comment in comments), ir, _check_lines(chosen, prefix)]
    return LitTest("\n\n".join(filter(None, sections)) + "\n", remarks)


def tidied(ir: str) -> str:
    """Without the comments, which hold other RUN and CHECK lines, and with each instruction on a line of its own."""
    ir = without_comments(ir)
    try:
        module = Module(ir)
        for function in module.definitions:
            if _CROWDED_LINE.search(function.source):
                _ = function.blocks  # once read, it is printed anew
        ir = module.text()
    except IRError:
        pass  # LLVM has read it as it is
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip(" \t") for line in ir.split("\n"))).strip("\n")


def _numeral(number: int) -> str:
    return str(number) if number > 1 else ""


def _checks(reproducer: Reproducer, ir: str) -> list[checks.Check]:
    if not reproducer.right:
        return []
    try:
        return checks.choose(
            ir,
            reproducer.right,
            reproducer.wrong,
            miscompiled=reproducer.outcome is Outcome.MISCOMPILE,
            function=reproducer.function,
            suspects=reproducer.suspects,
        )
    except IRError:  # an output that cannot be read gives no checks, and the remarks say so
        return []


def _remarks(reproducer: Reproducer, chosen: list[checks.Check]) -> Iterator[str]:
    if reproducer.outcome is Outcome.MISCOMPILE and not any(check.tells for check in chosen):
        why = (
            "No output is known to be right" if not reproducer.right else "No check was found to tell right from wrong"
        )
        yield f"INCOMPLETE: {why}, so this test passes in spite of the fault. Add a check that shows it."
    elif not chosen:
        yield "No checks could be taken from a right output, so this test only asks that opt succeeds."


def _command(passes: str, prefix: str) -> str:
    quoted = shlex.quote(" ".join(passes.split())).replace("%", "%%")
    if not prefix:
        return f"opt < %s -passes={quoted} -S -o %t"
    return f"opt < %s -passes={quoted} -S | FileCheck %s" + ("" if prefix == "CHECK" else f" --check-prefix={prefix}")


def _check_lines(chosen: list[checks.Check], prefix: str) -> str:
    lines = []
    for check in chosen:
        if check.tells:
            lines.append("; The miscompiled output fails here.")
        lines.append(f"; {prefix}{check.directive}: {check.pattern}")
    return "\n".join(lines)
