"""Values as bytes. Beside the bytes goes a mask of the same length, with a one for each undefined bit."""

from struct import Struct
from typing import Literal

from splitter.ir.layout import DataLayout
from splitter.ir.types import ArrayType, StructType, Type, VectorType

from .data import Datum, from_parts, members, ones, parts

_AGGREGATES = (StructType, ArrayType)
_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}


def byte_order(layout: DataLayout) -> Literal["big", "little"]:
    return "big" if layout.big_endian else "little"


def packer(order: str, size: int, count: int = 1) -> Struct | None:
    """For so many integers of this many bytes, if `struct` has such."""
    return Struct(f"{'>' if order == 'big' else '<'}{count}{_CODES[size]}") if size in _CODES else None


def join_lanes(layout: DataLayout, vector: VectorType, value: Datum) -> Datum:
    """A vector as one integer."""
    width, lanes = layout.bits(vector.element), members(value, vector.count)
    bits = unknown = 0
    for lane in lanes if layout.big_endian else reversed(lanes):
        lane_bits, lane_unknown = parts(lane)
        bits = bits << width | lane_bits
        unknown = unknown << width | (lane_unknown & ones(width))
    return from_parts(bits, unknown, ones(width * vector.count))


def split_lanes(layout: DataLayout, vector: VectorType, value: Datum) -> Datum:
    width, (bits, unknown) = layout.bits(vector.element), parts(value)
    shifts = range(0, width * vector.count, width)
    lanes = tuple(from_parts(bits >> shift, unknown >> shift, ones(width)) for shift in shifts)
    return lanes[::-1] if layout.big_endian else lanes


def encode(layout: DataLayout, type_: Type, value: Datum) -> tuple[bytes, bytes]:
    """Padding is undefined."""
    size = layout.store_size(type_)
    if isinstance(type_, _AGGREGATES):
        data, mask = bytearray(size), bytearray(b"\xff" * size)
        places = list(layout.members(type_))
        for (offset, field), member in zip(places, members(value, len(places)), strict=True):
            member_data, member_mask = encode(layout, field, member)
            data[offset : offset + len(member_data)] = member_data
            mask[offset : offset + len(member_data)] = member_mask
        return bytes(data), bytes(mask)
    if isinstance(type_, VectorType):
        value = join_lanes(layout, type_, value)
    bits, unknown = parts(value)
    order, full = byte_order(layout), ones(8 * size)
    return (bits & full).to_bytes(size, order), (unknown & full).to_bytes(size, order)


def decode(layout: DataLayout, type_: Type, data: bytearray, mask: bytearray, start: int) -> Datum:
    if isinstance(type_, _AGGREGATES):
        return tuple(decode(layout, field, data, mask, start + offset) for offset, field in layout.members(type_))
    width, order = layout.bits(type_), byte_order(layout)
    end = start + (width + 7) // 8
    value = int.from_bytes(data[start:end], order)
    if width % 8 or mask.count(0, start, end) < end - start:
        value = from_parts(value, int.from_bytes(mask[start:end], order), ones(width))
    return split_lanes(layout, type_, value) if isinstance(type_, VectorType) else value
