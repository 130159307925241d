"""Tells the debugger where variables are once they live in the frame.

Every split function keeps the frame's address in a stack slot, since its register is soon reused:

    #dbg_declare(ptr %x, !var, !DIExpression(), !loc)
    =>
    #dbg_declare(ptr %frame.debug, !var, !DIExpression(DW_OP_deref, DW_OP_plus_uconst, 24), !loc)
"""

from splitter.analysis.pointers import step_of
from splitter.ir.instructions import Instruction
from splitter.ir.metadata import node_text
from splitter.ir.types import PTR
from splitter.ir.values import Argument, Metadata, Value, poison
from splitter.lowering.coroutine import Template
from splitter.lowering.frame.layout import FrameSlot

from .frame_type import describe_frame

_MAX_STEPS = 8


def locate_variables(template: Template) -> list[Instruction]:
    """For after the frame is laid out. Returns the ambient instructions that every clone must have."""
    function = template.function
    records = [each for block in function.blocks for each in block.instructions if each.opcode == "debug"]
    declared: list[tuple[Instruction, list[str]]] = []
    variables: dict[FrameSlot, str] = {}
    for record in records:
        kind = record.form.predicate
        if kind == "label":
            continue
        is_declaration = kind.startswith("declare")
        found = None if record.form.list_length is not None else _in_frame(template, record.value)
        if found and is_declaration:
            slot, steps = found
            declared.append((record, steps))
            if slot is not None and len(steps) <= 2 and not _steps_of(template, record):
                variables.setdefault(slot, record.variable.ref)
        elif found and kind == "value" and _crosses(template, record.value, record):
            _point_into_frame(template, record, template.frame.pointer, found[1], is_value=True)
        else:
            record.operands = [
                poison(each.type) if _crosses(template, each, record) else each for each in record.operands
            ]

    if (frame_record := describe_frame(template, variables)) is not None:
        declared.append((frame_record, []))
    return _declare_everywhere(template, declared) if declared else []


def _declare_everywhere(template: Template, declared: list[tuple[Instruction, list[str]]]) -> list[Instruction]:
    """A declaration holds for the whole function, so each clone has them all, whichever blocks it got."""
    align = template.module.layout.alignment(PTR)
    holder = template.add_alloca(f"ptr, align {align}", "%frame.debug")
    builder = template.builder()
    builder.store(template.frame.pointer, holder, align)
    records = [record for record, _ in declared]
    template.function.remove(record for record in records if record.line)
    for record, steps in declared:
        _point_into_frame(template, record, holder, ["DW_OP_deref", *steps], is_value=False)
    added = builder.take() + records
    template.ambient.update([holder, *added])
    template.after_begin.insert(0, added)
    return added


def _crosses(template: Template, value: Value, record: Instruction) -> bool:
    if not isinstance(value, Instruction | Argument) or value in template.ambient:
        return False
    return template.crossing.crosses(template.crossing.home(value), record.block)


def _in_frame(template: Template, value: Value) -> tuple[FrameSlot | None, list[str]] | None:
    """The DWARF operations that compute a value from the frame's address, and the slot that they go through."""
    frame = template.frame
    steps: list[str] = []
    for _ in range(_MAX_STEPS):
        if value is frame.pointer:
            return None, steps
        if slot := frame.addresses.get(value):
            return slot, [*_plus(slot.offset), *steps]
        if slot := template.frame.spills.get(value):
            return slot, [*_plus(slot.offset), "DW_OP_deref", *steps]
        if not isinstance(value, Instruction):
            return None
        if value.opcode == "load" and value.type == PTR:
            steps.insert(0, "DW_OP_deref")
        elif value.opcode in ("getelementptr", "bitcast", "addrspacecast"):
            distance = step_of(template.module.layout, value)
            if distance is None or distance < 0:
                return None
            steps[:0] = _plus(distance)
        else:
            return None
        value = value.pointer if value.opcode == "load" else value.source
    return None


def _plus(offset: int) -> list[str]:
    return ["DW_OP_plus_uconst", str(offset)] if offset else []


def _steps_of(template: Template, record: Instruction) -> list[str]:
    text = node_text(template.module, record.expression.ref)
    return [step.strip() for step in text[text.find("(") + 1 : text.rfind(")")].split(",") if step.strip()]


def _point_into_frame(template: Template, record: Instruction, base: Value, steps: list[str], is_value: bool) -> None:
    own = _steps_of(template, record)
    if any(step in ("DW_OP_LLVM_entry_value", "DW_OP_LLVM_arg") for step in own):
        record.value = poison(record.value.type)
        return
    fragment = own.index("DW_OP_LLVM_fragment") if "DW_OP_LLVM_fragment" in own else len(own)
    combined = steps + own[:fragment]
    if is_value and combined and combined[-1] not in ("DW_OP_deref", "DW_OP_stack_value"):
        combined.append("DW_OP_stack_value")
    record.value = base
    record.expression = Metadata(f"!DIExpression({', '.join(combined + own[fragment:])})")
