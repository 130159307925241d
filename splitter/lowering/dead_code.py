"""Removes the code that cannot run before a coroutine is looked at, so that it takes no room in the frame."""

from ..analysis.feasible import destination
from ..ir.building import Builder
from ..ir.function import Function
from ..ir.instructions import Block, Instruction
from ..ir.values import Integer, Value
from .attributes import CalleeAttributes
from .rewiring import Rewiring, replace_terminator

# Under these, and under /EHa, any instruction can raise a hardware exception, whatever `nounwind` says.
_ASYNCHRONOUS_PERSONALITIES = ("@_except_handler3", "@_except_handler4", "@__C_specific_handler")


def remove_dead_code(function: Function, callees: CalleeAttributes) -> None:
    """Follows constant branches, calls that do not return, and invokes that do not unwind."""
    personality = function.header.personality
    trusts_nounwind = personality is not None and personality.ref not in _ASYNCHRONOUS_PERSONALITIES
    replacements: dict[Value, Value] = {}
    for block in function.blocks:
        terminator = block.terminator
        if terminator.opcode != "unreachable" and _end_after_last_return(function, block, callees):
            continue
        if terminator.opcode == "invoke":
            if trusts_nounwind and callees.has(terminator, "nounwind") and not _is_eha(function):
                replacements[terminator] = turn_into_call(function, terminator)
        elif terminator.opcode in ("br", "switch") and isinstance(condition := terminator.operands[0], Integer):
            builder = Builder.near(function, terminator)
            builder.jump(destination(terminator, condition))
            replace_terminator(block, builder)
    Rewiring(function).finish()
    function.replace(replacements)


def _is_eha(function: Function) -> bool:
    module = function.module
    flags = module.piece("!llvm.module.flags").partition("=")[2].strip("!{} \n").split(",")
    return any('"eh-asynch"' in module.piece(flag.strip()) for flag in flags)


def _end_after_last_return(function: Function, block: Block, callees: CalleeAttributes) -> bool:
    for call in block.instructions:
        if call.opcode != "call" or call.intrinsic.startswith(("coro.", "lifetime.")):
            continue
        if callees.has(call, "noreturn") and "musttail" not in call.form.flags:
            del block.instructions[block.instructions.index(call) + 1 :]
            builder = Builder.near(function, call)
            builder.add("unreachable")
            builder.append_to(block)
            return True
    return False


def turn_into_call(function: Function, invoke: Instruction) -> Instruction:
    builder = Builder.near(function, invoke)
    call = builder.call_like(invoke, invoke.type, invoke.callee, invoke.arguments, opcode="call")
    call.ref, call.attachments = invoke.ref, ""
    builder.jump(invoke.successors[0])
    replace_terminator(invoke.block, builder)
    return call
