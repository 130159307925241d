"""Which object does a pointer certainly point into, and how far?"""

from collections.abc import Mapping, Sequence

from splitter.ir.instructions import Instruction
from splitter.ir.layout import DataLayout
from splitter.ir.types import ArrayType, StructType, Type, VectorType
from splitter.ir.values import Expression, Integer, Value

_CASTS = ("bitcast", "addrspacecast")


def strip_pointer_casts(pointer: Value) -> Value:
    """Looks through casts and through getelementptrs whose indices are all zero."""
    while isinstance(pointer, Instruction | Expression):
        moves = pointer.opcode != "getelementptr" or any(index.ref != "0" for index in pointer.indices)
        if (moves and pointer.opcode not in _CASTS) or pointer.source is pointer:
            break
        pointer = pointer.source
    return pointer


def through_variable(value: Value, users: Mapping[Value, Sequence[Instruction]]) -> Value:
    """For a load from an alloca that is written once, as unoptimised code has them, the value that was written."""
    if not isinstance(value, Instruction) or value.opcode != "load":
        return value
    variable = value.pointer
    writers = [each for each in users.get(variable, ()) if each.opcode != "load" and "lifetime" not in each.intrinsic]
    is_alloca = isinstance(variable, Instruction) and variable.opcode == "alloca"
    if is_alloca and len(writers) == 1 and writers[0].opcode == "store" and writers[0].pointer is variable:
        return writers[0].value
    return value


def base_and_offset(layout: DataLayout, pointer: Value) -> tuple[Value, int | None]:
    """What is left when casts and getelementptrs are taken away, and their sum if it is a constant."""
    offset: int | None = 0
    while isinstance(pointer, Instruction | Expression) and pointer.opcode in ("getelementptr", *_CASTS):
        step = step_of(layout, pointer)
        offset = None if offset is None or step is None else offset + step
        pointer = pointer.source
    return pointer, offset


class Places(dict[Value, tuple[Value, int | None]]):
    """`base_and_offset`, remembered. Asked in the order of definition, a chain of any length costs a step each."""

    def __init__(self, layout: DataLayout) -> None:
        super().__init__()
        self._layout = layout

    def __missing__(self, pointer: Value) -> tuple[Value, int | None]:
        if isinstance(pointer, Instruction) and pointer.opcode == "getelementptr" and pointer.source in self:
            base, offset = self[pointer.source]
            step = step_of(self._layout, pointer)
            self[pointer] = base, None if offset is None or step is None else offset + step
        else:
            self[pointer] = base_and_offset(self._layout, pointer)
        return self[pointer]


def step_of(layout: DataLayout, pointer: Instruction | Expression) -> int | None:
    """How far a getelementptr or a cast moves its operand, if that is a constant."""
    distance = 0
    type_: Type = ArrayType(0, pointer.form.element_type if isinstance(pointer, Instruction) else pointer.element_type)
    for index in pointer.indices:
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
