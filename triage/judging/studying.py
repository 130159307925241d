"""Has the oracle look at a program in the terms of its source, in a child."""

from splitter.ir.errors import IRError
from triage import oracle
from triage.clang.emitted import without_use_lists
from triage.oracle.behaviour.values import Behaviour, SourceLine
from triage.oracle.verdicts import CALLED_FROM, Counterexample
from triage.running.results import SourceRemark
from triage.sandbox import children
from triage.sandbox.errors import ChildError
from triage.sandbox.limits import Limits


def study(text: str, limits: Limits) -> Behaviour:
    """`text` is IR; for C++, as clang has emitted it, with line tables."""
    try:
        return children.call(oracle.study, without_use_lists(text), limits.steps_for_main, limits=limits)
    except ChildError as error:
        return Behaviour(doubt=f"the oracle gave up: {error}")


def in_source(example: Counterexample, emitted: str, limits: Limits) -> tuple[SourceRemark, ...]:
    """The lines of C++ behind a counterexample whose input is the front end's IR. `emitted` has its line tables."""
    from triage.oracle.behaviour.source import source_lines

    places = [place for place in example.places if place.side == "before"]
    positions = [(place.function, place.line) for place in places]
    try:
        lines = children.call(source_lines, without_use_lists(emitted), positions, limits=limits)
    except (ChildError, IRError):
        return ()  # the counterexample is worth more than its source lines
    remarks: dict[SourceLine, SourceRemark] = {}
    for place, at in zip(places, lines, strict=True):
        # A call leads to the event before it, and speaks for that if it lies in a system header.
        note = places[0].note if place.note == CALLED_FROM and not remarks else place.note
        if at is not None:
            remarks.setdefault(at, SourceRemark(at.file, at.line, note.replace("the input", "the source", 1)))
    return tuple(remarks.values())
