"""Which object does a pointer certainly point into, and how far?"""

from ..ir.instructions import Instruction
from ..ir.layout import DataLayout
from ..ir.types import ArrayType, StructType, Type, VectorType
from ..ir.values import Expression, Integer, Value

_CASTS = ("bitcast", "addrspacecast")


def without_casts(pointer: Value) -> Value:
    """Looks through casts and through getelementptrs whose indices are all zero."""
    while isinstance(pointer, Instruction | Expression):
        moves = pointer.opcode != "getelementptr" or any(index.ref != "0" for index in pointer.operands[1:])
        if (moves and pointer.opcode not in _CASTS) or pointer.operands[0] is pointer:
            break
        pointer = pointer.operands[0]
    return pointer


def base_and_offset(layout: DataLayout, pointer: Value) -> tuple[Value, int | None]:
    """What is left when casts and getelementptrs are taken away, and their sum if it is a constant."""
    offset: int | None = 0
    while isinstance(pointer, Instruction | Expression) and pointer.opcode in ("getelementptr", *_CASTS):
        step = step_of(layout, pointer)
        offset = None if offset is None or step is None else offset + step
        pointer = pointer.operands[0]
    return pointer, offset


def step_of(layout: DataLayout, pointer: Instruction | Expression) -> int | None:
    """How far a getelementptr or a cast moves its operand, if that is a constant."""
    distance = 0
    type_: Type = ArrayType(0, pointer.form.element_type if isinstance(pointer, Instruction) else pointer.element_type)
    for index in pointer.operands[1:]:
        if not isinstance(index, Integer):
            return None
        if isinstance(type_, StructType) and 0 <= index.value < len(type_.fields):
            distance += layout.offsets(type_)[index.value]
            type_ = type_.fields[index.value]
        elif isinstance(type_, ArrayType | VectorType) and "vscale" not in type_.text:
            type_ = type_.element
            distance += index.value * layout.size(type_)
        else:
            return None
    return distance
