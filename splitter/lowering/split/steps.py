"""coro-split: one coroutine becomes its ramp and its clones. Valid IR in, valid IR out, or UnsupportedError."""

from splitter.analysis.crossing import SuspendCrossing
from splitter.analysis.shape import PRESPLIT, Shape, declined
from splitter.analysis.structure import structural_breaches
from splitter.cfg.cloning import Cloner
from splitter.cfg.graph import reachable
from splitter.cfg.sccp import PhiTables
from splitter.explanation import Explanation, Slot
from splitter.ir.function import Function
from splitter.ir.header import Header
from splitter.ir.instructions import Block, Instruction
from splitter.ir.types import IntType
from splitter.ir.values import FALSE, NONE, TRUE, Integer, Value
from splitter.lowering.attributes import CalleeAttributes, remove_attributes
from splitter.lowering.coroutine import Coroutine
from splitter.lowering.frame.locals import place_locals
from splitter.lowering.frame.spills import spill

from .abi import abi_of
from .abi.base import Abi, Clone
from .awaits import drop_needless_suspends, lower_await_suspends
from .dead_code import remove_dead_code
from .debug.subprograms import Subprogram
from .debug.variables import locate_variables
from .dynamic_memory import lower_coro_allocas, stale_stack_restores
from .funclets import agree_on_destinations, leave_funclets_at_ends
from .swifterror import lower_swifterror


def split_coroutine(
    function: Function, callees: CalleeAttributes, shares_slots: bool, explains: bool
) -> Explanation | None:
    """Returns an explanation if one is asked for and there was something to split."""
    function.name_values()
    remove_dead_code(function, callees)
    shape = Shape(function)
    for instruction, _, reason in structural_breaches(function, shape):
        raise declined(instruction, reason)
    if not shape.begins:
        function.replace(dict.fromkeys(shape.ends, NONE))
        return None
    function.header.attributes = remove_attributes(function.module, function.header.attributes, {PRESPLIT})
    coroutine = Coroutine(function, shape, explains)

    lower_await_suspends(coroutine)
    drop_needless_suspends(coroutine)
    lower_swifterror(coroutine)
    abi = abi_of(coroutine)
    if abi.keeps_returns:
        coroutine.returns.clear()
    _make_template(coroutine, abi)

    lower_coro_allocas(coroutine, abi)
    released = coroutine.freed | coroutine.crossing.released(coroutine.releases)
    stale_restores = stale_stack_restores(coroutine)
    place_locals(coroutine, released, abi.trusts_lifetime_markers, shares_slots)
    function.remove(stale_restores)
    spill(coroutine, released | coroutine.crossing.frameless | _handed_over(coroutine))
    coroutine.frame.lay_out()
    explanation = _explain(coroutine) if explains else None

    if "!dbg" in function.header.attachments:
        locate_variables(coroutine)
    in_ramp = abi.set_up_frame()
    _cut_out_functions(coroutine, abi.clones(), in_ramp)
    return explanation


def _make_template(coroutine: Coroutine, abi: Abi) -> None:
    """Gives the function its final graph, with markers in place of what differs between the split functions."""
    function, shape = coroutine.function, coroutine.shape
    coroutine.edit.cut_after(
        {
            shape.begin: "%after.begin",
            **dict.fromkeys(shape.suspends, "%after.suspend"),
            **dict.fromkeys(shape.ends, "%after.end"),
            **dict.fromkeys([*coroutine.frees, *coroutine.possible_frees], "%after.free"),
        }
    )
    coroutine.after_begin = shape.begin.block.successors[0]
    leave_funclets_at_ends(coroutine)
    abi.lower_suspends()
    abi.lower_ends()

    frame = coroutine.frame.pointer
    for user in function.users_of([shape.begin]):
        user.operands = [frame if operand is shape.begin else operand for operand in user.operands]
    markers: dict[Value, Value] = dict.fromkeys(shape.ends, NONE)
    markers.update(dict.fromkeys(shape.calls["coro.frame"], frame))
    markers.update(dict.fromkeys(shape.calls["coro.is_in_ramp"], coroutine.in_ramp))
    for question in (*shape.calls["coro.size"], *shape.calls["coro.align"]):
        markers[question] = coroutine.measures.setdefault((question.intrinsic, question.type), Value(question.type, ""))
    function.replace({**markers, **abi.lowered})
    coroutine.edit.finish()
    in_clones = {coroutine.in_ramp: FALSE, coroutine.resumed: FALSE}
    coroutine.crossing = SuspendCrossing(function, coroutine.after_begin, coroutine.points, in_clones)
    for point in coroutine.points:
        if point.resume not in coroutine.crossing.points:  # nothing leads to it, now that the graph is exact
            builder = coroutine.builder()
            builder.add("unreachable")
            point.resume.instructions.clear()
            builder.append_to(point.resume)


def _handed_over(coroutine: Coroutine) -> set[Block]:
    """The blocks between a coro.save and its suspend, where another thread may have the frame."""
    crossing = coroutine.crossing
    blocks: set[Block] = set()
    for point in crossing.points.values():
        save = next(iter(point.suspend.arguments), None)
        if isinstance(save, Instruction) and save.intrinsic == "coro.save":
            blocks |= reachable(crossing.predecessors, [point.suspending], avoiding={save.block})
    return blocks.difference(crossing.points)


def _cut_out_functions(coroutine: Coroutine, clones: list[Clone], in_ramp: dict[Value, Value]) -> None:
    function, frame = coroutine.function, coroutine.frame
    shared: dict[Value, Value] = {coroutine.resumed: FALSE}
    for (question, type_), marker in coroutine.measures.items():
        assert isinstance(type_, IntType)
        shared[marker] = Integer(type_, frame.allocated_size if question == "coro.size" else frame.align)
    tables = PhiTables()
    subprogram = Subprogram(function) if "!dbg" in function.header.attachments else None

    for ref, header, entry, assumptions in clones:
        assumptions = {**shared, **assumptions, **_error_argument(coroutine, header), coroutine.in_ramp: FALSE}
        copy = Cloner(function, entry, header.arguments, assumptions, tables, coroutine.ambient, coroutine.returns)
        for instruction in coroutine.for_debugger:
            _ = copy[instruction]
        copy.place_prologue(copy[frame.pointer])
        clone = function.sibling(ref, header, copy.blocks)
        exits = [copy[leaving] for leaving in coroutine.funclet_exits if leaving in copy]
        if exits:
            agree_on_destinations(clone, [each for each in exits if isinstance(each, Instruction)])
        if subprogram is not None:
            subprogram.give_copy_to(clone)

    assumptions = {**shared, **in_ramp, **_error_argument(coroutine, function.header), coroutine.in_ramp: TRUE}
    function.blocks = Cloner(function, function.blocks[0], function.header.arguments, assumptions, tables).blocks


def _error_argument(coroutine: Coroutine, header: Header) -> dict[Value, Value]:
    argument = next((each for each in header.arguments if "swifterror" in each.attributes), None)
    return {coroutine.error_slot: argument} if coroutine.error_slot and argument else {}


def _explain(coroutine: Coroutine) -> Explanation:
    function, frame = coroutine.function, coroutine.frame
    assert coroutine.decisions is not None
    coroutine.decide(coroutine.shape.begin, "register", "it is the frame's address, which each clone is given")
    for value in (*function.header.arguments, *(each for each in function.instructions() if each.ref and each.line)):
        if value.type.text != "token":
            coroutine.decide(value, "register", "it crosses no suspend")
    slots = tuple(Slot(slot.offset, slot.size, slot.align, slot.type.text, tuple(slot.names)) for slot in frame.slots)
    decisions = tuple(sorted(coroutine.decisions.values(), key=lambda decision: decision.line))
    return Explanation(function.ref, coroutine.shape.abi, frame.allocated_size, frame.align, slots, decisions)
