"""Where did coro.begin and the suspends stand? Splitting removes the calls, so this goes by what it leaves there."""

from typing import NamedTuple

from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.intrinsics import BEGINS, SUSPENDS
from splitter.ir.names import suffixed
from splitter.ir.values import Integer
from triage.outputs.coroutines import SplitCoroutine
from triage.outputs.names import ASYNC_FRAME, INDEX_ADDRESS, RESUME_BLOCK


class Caption(NamedTuple):
    """A few words about a line. `kind` says how to show them."""

    words: str
    line: int
    kind: str


Landmarks = dict[Block, list[Caption]]


def landmarks(function: Function, coroutine: SplitCoroutine | None) -> Landmarks:
    """`coroutine` is the one that the function is a part of."""
    found: Landmarks = {}
    for block in function.blocks:
        captions = [caption for each in block.instructions if (caption := _landmark(each, function, coroutine))]
        if any(caption.kind == "done" for caption in captions):
            captions = [each for each in captions if each.kind != "suspend"]  # that index is part of being done
        if resumed := RESUME_BLOCK.fullmatch(block.ref):
            captions.insert(0, Caption(f"resumes from suspend {resumed[1]}", block.line, "resumed"))
        if block is function.blocks[0] and "entry" not in block.ref:
            captions.append(Caption("the entry", block.line, "entry"))
        if captions:
            found[block] = captions
    return found


def _landmark(instruction: Instruction, function: Function, coroutine: SplitCoroutine | None) -> Caption | None:
    line = instruction.line
    if instruction.intrinsic in BEGINS or ASYNC_FRAME.fullmatch(instruction.ref):
        return Caption("coro.begin", line, "begin")
    if instruction.intrinsic in SUSPENDS:
        return Caption("suspend", line, "suspend")
    if instruction.opcode != "store":
        return None
    value, address = instruction.value, instruction.pointer.ref
    if value.ref == suffixed(function.ref, ".resume"):
        return Caption("coro.begin", line, "begin")
    if value.ref == "null" and coroutine and coroutine.has_header and coroutine.field_at(function, address) == 0:
        return Caption("marks the coroutine done", line, "done")
    if isinstance(value, Integer) and INDEX_ADDRESS.fullmatch(address):
        bits = int(value.type.text[1:])
        return Caption(f"suspend {value.value % (1 << bits)}", line, "suspend")
    return None
