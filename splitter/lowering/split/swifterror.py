"""A `swifterror` location is really a register, so it can neither live in the frame nor have its address kept.

Its contents become SSA values, which are spilled like any other. They are put into the split function's own error
slot before each call, suspend and end that can see it, and read back afterwards:

                                                store ptr %error, ptr %slot
    call void @g(ptr swifterror %e)      =>     call void @g(ptr swifterror %slot)
                                                %error.1 = load ptr, ptr %slot
"""

from splitter.cfg.graph import reversed_graph, successor_graph
from splitter.cfg.ssa import promote
from splitter.ir.building import Builder
from splitter.ir.instructions import CALLS, Instruction
from splitter.ir.types import PTR
from splitter.ir.values import NULL
from splitter.lowering.coroutine import Coroutine


def lower_swifterror(coroutine: Coroutine) -> Instruction | None:
    """Returns the error slot, if one is needed."""
    function = coroutine.function
    arguments = [argument for argument in function.header.arguments if "swifterror" in argument.attributes]
    allocas = [each for each in function.blocks[0].instructions if "swifterror" in each.form.flags]
    if not arguments and not allocas:
        return None
    slot = coroutine.add_alloca("swifterror ptr", "%error.slot")

    variables = []
    for location in (*arguments, *allocas):
        variable = coroutine.add_alloca("ptr", "%error")
        variables.append(variable)
        for user in function.users_of([location]):
            stand_in = slot if user.opcode in (*CALLS, "debug") else variable
            user.replace_operand(location, stand_in)
            if user.intrinsic.startswith("lifetime."):
                function.remove([user])
            elif user.opcode in CALLS:
                _pass_through_slot(coroutine, variable, slot, user)
        if location in arguments:
            builder = coroutine.builder()
            builder.store(NULL, variable, 1)
            builder.insert_after(variable)
            for suspend in coroutine.shape.suspends:
                _pass_through_slot(coroutine, variable, slot, suspend)
            for end in coroutine.shape.ends:
                _move(coroutine, variable, slot, end).insert_before(end)
    function.remove(allocas)

    coroutine.edit.finish()
    predecessors = reversed_graph(successor_graph(function.blocks))
    for variable in variables:
        function.replace(promote(function, predecessors, variable, function.users_of([variable])))
    return slot


def _move(coroutine: Coroutine, source: Instruction, target: Instruction, near: Instruction) -> Builder:
    builder = coroutine.builder(near)
    align = coroutine.module.layout.alignment(PTR)
    builder.store(builder.load(PTR, source, align, "%error"), target, align)
    return builder


def _pass_through_slot(coroutine: Coroutine, variable: Instruction, slot: Instruction, call: Instruction) -> None:
    _move(coroutine, variable, slot, call).insert_before(call)
    afterwards = _move(coroutine, slot, variable, call)
    if call.opcode == "invoke":
        afterwards.insert(coroutine.edit.cut_normal_edge(call), 0)
    else:
        afterwards.insert_after(call)
