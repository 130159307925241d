"""Describes a C++ coroutine's frame as the variable `__coro_frame`, under the names that debuggers look for."""

import re

from splitter.ir.building import form_of
from splitter.ir.instructions import Instruction
from splitter.ir.metadata import add_node, field, members, node_text, with_field
from splitter.ir.names import bare
from splitter.ir.types import FloatType, IntType, PointerType
from splitter.ir.values import Metadata
from splitter.lowering.coroutine import Template
from splitter.lowering.frame.layout import FrameSlot

_HEADER_NAMES = {"resume": "__resume_fn", "destroy": "__destroy_fn", "index": "__coro_index"}


def describe_frame(template: Template, variables: dict[FrameSlot, str]) -> Instruction | None:
    """Returns a declaration that is not yet in any block. `variables` has the variable that fills a slot."""
    module = template.module
    subprogram = template.function.header.attachments["!dbg"]
    text = node_text(module, subprogram)
    unit = node_text(module, field(text, "unit") or "!{}")
    language = field(unit, "language") or field(unit, "sourceLanguageName")
    if "C_plus_plus" not in language or field(unit, "emissionKind") != "FullDebug" or not template.shape.suspends:
        return None

    frame = template.frame
    frame_type = module.fresh_numbered("!")
    place = f"file: {field(text, 'file') or field(unit, 'file')}, line: {field(text, 'line') or 0}"
    fields = []
    for number, slot in enumerate(frame.slots):
        variable = node_text(module, variables[slot]) if slot in variables else ""
        name = field(variable, "name") or f'"{_name_of(slot, number)}"'
        fields.append(
            add_node(
                module,
                f"!DIDerivedType(tag: DW_TAG_member, name: {name}, scope: {frame_type}, {place}, "
                f"baseType: {field(variable, 'type') or _type_of(slot)}, size: {slot.size * 8}, "
                f"align: {slot.align * 8}, offset: {slot.offset * 8}, flags: DIFlagArtificial)",
            )
        )
    add_node(
        module,
        f'distinct !DICompositeType(tag: DW_TAG_structure_type, name: "{bare(template.function.ref)}.coro_frame_ty", '
        f"{place}, size: {frame.allocated_size * 8}, align: {frame.align * 8}, flags: DIFlagArtificial, "
        f"elements: !{{{', '.join(fields)}}})",
        frame_type,
    )
    variable = add_node(
        module,
        f'!DILocalVariable(name: "__coro_frame", scope: {subprogram}, {place}, type: {frame_type}, '
        "flags: DIFlagArtificial)",
    )
    retained = add_node(module, f"!{{{', '.join([*members(module, field(text, 'retainedNodes')), variable])}}}")
    module.set_piece(subprogram, f"{subprogram} = {with_field(text, 'retainedNodes', retained)}")

    location = add_node(module, f"!DILocation(line: {field(text, 'line') or 0}, column: 1, scope: {subprogram})")
    form = form_of(module, "#dbg_declare(ptr %_, !0, !DIExpression(), !0)")
    return Instruction(form, [frame.pointer, Metadata(variable), Metadata("!DIExpression()")], location=location)


def _name_of(slot: FrameSlot, number: int) -> str:
    held = slot.names[0]
    return _HEADER_NAMES.get(held) or f"{re.sub(r'[^A-Za-z0-9]', '_', bare(held))}_{number}"


def _type_of(slot: FrameSlot) -> str:
    """For a slot that holds no variable of the source."""
    bits = slot.size * 8
    if isinstance(slot.type, PointerType):
        return f"!DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: {bits})"
    if isinstance(slot.type, IntType | FloatType):
        encoding = "DW_ATE_float" if isinstance(slot.type, FloatType) else "DW_ATE_unsigned"
        return f'!DIBasicType(name: "__{slot.type}", size: {bits}, encoding: {encoding})'
    byte = '!DIBasicType(name: "__byte", size: 8, encoding: DW_ATE_unsigned_char)'
    count = f"!{{!DISubrange(count: {slot.size})}}"
    return f"!DICompositeType(tag: DW_TAG_array_type, baseType: {byte}, size: {bits}, elements: {count})"
