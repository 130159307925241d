"""Gets rid of named types. Sizes, alignments and offsets stay as they are."""

from collections.abc import Iterator
from functools import partial

from splitter.ir.building import Builder
from splitter.ir.instructions import Instruction
from splitter.ir.layout import DataLayout
from splitter.ir.reading.cursor import without_comments
from splitter.ir.types import PTR, StructType, Type, member_type
from splitter.ir.values import Integer

from ..body import Body
from ..draft import Draft, Edit

LONGEST_LITERAL = 48


def typed_memory(body: Body) -> Iterator[Edit]:
    """An alloca of a named struct becomes one of bytes, and the address of a field one at an offset in bytes."""
    layout = body.function.module.layout
    for instruction in body.function.instructions():
        held = instruction.form.element_type
        if "%" not in held.text or instruction.type != PTR:
            continue
        if instruction.opcode == "alloca" and not instruction.operands:
            size, alignment = layout.size(held), instruction.form.align or layout.preferred_alignment(held)
            plain = f"i{8 * size}" if size in (1, 2, 4, 8) else f"[{size} x i8]"
            yield partial(_rewrite, body, instruction, f"alloca {plain}, align {alignment}")
        elif instruction.opcode == "getelementptr" and (offset := _offset(instruction, layout)) is not None:
            yield partial(_rewrite, body, instruction, f"getelementptr i8, ptr %_, i64 {offset}")


def short_types(draft: Draft) -> Iterator[Edit]:
    """`byval(%struct.pair)` becomes `byval({ i32, i32 })`."""
    for name in draft.module.names("%"):
        literal = without_comments(draft.module.piece(name)).partition(" = type ")[2].strip()
        if "{" in literal and "%" not in literal and len(literal) <= LONGEST_LITERAL:
            yield partial(_spell_out, draft, name, literal)


def _offset(address: Instruction, layout: DataLayout) -> int | None:
    indices = [index.value for index in address.operands[1:] if isinstance(index, Integer)]
    if not indices or len(indices) < len(address.operands) - 1:
        return None
    within: Type | None = address.form.element_type
    offset = indices[0] * layout.size(address.form.element_type)
    for index in indices[1:]:
        member = within and member_type(within, index)
        if member is None:
            return None
        offset += layout.offsets(within)[index] if isinstance(within, StructType) else index * layout.size(member)
        within = member
    return offset


def _rewrite(body: Body, instruction: Instruction, text: str) -> None:
    plain = Builder(body.function).add(text, *instruction.operands[:1])
    instruction.form, instruction.operands = plain.form, plain.operands


def _spell_out(draft: Draft, name: str, literal: str) -> None:
    draft.module.remove(name)
    draft.spellings[name] = literal
