"""A cleanup that only passes the exception on needs no pad. Lowering coro.end and coro.free leaves such pads behind."""

from splitter.cfg.edit import CFGEdit, set_unwind_destination
from splitter.ir.function import Function
from splitter.ir.instructions import Block


def remove_empty_cleanups(function: Function) -> None:
    """
    invoke void @g() to label %next unwind label %pad          call void @g()
    pad:                                                 =>    br label %next
      %e = landingpad { ptr, i32 } cleanup
      resume { ptr, i32 } %e
    """
    empty = set(filter(_is_empty_cleanup, function.blocks))
    if not empty:
        return
    for block in function.blocks:
        if block.terminator.unwind_destination in empty:
            set_unwind_destination(function, block.terminator, None)
    CFGEdit(function).finish()


def _is_empty_cleanup(block: Block) -> bool:
    if len(block.instructions) != 2:
        return False
    pad, leaving = block.instructions
    if pad.opcode == "landingpad":
        return leaving.opcode == "resume" and leaving.operands == [pad] and not pad.operands
    return pad.opcode == "cleanuppad" and leaving.opcode == "cleanupret" and leaving.operands == [pad]
