"""What the instructions without side effects compute. Constant expressions compute the same."""

import re
from collections.abc import Sequence
from functools import lru_cache

from splitter.ir.instructions import BINARY_OPERATIONS, CASTS
from splitter.ir.layout import DataLayout
from splitter.ir.types import ArrayType, StructType, Type, VectorType
from splitter.ir.values import Integer, Value

from . import floats, integers
from .data import POISON, UNDEF, Datum, members, ones
from .encoding import join_lanes, split_lanes
from .halts import NotModelled
from .integers import Operation, signed_formula, spread, spreading, written

OPCODES = BINARY_OPERATIONS | CASTS | {"fneg", "icmp", "fcmp"}
_MOST_LANES_WRITTEN_OUT = 8


def scalar(type_: Type) -> Type:
    return type_.element if isinstance(type_, VectorType) else type_


def count_of(aggregate: Type) -> int:
    if isinstance(aggregate, StructType):
        return len(aggregate.fields)
    if not isinstance(aggregate, ArrayType | VectorType) or aggregate.count > 1 << 16:
        raise NotModelled(f"a value of type {aggregate}")
    return aggregate.count


def lane_by_lane(operation: Operation, type_: Type) -> Operation:
    """The operation for a result of this type. A scalar operand of a vector operation serves every lane."""
    if not isinstance(type_, VectorType):
        return operation
    if type_.scalable:
        raise NotModelled("a scalable vector")
    count = count_of(type_)

    def on_lanes(*operands: Datum) -> Datum:
        return tuple(map(operation.apply, *[members(operand, count) for operand in operands]))

    def on_defined_lanes(*operands: Datum) -> Datum:
        return tuple(map(operation.exact, *operands))

    if operation.formula and count <= _MOST_LANES_WRITTEN_OUT:
        return written(*_for_each_lane(operation.formula, count), on_lanes)
    return Operation(on_defined_lanes, on_lanes)


@lru_cache(maxsize=512)
def _for_each_lane(formula: str, lanes: int) -> tuple[str, int]:
    """The formula for a whole vector, and how many operands it has."""
    count = 1 + max(map(int, re.findall(r"\{(\d+)\}", formula)))
    parts = [formula.format(*[f"{{{operand}}}[{lane}]" for operand in range(count)]) for lane in range(lanes)]
    return "".join(f"({part}), " for part in parts), count


def operation_for(
    layout: DataLayout, opcode: str, source: Type, target: Type, flags: frozenset[str], predicate: str
) -> Operation:
    """One of `OPCODES`, whose first operand has the type `source`."""
    if opcode == "bitcast":
        return _bitcast(layout, source, target)
    lane, result = scalar(source), scalar(target)
    bits = layout.bits(lane)
    if opcode == "icmp":
        operation = integers.comparison(predicate, bits, "samesign" in flags)
    elif opcode == "fcmp":
        operation = floats.comparison(predicate, lane)
    elif "fp" in opcode:
        operation = floats.conversion(opcode, lane, bits, result, layout.bits(result), "nneg" in flags)
    elif opcode in CASTS:
        operation = integers.resize(bits, layout.bits(result), opcode == "sext", flags)
    elif opcode[0] == "f":
        operation = floats.arithmetic(opcode, lane)
    else:
        operation = integers.binary(opcode, bits, flags)
    return lane_by_lane(operation, target)


def _bitcast(layout: DataLayout, source: Type, target: Type) -> Operation:
    def convert(value: Datum) -> Datum:
        if value is POISON:
            return value
        if isinstance(source, VectorType):
            value = join_lanes(layout, source, value)
        return split_lanes(layout, target, value) if isinstance(target, VectorType) else value

    return Operation(convert, convert)


def select(condition: Datum, chosen: Datum, other: Datum) -> Datum:
    if type(condition) is int:
        return chosen if condition else other
    if condition is POISON:
        return POISON
    return chosen if chosen == other else UNDEF


def address_arithmetic(
    layout: DataLayout, stepped: Type, indices: Sequence[Value]
) -> tuple[int, list[tuple[Value, int]]]:
    """A getelementptr as a constant offset, and the indices that vary, each with its stride."""
    offset, varying = 0, []
    for position, index in enumerate(indices):
        if position and isinstance(stepped, StructType):
            if not isinstance(index, Integer):
                raise NotModelled("a vector of field numbers")
            offset += layout.offsets(stepped)[index.value]
            stepped = stepped.fields[index.value]
            continue
        if position and isinstance(stepped, ArrayType | VectorType):
            stepped = stepped.element
        if not isinstance(index, Integer):
            varying.append((index, layout.size(stepped)))
        elif index.value:
            offset += index.value * layout.size(stepped)
    return offset, varying


def address_operation(layout: DataLayout, result: Type, offset: int, varying: list[tuple[Value, int]]) -> Operation:
    """Takes the base, and then the indices that vary."""
    terms = [
        f"{signed_formula(f'{{{position}}}', layout.bits(scalar(index.type)))} * {stride}"
        for position, (index, stride) in enumerate(varying, 1)
    ]
    formula = f"({' + '.join(['{0}', *terms])} + {offset}) & {ones(layout.bits(scalar(result))):#x}"
    operation = written(formula, 1 + len(varying), spread)
    # The operands of a vector of addresses may be scalars, which have no lanes to write out.
    return lane_by_lane(spreading(operation.exact), result) if isinstance(result, VectorType) else operation
