"""What a program did when it was run. Plain values, which are stored as JSON."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile, zip_longest
from typing import Literal

from triage.oracle.behaviour.values import Behaviour, Print, tidied
from triage.oracle.interpreter.halts import FAILED_ASSERTION

MOST_KEPT = 50_000  # characters of an output
VARYING = "(this line varies)"


@dataclass(frozen=True)
class Sample:
    """One run. `ending` goes on from "it"."""

    output: str
    ending: str
    kind: Literal["exit", "signal", "sanitizer", "limit", "refused"] = "exit"
    errors: str = ""

    @property
    def lines(self) -> list[str]:
        return lines_of(self.output)


@dataclass(frozen=True)
class NativeProgram:
    """Each different thing that it did. If there is none, `obstacle` says why, and `log` may say more."""

    samples: tuple[Sample, ...] = ()
    runs: int = 0
    seconds: float = 0.0  # of the longest
    obstacle: str = ""
    log: str = ""

    @cached_property
    def stable_lines(self) -> list[str | None]:
        """None for a line that varies. If their number varies too, only the lines before the first such one."""
        rows = list(zip_longest(*(sample.lines for sample in self.samples)))
        lines = [row[0] if len(set(row)) == 1 else None for row in rows]
        return lines if self.has_stable_length else list(takewhile(lambda line: line is not None, lines))

    @property
    def has_stable_length(self) -> bool:
        return len({len(sample.lines) for sample in self.samples}) == 1

    @property
    def is_stable(self) -> bool:
        return len(self.samples) == 1

    @property
    def ending(self) -> str:
        """Empty if it varies."""
        endings = {sample.ending for sample in self.samples}
        return endings.pop() if len(endings) == 1 else ""

    @property
    def stable_output(self) -> str:
        if self.is_stable:
            return self.samples[0].output
        lines = [VARYING if line is None else line for line in self.stable_lines]
        return "".join(f"{line}\n" for line in (lines if self.has_stable_length else [*lines, "(the rest varies)"]))

    @cached_property
    def behaviour(self) -> Behaviour:
        """Of what is stable. A program that is stable throughout gets the label that the oracle would give it."""
        if not self.ending or self.samples[0].kind == "refused":
            return Behaviour()
        errors = self.samples[0].errors if self.is_stable and self.samples[0].kind == "exit" else ""
        return Behaviour.of([Print(self.stable_output), Print(errors, is_error=True)], self.ending)


@dataclass(frozen=True)
class Tolerances:
    """What a right compiler may change in this program's output."""

    order: bool = False  # of its lines: it has threads
    numbers: str = ""  # why those may differ
    allocations: bool = False  # it has an operator new, which sees the sizes of frames, and whose calls may be left out
    optimisation: bool = False  # what it does depends on what the optimiser has found out about a value


@dataclass(frozen=True)
class NativeTrial:
    """One version's program, and what it is held against."""

    program: NativeProgram
    reference: NativeProgram = NativeProgram()  # the same IR, split by our splitter and not optimised
    plainly_generated: NativeProgram = NativeProgram()  # the version's output, with a back end that does not optimise
    tolerances: Tolerances = Tolerances()

    @property
    def of_the_ir(self) -> Behaviour:
        """What the program and its reference both do, if nothing but the front end has a part in it."""
        reference = self.reference
        is_plain = reference.is_stable and self.tolerances == Tolerances() and self.program.is_stable
        if not is_plain or self.program.behaviour.label != reference.behaviour.label:
            return Behaviour()
        has_ended_itself = reference.samples[0].kind == "exit" or reference.ending == FAILED_ASSERTION
        return reference.behaviour if has_ended_itself else Behaviour()


def kept(output: str) -> str:
    """The start of a long output, and a line that stands for the rest."""
    if len(output) <= MOST_KEPT or len(output := tidied(output)) <= MOST_KEPT:
        return output
    return f"{output[:MOST_KEPT]}\n(more, with the hash {hashlib.sha256(output.encode()).hexdigest()[:16]})"


def lines_of(output: str) -> list[str]:
    return tidied(output).split("\n") if output.strip() else []
