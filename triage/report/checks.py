"""Chooses the CHECK lines of a test, from outputs that are right.

They must hold for a fix that nobody has written yet, so they pin down as little as they can: the functions that
splitting makes, the calls that every output has in them and, for a miscompile, one fact that the wrong output lacks.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from splitter.ir.module import Module
from splitter.ir.names import NAME, bare
from splitter.ir.reading.cursor import without_comments
from triage.compare import compare

from . import patterns
from .patterns import LOCAL, Pattern

MOST_CALLS = 4
MOST_CANDIDATES = 200
OUTSIDE_FUNCTIONS = ""

# These differ between two right outputs: layout of the frame, control flow, hints.
_INCIDENTAL = re.compile(
    r"^\s*(?:br |switch |i\d+ -?\d+, label|ret void|unreachable|#dbg_|define |declare |attributes |[!$\]}]|\S+:|$)"
    r"|@llvm\.lifetime\.|= phi |= type |= getelementptr .*\.Frame\b"
)


class Check(NamedTuple):
    directive: str  # what follows the prefix, such as "-NOT"
    pattern: Pattern
    tells: bool = False  # whether it is the one that tells the wrong output from the right ones


class _Output:
    def __init__(self, text: str) -> None:
        self.text = without_comments(text)
        self.lines = self.text.split("\n")
        self.bodies = {
            function.ref: re.sub(r"[ \t]+", " ", function.source.partition("\n")[2])
            for function in Module(self.text).definitions
        }

    def count(self, pattern: Pattern, ref: str) -> int:
        return pattern.count_in(self.text if ref == OUTSIDE_FUNCTIONS else self.bodies[ref])


def choose(
    ir: str, right: Sequence[str], wrong: str, *, miscompiled: bool, function: str, suspects: Sequence[str]
) -> list[Check]:
    """`wrong` may be empty. `function` is where the fault showed, and `suspects` are lines of IR that had a part in it."""
    source = _Output(ir)
    rights = [_Output(text) for text in right]
    outputs = [*rights, *([_Output(wrong)] if wrong else [])]
    shared = [ref for ref in rights[0].bodies if all(ref in output.bodies for output in outputs)]

    place, telling = (_telling(source, rights, outputs[-1], suspects) if miscompiled and wrong else None) or (None, [])
    family = _family(source, shared, bare(place) if place else function)
    if place and place not in family:
        family = [place]
    if any([ref for ref in output.bodies if ref in family] != family for output in outputs):
        family = [place] if place else family[:1]  # FileCheck needs them in order

    checks = telling if place == OUTSIDE_FUNCTIONS else []
    for ref in family:
        checks.append(Check("-LABEL", patterns.definition(ref)))
        if ref == place:
            checks += [*telling, Check("-LABEL", Pattern((patterns.END_OF_FUNCTION,)))]
        elif wrong:  # only then is it known which calls LLVM keeps
            checks += [Check("-DAG", call) for call in _calls(ref, outputs)[:MOST_CALLS]]
    return checks


def _family(source: _Output, shared: list[str], function: str) -> list[str]:
    """The coroutine to which `function` belongs, or else the first one, and the functions made from it."""
    made = [ref for ref in shared if ref not in source.bodies]
    coroutines = [ref for ref in shared if "@llvm.coro.id" in source.bodies.get(ref, "")]
    names = sorted((bare(ref) for ref in coroutines), key=len, reverse=True)

    def origin(name: str) -> str:
        return next((coroutine for coroutine in names if name.startswith(coroutine)), "")

    chosen = origin(function) or (bare(coroutines[0]) if coroutines else "")
    members = {ref for ref in coroutines + made if origin(bare(ref)) == chosen}
    return [ref for ref in shared if ref in members]


def _calls(ref: str, outputs: Sequence[_Output]) -> list[Pattern]:
    called = [dict.fromkeys(re.findall(rf"(@(?!llvm\.){NAME})\(", output.bodies[ref])) for output in outputs]
    return [patterns.call_of(callee) for callee in called[0] if all(callee in others for others in called)]


class _Difference(NamedTuple):
    ref: str
    line: str
    is_missing: bool  # from the wrong output; otherwise only the wrong output has it


def _telling(
    source: _Output, rights: Sequence[_Output], wrong: _Output, suspects: Sequence[str]
) -> tuple[str, list[Check]] | None:
    """A function, and checks on it that every right output passes and the wrong one fails."""
    known = set(LOCAL.findall(source.text))
    involved = {patterns.stem(ref) for line in suspects for ref in LOCAL.findall(line)}
    blamed = {line.strip() for line in suspects}

    def remoteness(difference: _Difference) -> tuple[bool, ...]:
        """Where an object lives says most. Then, what is wrong can be named more safely than what a fix will add."""
        stems = {patterns.stem(ref) for ref in LOCAL.findall(difference.line)}
        is_local = " = alloca " in difference.line and not stems.isdisjoint(known)
        return (
            not (is_local and not stems.isdisjoint(involved)),
            stems.isdisjoint(involved),
            difference.is_missing,
            not is_local,
            difference.line.strip() not in blamed,
        )

    for ref, line, is_missing in sorted(_differences(wrong, rights[0]), key=remoteness)[:MOST_CANDIDATES]:
        if ref != OUTSIDE_FUNCTIONS and not all(ref in output.bodies for output in [*rights, wrong]):
            continue
        if not is_missing:
            pattern = patterns.narrowest(line, known)
            if wrong.count(pattern, ref) and not any(output.count(pattern, ref) for output in rights):
                return ref, [Check("-NOT", pattern, tells=True)]
        for pattern in patterns.widest(line, known) if ref != OUTSIDE_FUNCTIONS else ():
            had, counts = wrong.count(pattern, ref), {output.count(pattern, ref) for output in rights}
            if is_missing and had < min(counts):
                return ref, [_times(had + 1, pattern)]
            if not is_missing and str(pattern).startswith("@") and counts == {had - 1} and had > 1:  # a call too many
                return ref, [_times(had - 1, pattern), Check("-NOT", pattern)]
    return None


def _times(count: int, pattern: Pattern) -> Check:
    return Check(f"-COUNT-{count}" if count > 1 else "", pattern, tells=True)


def _differences(wrong: _Output, right: _Output) -> Iterator[_Difference]:
    """The lines that differ in more than names, order and spelling."""
    refs = {bare(ref): ref for ref in wrong.bodies}
    for diff in compare(wrong.text, right.text).diffs:
        if diff.name and diff.name not in refs:
            continue
        for stretch in diff.stretches:
            sides = (
                (wrong, diff.a[stretch.a_start : stretch.a_start + stretch.a_count]),
                (right, diff.b[stretch.b_start : stretch.b_start + stretch.b_count]),
            )
            for output, lines in () if stretch.same else sides:
                for line in lines:
                    text = " ".join(output.lines[line.source - 1].split()) if line.source else ""
                    if not _INCIDENTAL.search(text):
                        yield _Difference(refs.get(diff.name, OUTSIDE_FUNCTIONS), text, output is right)
