"""Removes the code that cannot run before a coroutine is looked at, so that it takes no room in the frame."""

from splitter.cfg.edit import CFGEdit, replace_terminator
from splitter.cfg.sccp import destination
from splitter.ir.building import Builder
from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.types import PTR
from splitter.ir.values import Integer, Value
from splitter.lowering.attributes import CalleeAttributes

# Under these, and under /EHa, any instruction can raise a hardware exception, whatever `nounwind` says.
_ASYNCHRONOUS_PERSONALITIES = ("@_except_handler3", "@_except_handler4", "@__C_specific_handler")


def remove_dead_code(function: Function, callees: CalleeAttributes) -> None:
    """Follows constant branches, calls that do not return, invokes that do not unwind, and uses of no address."""
    personality = function.header.personality
    trusts_nounwind = personality is not None and personality.ref not in _ASYNCHRONOUS_PERSONALITIES
    nowhere = ("undef", "poison") if "null_pointer_is_valid" in function.attributes else ("undef", "poison", "null")
    replacements: dict[Value, Value] = {}
    for block in function.blocks[:]:
        terminator = block.terminator
        if terminator.opcode != "unreachable" and _end_early(function, block, callees, nowhere):
            continue
        if terminator.opcode == "invoke":
            if callees.has(terminator, "noreturn") and terminator.successors[0].instructions[0].opcode != "unreachable":
                builder = Builder.near(function, terminator)
                builder.add("unreachable")
                terminator.operands[-2] = builder.new_block("%never.returns")
            if trusts_nounwind and callees.has(terminator, "nounwind") and not _is_eha(function):
                replacements[terminator] = turn_into_call(function, terminator)
        elif terminator.opcode in ("br", "switch") and isinstance(condition := terminator.operands[0], Integer):
            builder = Builder.near(function, terminator)
            builder.jump(destination(terminator, condition))
            replace_terminator(block, builder)
    CFGEdit(function).finish()
    # A phi with one entry, as loop passes leave them, would take a slot beside the value that it stands for.
    for block in function.blocks:
        if block.instructions[0].opcode == "phi" and len(block.instructions[0].operands) == 2:
            replacements.update((phi, phi.operands[0]) for phi in block.phis)
    function.replace(replacements)


def _is_eha(function: Function) -> bool:
    module = function.module
    flags = module.piece("!llvm.module.flags").partition("=")[2].strip("!{} \n").split(",")
    return any('"eh-asynch"' in module.piece(flag.strip()) for flag in flags)


def _end_early(function: Function, block: Block, callees: CalleeAttributes, nowhere: tuple[str, ...]) -> bool:
    """After the first instruction that control cannot pass, if there is one. Reducers leave many behind."""
    for last in block.instructions:
        if last.opcode == "store":
            address = last.operands[1]
            stops = address.ref in nowhere and address.type == PTR and "volatile" not in last.form.flags
        elif last.opcode != "call" or last.intrinsic.startswith(("coro.", "lifetime.")):
            continue
        elif last.intrinsic == "assume":
            stops = last.operands[1].ref in ("false", "undef", "poison")
        else:
            stops = (
                last.operands[0].ref in nowhere or callees.has(last, "noreturn")
            ) and "musttail" not in last.form.flags
        if stops:
            del block.instructions[block.instructions.index(last) + 1 :]
            builder = Builder.near(function, last)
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
