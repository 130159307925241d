"""Removes the code that cannot run before a coroutine is looked at, so that it takes no room in the frame."""

from splitter.cfg.edit import CFGEdit, end_with, set_unwind_destination
from splitter.cfg.fold import decided_successor
from splitter.cfg.graph import ControlFlow
from splitter.ir.building import Builder
from splitter.ir.function import Function
from splitter.ir.instructions import Block
from splitter.ir.types import PTR
from splitter.lowering.attributes import CalleeAttributes

# Under these, and under /EHa, any instruction can raise a hardware exception, whatever `nounwind` says.
_ASYNCHRONOUS_PERSONALITIES = ("@_except_handler3", "@_except_handler4", "@__C_specific_handler")


def remove_dead_code(function: Function, callees: CalleeAttributes) -> ControlFlow:
    """Follows constant branches, calls that do not return, invokes that do not unwind, and uses of no address.

    Returns the graph that is left.
    """
    personality = function.header.personality
    trusts_nounwind = personality is not None and personality.ref not in _ASYNCHRONOUS_PERSONALITIES
    trusts_nounwind = trusts_nounwind and not callees.may_trap
    nowhere = ("undef", "poison") if "null_pointer_is_valid" in function.attributes else ("undef", "poison", "null")
    for block in function.blocks[:]:
        terminator = block.instructions[-1]
        has_body = len(block.instructions) > 1
        if has_body and terminator.opcode != "unreachable" and _end_early(function, block, callees, nowhere):
            continue
        if terminator.opcode == "invoke":
            if callees.has(terminator, "noreturn") and terminator.successors[0].instructions[0].opcode != "unreachable":
                builder = Builder.near(function, terminator)
                builder.add("unreachable")
                terminator.set_successor(0, builder.new_block("%never.returns"))
            if trusts_nounwind and callees.has(terminator, "nounwind"):
                set_unwind_destination(function, terminator, None)
        elif len(terminator.operands) > 1 and (target := decided_successor(terminator)):
            end_with(function, block, "br label %_", target)
    flow = CFGEdit(function).finish()
    # A phi with one entry, as loop passes leave them, would take a slot beside the value that it stands for.
    phis = [phi for block in function.blocks if block.instructions[0].opcode == "phi" for phi in block.phis]
    function.replace({phi: phi.incoming_values[0] for phi in phis if len(phi.incoming_values) == 1})
    return flow


def _end_early(function: Function, block: Block, callees: CalleeAttributes, nowhere: tuple[str, ...]) -> bool:
    """After the first instruction that control cannot pass, if there is one. Reducers leave many behind."""
    for last in block.instructions:
        if last.opcode == "store":
            address = last.pointer
            stops = address.ref in nowhere and address.type == PTR and "volatile" not in last.form.flags
        elif last.opcode != "call" or last.intrinsic.startswith(("coro.", "lifetime.")):
            continue
        elif last.intrinsic == "assume":
            stops = last.condition.ref in ("false", "undef", "poison")
        else:
            stops = (last.callee.ref in nowhere or callees.has(last, "noreturn")) and "musttail" not in last.form.flags
        if stops:
            del block.instructions[block.instructions.index(last) + 1 :]
            builder = Builder.near(function, last)
            builder.add("unreachable")
            builder.append_to(block)
            return True
    return False
