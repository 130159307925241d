"""Shrinks C++ to a small, valid source with the same fault.

fault      what is kept, and the test of a candidate
search     the order of the trials
outline    the declarations, found by their brackets; `needs` says which of them others need
steps      the edits of statements and expressions
layout     blanks and comments
"""

from collections.abc import Callable
from dataclasses import replace

from msgspec import structs

from triage.clang.flags import SEARCH
from triage.clang.unit import Unit
from triage.intake.other_targets import with_stand_in
from triage.judging import Subject
from triage.reduce.trials import Progress

from .fault import KeptSourceFault, Wanted, find_fault
from .search import SourceSearch

__all__ = ["Wanted", "reduce"]


def reduce(
    unit: Unit,
    subject: Subject,
    wanted: Wanted | None = None,
    *,
    best: str | None = None,
    jobs: int | None = None,
    report: Callable[[Progress], None] = lambda progress: None,
) -> Progress:
    """Like `triage.reduce.reduce`. `best` is the text that an earlier reduction of this unit had come to."""
    fault = find_fault(subject, unit, wanted or Wanted())
    start = structs.replace(unit, text=best or unit.text)
    if start != unit and not fault.is_shown_by(start, may_change_behaviour=False):
        start = unit
    last = SourceSearch(fault, start, jobs, report).run()
    assert last.unit
    result = _on_its_own(last.unit, fault)
    witness = fault.witness.implementation.name if fault.witness else ""
    return replace(last, unit=result, witness=witness, expected=fault.right_output(result))


def _on_its_own(unit: Unit, fault: KeptSourceFault) -> Unit:
    """Without the headers and the macros of the command line, if it no longer needs them."""
    flags = unit.flags.without(f"{SEARCH.pattern}|-[DU].*")
    alone = with_stand_in(Unit(unit.path, unit.text, flags, {}, unit.is_preprocessed))
    return alone if alone == unit or fault.is_shown_by(alone, may_change_behaviour=False) else unit
