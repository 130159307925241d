"""Gets rid of named types. Sizes, alignments and offsets stay as they are."""

from collections.abc import Iterator
from functools import partial

from splitter.analysis.pointers import step_of
from splitter.ir.building import Builder
from splitter.ir.instructions import Instruction
from splitter.ir.reading.cursor import without_comments
from splitter.ir.types import PTR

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
        if instruction.opcode == "alloca" and instruction.count is None:
            size, alignment = layout.size(held), instruction.form.align or layout.preferred_alignment(held)
            plain = f"i{8 * size}" if size in (1, 2, 4, 8) else f"[{size} x i8]"
            yield partial(_rewrite, body, instruction, f"alloca {plain}, align {alignment}")
        elif instruction.opcode == "getelementptr" and (offset := step_of(layout, instruction)) is not None:
            yield partial(_rewrite, body, instruction, f"getelementptr i8, ptr %_, i64 {offset}")


def short_types(draft: Draft) -> Iterator[Edit]:
    """`byval(%struct.pair)` becomes `byval({ i32, i32 })`."""
    for name in draft.module.names("%"):
        literal = without_comments(draft.module.piece(name)).partition(" = type ")[2].strip()
        if "{" in literal and "%" not in literal and len(literal) <= LONGEST_LITERAL:
            yield partial(draft.spell_out, name, literal)


def _rewrite(body: Body, instruction: Instruction, text: str) -> None:
    plain = Builder(body.function).add(text, *([instruction.source] if instruction.operands else []))
    instruction.form, instruction.operands = plain.form, plain.operands
