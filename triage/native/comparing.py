"""Whether a program did what it should. Pure functions.

Only what is stable counts, on both sides: a line on which the reference varies is passed over, and a program is wrong
only if each of its runs is.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Literal

from triage.sentences import quotation

from .values import NativeProgram, NativeTrial, Sample, Tolerances, kept, lines_of

NUMBER = re.compile(r"[-+]?(?:\d[\d.]*(?:e[-+]?\d+)?|nan|inf)")
REFERENCE = "the same IR, split by the splitter and not optimised,"
#: A program hangs only if its reference ends this many times sooner.
HANGING = 10


@dataclass(frozen=True)
class NativeFinding:
    """`message` is the difference, which goes on from "it", or a clause that says why none can be claimed."""

    verdict: Literal["same", "different", "inconclusive"]
    message: str = ""
    signature: str = ""  # as triage.oracle.signatures has them
    is_in_the_ir: bool = False  # the reference is as wrong, so no pass is to blame
    is_in_back_end: bool = False


@dataclass(frozen=True)
class Norm:
    """What a run should do. A line that is None may be anything, and so may the ending if it is empty."""

    lines: Sequence[str | None]
    is_complete: bool
    ending: str
    is_expected: bool

    def departure(self, sample: Sample) -> str:
        """In words that go on from "it"; empty if there is none."""
        other_ending = f"{sample.ending}, where {'a right one' if self.is_expected else REFERENCE} {self.ending}"
        if self.ending and sample.ending != self.ending and sample.kind != "exit":
            return other_ending
        ours = sample.lines if self.is_complete else sample.lines[: len(self.lines)]
        for number, (line, wanted) in enumerate(zip_longest(ours, self.lines, fillvalue=False), 1):
            if line is False or (wanted is not None and line != wanted):
                deed = f"prints {quotation(line)} on line {number}" if isinstance(line, str) else sample.ending
                what = quotation(wanted) if isinstance(wanted, str) else "nothing more" if wanted is False else "more"
                return f"{deed}, where " + (f"{what} is expected" if self.is_expected else f"{REFERENCE} prints {what}")
        if self.ending and sample.ending != self.ending:
            return other_ending
        return ""

    def is_met_by(self, program: NativeProgram) -> bool:
        return bool(program.samples) and not any(map(self.departure, program.samples))


def compare(trial: NativeTrial, expected: str | None, others: Iterable[NativeProgram] = ()) -> NativeFinding:
    """One of the `others`, which are the other versions' programs, may show that what is expected can be had."""
    program, reference = trial.program, trial.reference
    if not program.samples:
        return NativeFinding("inconclusive", program.obstacle)
    if refused := [sample for sample in program.samples if sample.kind == "refused"]:
        return NativeFinding("inconclusive", f"it {refused[0].ending}")
    if expected is None and not reference.samples:
        return NativeFinding("inconclusive", f"there is no expected output, and no reference: {reference.obstacle}")

    if expected is None:
        norm, measure = _of_reference(reference), reference
    else:
        measure = next((each for each in (reference, *others) if _always_prints(each, expected)), reference)
        norm = _of_expected(expected, measure)
    departures = [norm.departure(sample) for sample in program.samples]
    if not any(departures):
        return _agreement(program, norm)
    if not all(departures):
        return NativeFinding(
            "inconclusive", f"it varies from run to run, and in some it {next(filter(None, departures))}"
        )
    if doubt := _fault_in(reference) or _doubt(replace(trial, reference=measure), norm):
        return NativeFinding("inconclusive", f"it {departures[0]}, but {doubt}")

    is_reference_wrong = bool(reference.samples) and all(map(norm.departure, reference.samples))
    kinds = {"exit": "output", "signal": "crash", "sanitizer": "sanitizer", "limit": "limit"}
    return NativeFinding(
        "different",
        departures[0],
        f"native/{kinds[program.samples[0].kind]}",
        is_in_the_ir=is_reference_wrong and (not trial.tolerances.allocations or program.samples == reference.samples),
        is_in_back_end=norm.is_met_by(trial.plainly_generated),
    )


def _always_prints(program: NativeProgram, expected: str) -> bool:
    return (
        program.is_stable and program.samples[0].kind == "exit" and program.samples[0].lines == lines_of(kept(expected))
    )


def _of_reference(reference: NativeProgram) -> Norm:
    return Norm(reference.stable_lines, reference.has_stable_length, reference.ending, is_expected=False)


def _of_expected(expected: str, reference: NativeProgram) -> Norm:
    """An expected output says nothing of how the program ends, so that comes from one that prints it."""
    lines: list[str | None] = [*lines_of(kept(expected))]
    if reference.has_stable_length and len(reference.stable_lines) == len(lines):
        lines = [None if stable is None else line for line, stable in zip(lines, reference.stable_lines, strict=True)]
    is_sound = Norm(lines, True, "", True).is_met_by(reference) and reference.samples[0].kind == "exit"
    return Norm(lines, True, reference.ending if is_sound else "", is_expected=True)


def _agreement(program: NativeProgram, norm: Norm) -> NativeFinding:
    if odd := [sample for sample in program.samples if sample.kind in ("limit", "sanitizer")]:
        return NativeFinding("inconclusive", f"it {odd[0].ending}" + ", and so does the reference" * bool(norm.ending))
    if norm.is_expected and (odd := [sample for sample in program.samples if sample.kind != "exit"]):
        return NativeFinding("inconclusive", f"it prints what is expected, and then {odd[0].ending}")
    is_partial = None in norm.lines or not norm.is_complete
    if (is_partial and not any(norm.lines)) or not (norm.ending or norm.is_expected):
        return NativeFinding("inconclusive", "too little of what the reference does is the same from run to run")
    return NativeFinding("same", "lines that vary from run to run were not compared" * is_partial)


def _fault_in(reference: NativeProgram) -> str:
    report = next((sample.ending for sample in reference.samples if sample.kind == "sanitizer"), "")
    return report and f"the reference {report}, so the fault may be the program's"


def _doubt(trial: NativeTrial, norm: Norm) -> str:
    """Why a right compiler could have caused the departure."""
    program, reference = trial.program, trial.reference
    for sample in reference.samples:
        if sample.kind in ("limit", "refused") or (sample.kind == "signal" and not norm.is_expected):
            return f"the reference {sample.ending}, so the fault may be the program's"
    if trial.tolerances.optimisation and not norm.is_expected:
        return "it asks the optimiser whether a value is constant or how large an object is, and acts on the answer"
    if any(sample.kind == "limit" for sample in program.samples) and not (
        reference.samples and reference.seconds * HANGING < program.seconds
    ):
        return "it may only need a higher limit"
    if any(sample.kind != "exit" for sample in program.samples):
        return ""
    if norm.is_expected and program.is_stable and reference.is_stable:
        return ""
    if not reference.has_stable_length and reference.samples and norm.is_expected:
        return "what the reference prints varies from run to run"
    return next(filter(None, (_tolerated(sample, norm, trial.tolerances) for sample in program.samples)), "")


def _tolerated(sample: Sample, norm: Norm, tolerances: Tolerances) -> str:
    if tolerances.allocations and not norm.is_expected:
        return "its own operator new can see the sizes of frames, and which allocations a compiler leaves out"
    if norm.ending not in ("", sample.ending):
        return ""
    if tolerances.order and len(sample.lines) == len(norm.lines) and {*norm.lines} - {None} <= {*sample.lines}:
        return "only the order of its lines differs, and it has threads"
    if tolerances.numbers and not norm.is_expected:
        blanked = Norm([line and NUMBER.sub("0", line) for line in norm.lines], norm.is_complete, "", False)
        if not blanked.departure(Sample(NUMBER.sub("0", sample.output), sample.ending)):
            return f"only numbers differ, and {tolerances.numbers}"
    return ""
