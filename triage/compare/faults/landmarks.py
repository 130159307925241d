"""Where did coro.begin and the suspends stand? Splitting removes the calls, so this goes by what it leaves there."""

import re
from typing import NamedTuple

from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.names import suffixed
from splitter.ir.values import Integer

_RESUME_POINT = re.compile(r"%resume\.(\d+)")


class Note(NamedTuple):
    """A few words about a line. `kind` says how to show them."""

    words: str
    line: int
    kind: str


def landmarks(function: Function) -> dict[Block, list[Note]]:
    resume = suffixed(function.ref, ".resume")
    found: dict[Block, list[Note]] = {}
    for block in function.blocks:
        notes = [note for instruction in block.instructions if (note := _landmark(instruction, resume))]
        if any(note.kind == "done" for note in notes):
            notes = [note for note in notes if note.kind != "suspend"]  # that index is part of being done
        if resumed := _RESUME_POINT.fullmatch(block.ref):
            notes.insert(0, Note(f"resumes from suspend {resumed[1]}", block.line, "resumed"))
        if block is function.blocks[0] and "entry" not in block.ref:
            notes.append(Note("the entry", block.line, "entry"))
        if notes:
            found[block] = notes
    return found


def _landmark(instruction: Instruction, resume: str) -> Note | None:
    line = instruction.line
    if instruction.intrinsic.startswith("coro.begin") or instruction.ref == "%async.ctx.frameptr":
        return Note("coro.begin", line, "begin")
    if instruction.intrinsic.startswith("coro.suspend"):
        return Note("suspend", line, "suspend")
    if instruction.opcode != "store":
        return None
    value, address = instruction.operands
    if value.ref == resume:
        return Note("coro.begin", line, "begin")
    if value.ref == "null" and address.ref.startswith("%ResumeFn.addr"):
        return Note("marks the coroutine done", line, "done")
    if isinstance(value, Integer) and address.ref.startswith("%index.addr"):
        bits = int(value.type.text[1:])
        return Note(f"suspend {value.value % (1 << bits)}", line, "suspend")
    return None
