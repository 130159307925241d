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
from splitter.lowering.coroutine import Coroutine
from splitter.lowering.frame.layout import FrameSlot

from .frame_type import describe_frame

_MAX_STEPS = 8


def locate_variables(coroutine: Coroutine) -> None:
    """For after the frame is laid out."""
    function = coroutine.function
    records = [each for block in function.blocks for each in block.instructions if each.opcode == "debug"]
    declared: list[tuple[Instruction, list[str]]] = []
    variables: dict[FrameSlot, str] = {}
    for record in records:
        kind = record.form.predicate
        if kind == "label":
            continue
        is_declaration = kind.startswith("declare")
        found = None if record.form.list_length is not None else _in_frame(coroutine, record.operands[0])
        if found and is_declaration:
            slot, steps = found
            declared.append((record, steps))
            if slot is not None and len(steps) <= 2 and not _steps_of(coroutine, record):
                variables.setdefault(slot, record.operands[1].ref)
        elif found and kind == "value" and _crosses(coroutine, record.operands[0], record):
            _point_into_frame(coroutine, record, coroutine.frame.pointer, found[1], is_value=True)
        else:
            record.operands = [
                poison(each.type) if _crosses(coroutine, each, record) else each for each in record.operands
            ]

    if (frame_record := describe_frame(coroutine, variables)) is not None:
        declared.append((frame_record, []))
    if declared:
        _declare_everywhere(coroutine, declared)


def _declare_everywhere(coroutine: Coroutine, declared: list[tuple[Instruction, list[str]]]) -> None:
    """A declaration holds for the whole function, so each clone has them all, whichever blocks it got."""
    align = coroutine.module.layout.alignment(PTR)
    holder = coroutine.add_alloca(f"ptr, align {align}", "%frame.debug")
    builder = coroutine.builder()
    builder.store(coroutine.frame.pointer, holder, align)
    records = [record for record, _ in declared]
    coroutine.function.remove(record for record in records if record.line)
    for record, steps in declared:
        _point_into_frame(coroutine, record, holder, ["DW_OP_deref", *steps], is_value=False)
    builder.instructions += records
    coroutine.for_debugger += builder.instructions
    coroutine.ambient.update([holder, *builder.instructions])
    builder.insert(coroutine.after_begin, 0)


def _crosses(coroutine: Coroutine, value: Value, record: Instruction) -> bool:
    if not isinstance(value, Instruction | Argument) or value in coroutine.ambient:
        return False
    return coroutine.crossing.crosses(coroutine.crossing.home(value), record.block)


def _in_frame(coroutine: Coroutine, value: Value) -> tuple[FrameSlot | None, list[str]] | None:
    """The DWARF operations that compute a value from the frame's address, and the slot that they go through."""
    frame = coroutine.frame
    steps: list[str] = []
    for _ in range(_MAX_STEPS):
        if value is frame.pointer:
            return None, steps
        if slot := frame.addresses.get(value):
            return slot, [*_plus(slot.offset), *steps]
        if slot := coroutine.spills.get(value):
            return slot, [*_plus(slot.offset), "DW_OP_deref", *steps]
        if not isinstance(value, Instruction):
            return None
        if value.opcode == "load" and value.type == PTR:
            steps.insert(0, "DW_OP_deref")
        elif value.opcode in ("getelementptr", "bitcast", "addrspacecast"):
            distance = step_of(coroutine.module.layout, value)
            if distance is None or distance < 0:
                return None
            steps[:0] = _plus(distance)
        else:
            return None
        value = value.operands[0]
    return None


def _plus(offset: int) -> list[str]:
    return ["DW_OP_plus_uconst", str(offset)] if offset else []


def _steps_of(coroutine: Coroutine, record: Instruction) -> list[str]:
    text = node_text(coroutine.module, record.operands[2].ref)
    return [step.strip() for step in text[text.find("(") + 1 : text.rfind(")")].split(",") if step.strip()]


def _point_into_frame(coroutine: Coroutine, record: Instruction, base: Value, steps: list[str], is_value: bool) -> None:
    own = _steps_of(coroutine, record)
    if any(step in ("DW_OP_LLVM_entry_value", "DW_OP_LLVM_arg") for step in own):
        record.operands[0] = poison(record.operands[0].type)
        return
    fragment = own.index("DW_OP_LLVM_fragment") if "DW_OP_LLVM_fragment" in own else len(own)
    combined = steps + own[:fragment]
    if is_value and combined and combined[-1] not in ("DW_OP_deref", "DW_OP_stack_value"):
        combined.append("DW_OP_stack_value")
    record.operands[0] = base
    record.operands[2] = Metadata(f"!DIExpression({', '.join(combined + own[fragment:])})")
