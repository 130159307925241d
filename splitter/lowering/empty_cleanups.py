"""A cleanup that only passes the exception on needs no pad. Lowering coro.end and coro.free leaves such pads behind."""

from splitter.cfg.edit import CFGEdit, replace_terminator
from splitter.ir.building import Builder
from splitter.ir.function import Function
from splitter.ir.instructions import Block
from splitter.ir.values import Value

from .split.dead_code import turn_into_call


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
    replacements: dict[Value, Value] = {}
    for block in function.blocks:
        edge = block.terminator
        if edge.unwind_destination not in empty:
            continue
        if edge.opcode == "invoke":
            replacements[edge] = turn_into_call(function, edge)
            continue
        builder = Builder.near(function, edge)
        handlers = ", ".join(["label %_"] * (len(edge.operands) - 2))
        head = "cleanupret from %_" if edge.opcode == "cleanupret" else f"catchswitch within %_ [{handlers}]"
        replacements[edge] = builder.add(f"{head} unwind to caller", *edge.operands[:-1], name=edge.ref or "%t")
        replace_terminator(block, builder)
    CFGEdit(function).finish()
    function.replace(replacements)


def _is_empty_cleanup(block: Block) -> bool:
    if len(block.instructions) != 2:
        return False
    pad, leaving = block.instructions
    if pad.opcode == "landingpad":
        return leaving.opcode == "resume" and leaving.operands == [pad] and not pad.operands
    return pad.opcode == "cleanuppad" and leaving.opcode == "cleanupret" and leaving.operands == [pad]
