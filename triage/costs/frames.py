"""A frame in the source's terms: what each slot holds, and why that cannot stay on the stack."""

from collections.abc import Mapping

from triage.outputs.names import HEADER, INDEX

from .bodies import PrintedFunction
from .fields import Field, Held
from .records import Member, Slot
from .terms import SourceTerms

EVERY_FRAME = "every frame has it"
OWN = {
    HEADER[0]: "the resume function's address",
    HEADER[1]: "the destroy function's address",
    INDEX: "the number of the suspend",
}


def slots_of(
    fields: list[Field], before: PrintedFunction, terms: SourceTerms, elided: Mapping[int, str]
) -> tuple[Slot, ...]:
    """`elided` names the coroutines whose allocation is elided in this one, by the size of their frames."""
    return tuple(
        Slot(field.offset, field.size, tuple(_member(held, before, terms, elided) for held in field.held))
        for field in fields
    )


def _member(held: Held, before: PrintedFunction, terms: SourceTerms, elided: Mapping[int, str]) -> Member:
    if held.ref in OWN:
        return Member(OWN[held.ref], held.size, why=EVERY_FRAME)
    if held.is_local and held.ref[1:].isdigit() and held.size in elided:
        return Member(f"the frame of {elided[held.size]}", held.size, why="its heap allocation is elided")

    ref = held.ref
    while ref not in before and "." in ref:  # splitting calls the value on one edge of a phi `%value.block`
        ref = ref.rpartition(".")[0]
    term = terms.of(held.ref, before.definition(ref))
    if held.ref == "%__promise":
        return Member(term.what, held.size, why=EVERY_FRAME)

    suspend = before.suspend_outlived_by(ref) if ref in before else ""
    spanned, place = terms.suspend(suspend)
    if not held.is_local:
        why = f"it is used after {spanned}"
    elif suspend and before.markers(ref, "start"):
        why = f"its lifetime spans {spanned}"
    elif suspend:
        why = f"nothing marks its lifetime, and it is used after {spanned}"
    else:
        why = "its address is taken, and the compiler cannot tell that it is dead at every suspend"
    return Member(term.what, held.size, term.variable, term.place, why, place, term.is_temporary)
