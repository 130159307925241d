"""A test for LLVM's own suite: a RUN line, the IR, and CHECK lines. A server calls this in a native child."""

import itertools
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import splitter
from splitter.ir.errors import IRError
from splitter.ir.module import Module
from splitter.ir.reading.cursor import without_comments
from splitter.releases import NEWEST_SPELLING, OLDEST, SPLITTER_SPELLING
from splitter.versions import translate
from triage.clang.flags import NO_PASSES
from triage.running import pipelines
from triage.running.results import Outcome

from . import checks, distinguishing, patterns
from .checked_text import CheckedText, as_llvm_prints

_LIT_KEYWORD = re.compile(r"(?:RUN|XFAIL|REQUIRES|UNSUPPORTED|ALLOW_RETRIES|DEFINE):|END\.")
_CROWDED_LINE = re.compile(r"\S  +(?:%\S+ = |call )|\{ *\S+: *$", re.MULTILINE)

_INCOMPLETE = "INCOMPLETE: {}, so this test passes in spite of the fault. Add a check that shows it."
_NO_RIGHT_OUTPUT = _INCOMPLETE.format("no output is known to be right")
_CANNOT_TELL = _INCOMPLETE.format("no check was found that tells the right output from the wrong one")
_ONLY_SUCCESS = "No checks could be taken from a right output, so this test only asks that opt succeeds."
_A_GUESS = "The marked check follows one way of getting this right. A fix that takes another way may need it changed."


@dataclass(frozen=True)
class Suspect:
    """Where the verifier or the oracle points."""

    function: str  # without the @ and quotes
    line: str = ""


@dataclass(frozen=True)
class Reproducer:
    ir: str  # as the failing version spells it
    passes: str
    outcome: Outcome
    description: str = ""
    right: tuple[str, ...] = ()  # outputs of other versions that are right, newest first
    splitter_is_right: bool = False  # and the passes are all the splitter's
    wrong: str = ""  # the failing version's output, if it has one
    suspects: tuple[Suspect, ...] = ()
    needs_assertions: bool = False
    generates_code: bool = False  # since the fault lies in the back end
    is_left_unsplit: bool = False  # which is the fault, though opt succeeds
    oldest_version: int = SPLITTER_SPELLING  # among those that made the outputs
    spellings: tuple[int, ...] = ()  # the test is for the first of these versions that can express the IR


@dataclass(frozen=True)
class LitTest:
    text: str
    remarks: tuple[str, ...]  # what its reader must know before relying on it
    spelling: int = 0
    readers: str = ""  # the versions that read it as it is, in words


def render(reproducer: Reproducer) -> LitTest:
    """Raises IRError if none of the spellings will do."""
    ir, spelling = _respelt(reproducer.ir, reproducer.spellings)
    ir = tidied(ir)
    if spelling and (first := pipelines.demanded_first(reproducer.passes, spelling)):
        reproducer = replace(reproducer, passes=f"{first},{reproducer.passes}")
    readers = _readers(ir, spelling) if spelling else ""
    description = " ".join(reproducer.description.split())

    # Names and strings from the IR are not to be taken for directives, by FileCheck or by lit.
    taken = set(re.findall(r"CHECK(\d*)", "\n".join([ir, reproducer.passes, description])))
    prefix = "CHECK" + next(number for number in map(_numeral, itertools.count(1)) if number not in taken)
    check_lines, remarks = ([], ()) if reproducer.generates_code else _checks(reproducer, ir, prefix)
    comments = [description, *([f"In the spelling of {readers}."] if readers else []), *remarks]
    sections = ["\n".join(f"; {comment}" for comment in comments), ir, "\n".join(check_lines)]
    head = [f"; RUN: {_command(reproducer.passes, prefix if check_lines else '')}"]
    if reproducer.generates_code:
        head.append(f"; RUN: llc -O{pipelines.back_end_level(reproducer.passes)} < %t")
    if reproducer.needs_assertions:
        head.append("; REQUIRES: asserts")
    if any(map(_LIT_KEYWORD.search, sections)):
        head.append("; END.")
    return LitTest("\n\n".join(["\n".join(head), *filter(None, sections)]) + "\n", remarks, spelling, readers)


def _respelt(ir: str, spellings: Sequence[int]) -> tuple[str, int]:
    for version in spellings[:-1]:
        with suppress(IRError):
            return translate(ir, version).text, version
    return (translate(ir, spellings[-1]).text, spellings[-1]) if spellings else (ir, 0)


def _readers(ir: str, spelling: int) -> str:
    """The versions around its own for which nothing would have to be rewritten."""

    def reads(version: int) -> bool:
        try:
            return not translate(ir, version).rewrites
        except IRError:
            return False

    oldest = min([spelling, *itertools.takewhile(reads, range(spelling - 1, OLDEST - 1, -1))])
    newest = max([spelling, *itertools.takewhile(reads, range(spelling + 1, NEWEST_SPELLING + 1))])
    return f"LLVM {oldest}" + (f" to {newest}" if newest > oldest else "")


def render_for_clang(source: str, flags: Sequence[str], description: str) -> str:
    """A test that asks only that clang gives valid IR. What follows its head is no directive."""
    command = shlex.join([*flags, "-S", "-emit-llvm", *NO_PASSES]).replace("%", "%%")
    head = [f"RUN: %clangxx {command} %s -o - | opt -disable-output", "END.", " ".join(description.split())]
    return "".join(f"// {line}\n" for line in head) + f"\n{source}"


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


def _checks(reproducer: Reproducer, ir: str, prefix: str) -> tuple[list[str], tuple[str, ...]]:
    """The CHECK lines, and remarks on them."""
    if reproducer.is_left_unsplit:
        return _against_leftovers(reproducer, prefix)
    is_miscompile = reproducer.outcome is Outcome.MISCOMPILE
    without_checks = _NO_RIGHT_OUTPUT if is_miscompile else _ONLY_SUCCESS
    try:
        # It gets the test's own text, so that the test passes with corosplit whatever translation did to it.
        ours = [as_llvm_prints(splitter.split(ir, reproducer.passes))] if reproducer.splitter_is_right else []
        source, rights = CheckedText(ir), [CheckedText(text) for text in (*ours, *reproducer.right)]
        if not rights:
            return [], (without_checks,)
        wrong = CheckedText(reproducer.wrong) if reproducer.wrong else None
        # A difference often shows far from its cause, as in a function that prints.
        suspects = [suspect for suspect in reproducer.suspects if source.coroutine_behind(suspect.function)]
        suspect_lines = [suspect.line for suspect in suspects]
        told = None
        if is_miscompile and wrong:
            told = distinguishing.find(source, wrong, rights, suspect_lines, reproducer.oldest_version)
    except IRError:
        return [], (without_checks,)

    lines = list(checks.lines(prefix, source, rights, wrong, suspects[0].function if suspects else "", told))
    if not is_miscompile:
        return lines, () if lines else (_ONLY_SUCCESS,)
    if not told:
        return lines, (_CANNOT_TELL,)
    return lines, (_A_GUESS,) if told.is_guess else ()


def _against_leftovers(reproducer: Reproducer, prefix: str) -> tuple[list[str], tuple[str, ...]]:
    """A right output may hold a coroutine too, if nothing can call that."""
    for trace in patterns.TRACES_OF_A_COROUTINE:
        if trace.matches(reproducer.wrong) and not any(map(trace.matches, reproducer.right)):
            return [f"; {prefix}-NOT: {trace}"], ()
    return [], (_CANNOT_TELL,)


def _command(passes: str, prefix: str) -> str:
    quoted = shlex.quote(" ".join(passes.split())).replace("%", "%%")
    if not prefix:
        return f"opt < %s -passes={quoted} -S -o %t"
    return f"opt < %s -passes={quoted} -S | FileCheck %s" + ("" if prefix == "CHECK" else f" --check-prefix={prefix}")
