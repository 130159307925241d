"""A cleanup that only passes the exception on needs no pad. Lowering coro.end and coro.free leaves such pads behind."""

from splitter.cfg.edit import CFGEdit, set_unwind_destination
from splitter.ir.function import Function
from splitter.ir.instructions import Instruction


def remove_empty_cleanups(function: Function) -> None:
    """
    invoke void @g() to label %next unwind label %pad          call void @g()
    pad:                                                 =>    br label %next
      %e = landingpad { ptr, i32 } cleanup
      resume { ptr, i32 } %e
    """
    short = [block for block in function.blocks if len(block.instructions) == 2]
    empty = {block for block in short if _is_empty_cleanup(*block.instructions)}
    if not empty:
        return
    for block in function.blocks:
        if block.terminator.unwind_destination in empty:
            set_unwind_destination(function, block.terminator, None)
    CFGEdit(function).finish()


def _is_empty_cleanup(pad: Instruction, leaving: Instruction) -> bool:
    if pad.opcode == "landingpad":
        return leaving.opcode == "resume" and leaving.operands == [pad] and not pad.operands
    return pad.opcode == "cleanuppad" and leaving.opcode == "cleanupret" and leaving.operands == [pad]
