"""Where did coro.begin and the suspends stand? Splitting removes the calls, so this goes by what it leaves there."""

from typing import NamedTuple

from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.intrinsics import BEGINS, SUSPENDS
from splitter.ir.names import suffixed
from splitter.ir.values import Integer
from triage.outputs.coroutines import SplitCoroutine
from triage.outputs.names import ASYNC_FRAME, INDEX_ADDRESS, RESUME_BLOCK


class Note(NamedTuple):
    """A few words about a line. `kind` says how to show them."""

    words: str
    line: int
    kind: str


Landmarks = dict[Block, list[Note]]


def landmarks(function: Function, coroutine: SplitCoroutine | None) -> Landmarks:
    """`coroutine` is the one that the function is a part of."""
    found: Landmarks = {}
    for block in function.blocks:
        notes = [note for each in block.instructions if (note := _landmark(each, function, coroutine))]
        if any(note.kind == "done" for note in notes):
            notes = [note for note in notes if note.kind != "suspend"]  # that index is part of being done
        if resumed := RESUME_BLOCK.fullmatch(block.ref):
            notes.insert(0, Note(f"resumes from suspend {resumed[1]}", block.line, "resumed"))
        if block is function.blocks[0] and "entry" not in block.ref:
            notes.append(Note("the entry", block.line, "entry"))
        if notes:
            found[block] = notes
    return found


def _landmark(instruction: Instruction, function: Function, coroutine: SplitCoroutine | None) -> Note | None:
    line = instruction.line
    if instruction.intrinsic in BEGINS or ASYNC_FRAME.fullmatch(instruction.ref):
        return Note("coro.begin", line, "begin")
    if instruction.intrinsic in SUSPENDS:
        return Note("suspend", line, "suspend")
    if instruction.opcode != "store":
        return None
    value, address = instruction.value, instruction.pointer.ref
    if value.ref == suffixed(function.ref, ".resume"):
        return Note("coro.begin", line, "begin")
    if value.ref == "null" and coroutine and coroutine.has_header and coroutine.field_at(function, address) == 0:
        return Note("marks the coroutine done", line, "done")
    if isinstance(value, Integer) and INDEX_ADDRESS.fullmatch(address):
        bits = int(value.type.text[1:])
        return Note(f"suspend {value.value % (1 << bits)}", line, "suspend")
    return None
