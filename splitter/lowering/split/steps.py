"""coro-split: one coroutine becomes its ramp and its clones. Valid IR in, valid IR out, or UnsupportedError."""

from typing import NamedTuple

from splitter.analysis.shape import Shape, declined
from splitter.analysis.structure import structural_breaches
from splitter.explanation import Explanation, Slot
from splitter.ir.function import Function
from splitter.ir.intrinsics import PRESPLIT
from splitter.ir.values import NONE
from splitter.lowering.attributes import CalleeAttributes, remove_attributes
from splitter.lowering.coroutine import Coroutine, Template
from splitter.lowering.frame.locals import place_locals
from splitter.lowering.frame.spills import spill

from .abi import abi_of
from .awaits import drop_needless_suspends, lower_await_suspends
from .dead_code import remove_dead_code
from .debug.variables import locate_variables
from .dynamic_memory import lower_coro_allocas, stale_stack_restores
from .swifterror import lower_swifterror
from .template import CoroCloner


class SplitOptions(NamedTuple):
    shares_slots: bool
    #: Whether coro-cleanup comes next. Its answers are then given at once, which saves going over the ramp again.
    is_cleaned_next: bool
    explains: bool


def split_coroutine(function: Function, callees: CalleeAttributes, options: SplitOptions) -> Explanation | None:
    """Returns an explanation if one is asked for and there was something to split."""
    function.name_values()
    flow = remove_dead_code(function, callees)
    shape = Shape(function)
    for instruction, _, reason in structural_breaches(function, shape, flow):
        raise declined(instruction, reason)
    if not shape.begins:
        function.replace(dict.fromkeys(shape.ends, NONE))
        return None
    function.header.attributes = remove_attributes(function.module, function.header.attributes, {PRESPLIT})
    returns = {block.terminator for block in function.blocks if block.instructions[-1].opcode == "ret"}

    coroutine = Coroutine(function, shape, shape.promise)
    lower_await_suspends(coroutine)
    drop_needless_suspends(coroutine)
    error_slot = lower_swifterror(coroutine)
    abi = abi_of(coroutine)
    cloner = CoroCloner(abi, returns, error_slot)
    template = cloner.make_template(coroutine, options.explains)

    own_allocas = lower_coro_allocas(template, abi)
    if error_slot is not None:
        own_allocas.add(error_slot)
        template.ambient.add(error_slot)
    stale_restores = stale_stack_restores(template)
    stack_addresses = place_locals(template, own_allocas, abi.trusts_lifetime_markers, options.shares_slots)
    function.remove(stale_restores)
    spill(template, stack_addresses)
    template.frame.lay_out()
    explanation = _explain(template) if options.explains else None

    for_debugger = locate_variables(template) if "!dbg" in function.header.attachments else []
    cloner.cut_out_functions(template, for_debugger, options.is_cleaned_next)
    return explanation


def _explain(template: Template) -> Explanation:
    function, frame = template.function, template.frame
    assert template.decisions is not None
    template.decide(template.shape.begin, "register", "it is the frame's address, which each clone is given")
    for value in (*function.header.arguments, *(each for each in function.instructions() if each.ref and each.line)):
        if value.type.text != "token":
            template.decide(value, "register", "it crosses no suspend")
    slots = tuple(Slot(slot.offset, slot.size, slot.align, slot.type.text, tuple(slot.names)) for slot in frame.slots)
    decisions = tuple(sorted(template.decisions.values(), key=lambda decision: decision.line))
    return Explanation(function.ref, template.shape.abi, frame.allocated_size, frame.align, slots, decisions)
