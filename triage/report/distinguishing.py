"""Finds a check that tells a miscompiled output from the right ones.

The check must also pass on a fix that nobody has written yet. What is wrong can be named more safely than what a fix
will add, so the candidates come in this order:

1. the same instruction on another object, or the same global with another value: the wrong one must go;
2. a frame with more alignment;
3. an instruction that must not follow a call, such as a reload after the frame is freed;
4. more, or fewer, of some kind of work. This, and the last resort of a line that must go, are guesses.

LLVM leaves dead allocas behind, so none of them asks where an alloca is: they ask which object is used.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from splitter.ir.names import bare
from triage.compare import compare
from triage.outputs.names import RELOADED_VALUE, value_behind

from . import patterns
from .checked_text import OUTSIDE_FUNCTIONS, CheckedText
from .patterns import LOCAL, Pattern

MOST_DIFFERENCES = 300

# Two right outputs may differ in these: the layout of the frame, control flow, and hints.
_INCIDENTAL = re.compile(
    r"^(?:br |switch |i\d+ -?\d+, label|ret void|unreachable|#dbg_|define |declare |attributes |[!$\]}]|\S+:|$)"
    r"|@llvm\.(?:lifetime|dbg)\.|= alloca |= type "
)
_NUMBERED_ANEW = re.compile(r"(?: #\d+)?(?:, ![\w.]+ !\d+)*$")


class Check(NamedTuple):
    directive: str  # what follows the prefix, such as "-NOT"
    pattern: Pattern


class Distinction(NamedTuple):
    """Checks within one function, or outside all."""

    ref: str
    checks: tuple[Check, ...]
    is_guess: bool


class _Difference(NamedTuple):
    ref: str
    line: str


def find(
    source: CheckedText, wrong: CheckedText, rights: Sequence[CheckedText], suspects: Sequence[str], version: int
) -> Distinction | None:
    """`suspects` are the lines that the oracle points to. The differences are those from the first right output."""
    candidates = list(_Candidates(source, wrong, rights[0], suspects, version).in_order())
    for distinction in candidates:
        if all(_passes(right, distinction) for right in rights) and not _passes(wrong, distinction):
            return distinction if len(rights) == 1 else distinction._replace(is_guess=False)
    # An old version may be right in a way of its own.
    fitting = (each for each in candidates if _passes(rights[0], each) and not _passes(wrong, each))
    return next((distinction._replace(is_guess=True) for distinction in fitting), None)


def _passes(output: CheckedText, distinction: Distinction) -> bool:
    """What FileCheck would say. A NOT comes only at the end."""
    text = output.scope(distinction.ref)
    for directive, pattern in distinction.checks:
        found = pattern.matches(text)
        if directive == "-NOT":
            return not found
        needed = int(directive.removeprefix("-COUNT-")) if "COUNT" in directive else 1
        if len(found) < needed:
            return False
        text = text[found[needed - 1].end() :]
    return True


class _Candidates:
    def __init__(
        self, source: CheckedText, wrong: CheckedText, right: CheckedText, suspects: Sequence[str], version: int
    ) -> None:
        self.wrong = wrong
        self.right = right
        self.known = set(LOCAL.findall(source.text))
        self.globals = {_outline(line.strip()) for line in source.lines if line.lstrip().startswith("@")}
        self.involved = {value_behind(ref) for line in suspects for ref in LOCAL.findall(line)} & self.known
        self.surplus: list[_Difference] = []
        self.missing: list[_Difference] = []
        self._compare(version)

    def _compare(self, version: int) -> None:
        """Keeps the lines that differ in more than names, order and spelling, with those nearest the fault first."""
        refs = {bare(ref): ref for ref in self.wrong.functions if ref in self.right.functions}
        refs[""] = OUTSIDE_FUNCTIONS
        for diff in compare(self.wrong.text, self.right.text, version=version).diffs:
            for stretch in diff.stretches:
                if diff.name in refs and not stretch.same:
                    surplus = [line.source for line in diff.a[stretch.a_start : stretch.a_start + stretch.a_count]]
                    missing = [line.source for line in diff.b[stretch.b_start : stretch.b_start + stretch.b_count]]
                    self.surplus += _differences(refs[diff.name], self.wrong, surplus)
                    self.missing += _differences(refs[diff.name], self.right, missing)
        for differences in (self.surplus, self.missing):
            differences.sort(key=lambda difference: not self._is_involved(difference.line))
            del differences[MOST_DIFFERENCES:]

    def _is_involved(self, line: str) -> bool:
        return any(value_behind(ref) in self.involved for ref in LOCAL.findall(line))

    def in_order(self) -> Iterator[Distinction]:
        sure = [*self._other_objects(), *self._alignments(), *self._misplaced()]
        yield from sorted(sure, key=lambda distinction: distinction.is_guess)
        yield from self._amounts_of_work()
        for ref, line in [*self.surplus, *self._layouts()][: 2 * MOST_DIFFERENCES]:
            pattern = patterns.this_very(line, self.known) if ref else Pattern((line.strip(),))
            yield Distinction(ref, (Check("-NOT", pattern),), is_guess=True)

    def _layouts(self) -> Iterator[_Difference]:
        """The frames' types or, where they have none, the lines that give their slots' offsets."""
        for name, coroutine in self.wrong.split.items():
            if name not in self.right.split or bool(self.right.split[name].type_name) != bool(coroutine.type_name):
                continue  # the right output would lack the line for no better reason than its version
            if coroutine.type_name:
                yield _Difference(OUTSIDE_FUNCTIONS, coroutine.module.piece(coroutine.type_name).strip())
                continue
            for function, (_, fields) in coroutine.addresses.items():
                lines = (_NUMBERED_ANEW.sub("", line.strip()) for line in function.source.split("\n"))
                yield from (_Difference(function.ref, line) for line in lines if line.partition(" = ")[0] in fields)

    def _other_objects(self) -> Iterator[Distinction]:
        counterparts = {(ref, _outline(line)) for ref, line in self.missing}
        for ref, line in self.surplus:
            # Any fix may still reload a value, if only earlier; and the globals that splitting adds are its own affair.
            is_suitable = not RELOADED_VALUE.search(line) if ref else _outline(line) in self.globals
            if is_suitable and (ref, _outline(line)) in counterparts:
                is_aside = bool(self.involved) and not self._is_involved(line)
                yield Distinction(ref, (Check("-NOT", patterns.this_very(line, self.known)),), is_aside)

    def _alignments(self) -> Iterator[Distinction]:
        for ref in self.wrong.functions:
            ours, theirs = (
                re.match(r".*?(align (\d+) dereferenceable)", output.scope(ref)) for output in (self.right, self.wrong)
            )
            if ours and theirs and int(ours[2]) > int(theirs[2]):
                yield Distinction(ref, (Check("-SAME", Pattern((ours[1],))),), is_guess=False)

    def _misplaced(self) -> Iterator[Distinction]:
        for ref, line in self.surplus:
            earlier = self.wrong.scope(ref).partition(line)[0].split("\n") if RELOADED_VALUE.match(line) else []
            if call := next(filter(None, map(patterns.call_in, reversed(earlier))), None):
                checks = (Check("", call), Check("-NOT", patterns.this_very(line, self.known)))
                yield Distinction(ref, checks, is_guess=not self._is_involved(line))

    def _amounts_of_work(self) -> Iterator[Distinction]:
        for ref, line in self.surplus:
            call = patterns.call_in(line)
            if ref and call and 0 < (count := self.right.count(call, ref)) < self.wrong.count(call, ref):
                yield Distinction(ref, (_times(count, call), Check("-NOT", call)), is_guess=True)
        for ref, line in sorted(self.missing, key=lambda difference: " = " in difference.line):  # effects first
            if ref and (work := patterns.any_such(line)):
                yield Distinction(
                    ref, (_times(self.wrong.count(work, ref) + 1, work),), is_guess="musttail" not in line
                )


def _differences(ref: str, output: CheckedText, numbers: list[int]) -> list[_Difference]:
    lines = (_NUMBERED_ANEW.sub("", output.lines[number - 1].strip()) for number in numbers if number)
    addresses = output.slot_addresses(ref)
    kept = (line for line in lines if not _INCIDENTAL.search(line) and line.partition(" = ")[0] not in addresses)
    return [_Difference(ref, line) for line in kept]


def _outline(line: str) -> str:
    """What two lines share if they do the same to different objects, or define the same global."""
    return line.partition(" = ")[0] if line.startswith("@") else LOCAL.sub("%", re.sub(r", align \d+", "", line))


def _times(count: int, pattern: Pattern) -> Check:
    return Check(f"-COUNT-{count}" if count > 1 else "", pattern)
