"""Inlines the small functions that the async ABI names: those that make a tail call, and those that find a context."""

from splitter.cfg.edit import replace_terminator
from splitter.ir.calls import Call
from splitter.ir.instructions import Block, Instruction
from splitter.ir.types import VOID
from splitter.ir.values import Value
from splitter.lowering.coroutine import Coroutine


def inline(coroutine: Coroutine, call: Instruction, keeps_tail_calls: bool) -> None:
    """Inlines a call whose result is used only in its own block, and whose block has no successor with phis.

    The callee's instructions take the call's debug location. A callee without a body, or with a personality of its
    own, stays a call. If the call is followed by `ret void`, the callee's returns stay returns, as `musttail` needs.
    """
    function = coroutine.function
    callee = function.module.function(call.callee.ref)
    if callee is None or callee.is_declaration or callee is function or callee.header.personality is not None:
        return
    block = call.block
    position = block.instructions.index(call)
    rest = block.instructions[position + 1 :]
    is_in_tail_position = rest[0].opcode == "ret" and call.type is VOID
    cannot_unwind = "nounwind" in callee.attributes

    copies: dict[Value, Value] = dict(zip(callee.header.arguments, call.arguments, strict=True))
    blocks = [Block(function.fresh("%inlined")) for _ in callee.blocks]
    copies.update(zip(callee.blocks, blocks, strict=True))
    for original, target in zip(callee.blocks, blocks, strict=True):
        for instruction in original.instructions:
            if instruction.opcode != "debug":
                copies[instruction] = copy = _copy(coroutine, instruction, call, keeps_tail_calls, cannot_unwind)
                target.append(copy)
    for target in blocks:
        for copy in target.instructions:
            copy.operands = [copies.get(operand, operand) for operand in copy.operands]
    function.blocks += blocks

    builder = coroutine.builder(call)
    del block.instructions[position:]
    builder.jump(blocks[0])
    builder.append_to(block)
    if not is_in_tail_position:
        _return_to(coroutine, call, [each for each in blocks if each.terminator.opcode == "ret"], rest)


def _copy(
    coroutine: Coroutine, instruction: Instruction, call: Instruction, keeps_tail_calls: bool, cannot_unwind: bool
) -> Instruction:
    copy = instruction.copy()
    copy.location, copy.attachments = call.location, ""
    if copy.ref:
        copy.ref = coroutine.function.fresh(copy.ref, ".i")
    if copy.opcode == "call":
        inner = Call(copy)
        if not keeps_tail_calls and inner.marker != "notail":
            inner.marker = ""
        if cannot_unwind and not copy.intrinsic and not inner.bundles:
            inner.attributes.append("nounwind")
        inner.write(coroutine.module)
    return copy


def _return_to(coroutine: Coroutine, call: Instruction, returning: list[Block], rest: list[Instruction]) -> None:
    builder = coroutine.builder(call)
    if call.type is not VOID:
        pairs = [value for block in returning for value in (block.terminator.value, block)]
        result = builder.phi(call.type, call.ref, *pairs)
        for instruction in rest:
            instruction.replace_operand(call, result)
    builder.instructions += rest
    continuation = builder.new_block("%inlined.end")
    for block in returning:
        builder.jump(continuation)
        replace_terminator(block, builder)
