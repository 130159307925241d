"""The common intrinsics of SSE and AVX. Clang writes most of `immintrin.h` as plain vector code."""

import re
from collections.abc import Callable, Iterator
from functools import partial, reduce
from operator import or_
from typing import TypeAlias

from splitter.ir.instructions import Instruction
from splitter.ir.layout import DataLayout
from splitter.ir.types import Type, VectorType

from . import floats, softfloat
from .code import Code, Step
from .data import Datum, clamped, from_parts, members, ones, parts, signed
from .halts import NotModelled
from .integers import Operation
from .operations import scalar
from .steps import calling

Lanes: TypeAlias = tuple[int, ...]
_NAME = re.compile(r"@llvm\.x86\.\w+\.(.*?)(\.128|\.256)?")
_PREDICATES = (
    *("oeq", "olt", "ole", "uno", "une", "uge", "ugt", "ord"),
    *("ueq", "ult", "ule", "false", "one", "oge", "ogt", "true"),
)
_ROUNDINGS = ("rint", "floor", "ceil", "trunc")
#: From a lane's mask of ones: the extremes with and without a sign, one, and two patterns that are ordinary floats.
_FILLINGS: tuple[Callable[[int], int], ...] = (
    lambda full: 0,
    lambda full: full,
    lambda full: full >> 1,
    lambda full: full ^ full >> 1,
    lambda full: 1,
    lambda full: full // 3,
    lambda full: full ^ full // 3,
)


class _Call:
    """The lanes of a call's first operand, and of its result."""

    def __init__(self, code: Code, call: Instruction, name: str) -> None:
        bits = code.processor.layout.bits
        self.name = name
        self.lane: Type = scalar(call.first_input.type)
        self.bits, self.result_bits = bits(self.lane), bits(scalar(call.type))
        self.result_count = call.type.count if isinstance(call.type, VectorType) else 0

    def signed(self, value: int) -> int:
        return signed(value, self.bits)

    def blocks(self, *vectors: Lanes) -> Iterator[Lanes]:
        """AVX works on each 128 bits apart: the first of every vector, then the second."""
        count = 128 // self.bits
        return (vector[start : start + count] for start in range(0, len(vectors[0]), count) for vector in vectors)

    def each(self, compute: Callable[..., int], *vectors: Lanes) -> list[int]:
        """The scalar forms keep all lanes but the first."""
        if self.name.endswith((".ss", ".sd")):
            return [compute(*[vector[0] for vector in vectors]), *vectors[0][1:]]
        return list(map(compute, *vectors))

    def holds(self, predicate: str) -> Callable[[int, int], int]:
        return floats.comparison(predicate, self.lane).exact


def _pairs(lanes: Lanes) -> Iterator[tuple[int, int]]:
    return zip(lanes[::2], lanes[1::2], strict=True)


def _extreme(call: _Call, left: Lanes, right: Lanes) -> list[int]:
    wins = call.holds("olt" if call.name.startswith("min") else "ogt")
    return call.each(lambda one, other: one if wins(one, other) else other, left, right)


def _compare(call: _Call, left: Lanes, right: Lanes, predicate: int) -> list[int]:
    return call.each(lambda one, other: -call.holds(_PREDICATES[predicate % 16])(one, other), left, right)


def _compare_first(call: _Call, left: Lanes, right: Lanes) -> int:
    relation = call.name.partition("comi")[2].partition(".")[0]
    return call.holds("une" if relation == "neq" else f"o{relation}")(left[0], right[0])


def _to_integers(call: _Call, lanes: Lanes) -> Datum:
    form, lowest = floats.format_of(call.lane.text), -1 << call.result_bits - 1
    rounded = floats.exactly("trunc" if call.name.startswith("cvtt") else "rint", call.lane.text)
    wholes = [softfloat.truncated(form.unpack(rounded(lane))) for lane in lanes]
    results = [whole if lowest <= whole < -lowest else lowest for whole in wholes]
    return [*results, 0, 0][: call.result_count] if call.result_count else results[0]


def _shift(call: _Call, lanes: Lanes, counts: Datum) -> list[int]:
    """The count is a number, the low 64 bits of a vector, or one for each lane."""
    if call.name[4] == "i":
        counts = [counts] * len(lanes)
    elif call.name[4] != "v":
        counts = [sum(lane << call.bits * n for n, lane in enumerate(counts[: 64 // call.bits]))] * len(lanes)
    if call.name.startswith("psll"):
        return [lane << min(count, call.bits) for lane, count in zip(lanes, counts, strict=True)]
    widen = call.signed if call.name.startswith("psra") else int
    return [widen(lane) >> count for lane, count in zip(lanes, counts, strict=True)]


def _pack(call: _Call, left: Lanes, right: Lanes) -> list[int]:
    lanes = [call.signed(lane) for block in call.blocks(left, right) for lane in block]
    return [clamped(lane, call.result_bits, is_signed="ss" in call.name) for lane in lanes]


def _sum_of_differences(call: _Call, left: Lanes, right: Lanes) -> list[int]:
    differences = [abs(one - other) for one, other in zip(left, right, strict=True)]
    return [sum(differences[start : start + 8]) for start in range(0, len(left), 8)]


def _multiply_and_add(call: _Call, left: Lanes, right: Lanes) -> list[int]:
    is_bytes = call.bits == 8
    products = [
        (one if is_bytes else call.signed(one)) * call.signed(other) for one, other in zip(left, right, strict=True)
    ]
    sums = map(sum, _pairs(tuple(products)))
    return [clamped(total, call.result_bits, is_signed=True) if is_bytes else total for total in sums]


def _shuffle_bytes(call: _Call, lanes: Lanes, choices: Lanes) -> list[int]:
    return [0 if choice & 0x80 else lanes[place & ~15 | choice & 15] for place, choice in enumerate(choices)]


def _horizontal(call: _Call, left: Lanes, right: Lanes) -> list[int]:
    pairs = [pair for block in call.blocks(left, right) for pair in _pairs(block)]
    if call.name.startswith("p"):
        return [one + other if "add" in call.name else one - other for one, other in pairs]
    return [floats.exactly(f"f{call.name[1:4]}", call.lane.text)(*pair) for pair in pairs]


def _crc32(call: _Call, state: int, data: int) -> int:
    state = state & ones(32) ^ data
    for _ in range(int(call.name.rpartition(".")[2])):
        state = state >> 1 ^ 0x82F63B78 * (state & 1)
    return state


#: By a pattern for the name without its instruction set and its width.
_OPERATIONS: dict[str, Callable[..., Datum]] = {
    r"pmovmskb|movmsk\.p.": lambda call, lanes: sum(lane >> call.bits - 1 << n for n, lane in enumerate(lanes)),
    r"(min|max)\.[ps][sd]": _extreme,
    r"cmp\.[ps][sd]": _compare,
    r"u?comi\w+\.s[sd]": _compare_first,
    r"cvtt?\.?(p[sd]2dq|s[sd]2si(64)?)": _to_integers,
    r"cvt\.?pd2\.?ps": lambda call, lanes: [*[floats.converted(lane, "double", "float") for lane in lanes], 0, 0][:4],
    r"round\.p.": lambda call, lanes, mode: map(
        floats.exactly(_ROUNDINGS[0 if mode & 4 else mode & 3], call.lane.text), lanes
    ),
    r"ps(ll|rl|ra)[iv]?\.[wdq]": _shift,
    r"pack[su]s(wb|dw)": _pack,
    r"psad\.bw": _sum_of_differences,
    r"pmadd\.(wd|ub\.sw)": _multiply_and_add,
    r"pmulh\.w": lambda call, *both: call.each(lambda one, other: call.signed(one) * call.signed(other) >> 16, *both),
    r"pmulhu\.w": lambda call, *both: call.each(lambda one, other: one * other >> 16, *both),
    r"pavg\.[bw]": lambda call, *both: call.each(lambda one, other: one + other + 1 >> 1, *both),
    r"pshuf\.b": _shuffle_bytes,
    r"perm(d|ps)": lambda call, lanes, choices: [lanes[choice & 7] for choice in choices],
    r"h(add|sub)\.p[sd]|ph(add|sub)\.[wd]": _horizontal,
    r"blendv\.?p[sd]|pblendvb": lambda call, *three: call.each(lambda *lanes: lanes[lanes[2] >> call.bits - 1], *three),
    r"ptestz": lambda call, *both: int(not any(call.each(lambda one, other: one & other, *both))),
    r"ptestc": lambda call, *both: int(not any(call.each(lambda one, other: ~one & other, *both))),
    r"crc32\.\d+\.\d+": _crc32,
}


def step(code: Code, instruction: Instruction) -> Step | None:
    found = _NAME.fullmatch(instruction.callee.ref)
    name = found[1] if found else ""
    if name in ("pause", "sfence", "lfence", "mfence", "vzeroupper"):
        return None
    compute = next((each for pattern, each in _OPERATIONS.items() if re.fullmatch(pattern, name)), None)
    if compute is None:
        raise NotModelled(f"the intrinsic {instruction.callee.ref[1:]}")
    call = _Call(code, instruction, name)

    def exact(*operands: Datum) -> Datum:
        result, full = compute(call, *operands), ones(call.result_bits)
        return tuple(lane & full for lane in result) if call.result_count else result & full

    def on_undefined(*operands: Datum) -> Datum:
        """An optimiser makes the lanes poison whose results are not used. A bit is defined if no filling changes it."""
        layout, types = code.processor.layout, [argument.type for argument in instruction.arguments]
        results = [exact(*map(partial(_filled, layout, filling), types, operands)) for filling in _FILLINGS]
        agreed = partial(_agreed, ones(call.result_bits))
        return tuple(map(agreed, *results)) if call.result_count else agreed(*results)

    return calling(code, instruction, Operation(exact, on_undefined).apply, instruction.arguments)


def _filled(layout: DataLayout, filling: Callable[[int], int], type_: Type, value: Datum) -> Datum:
    if isinstance(type_, VectorType):
        return tuple(_filled(layout, filling, type_.element, lane) for lane in members(value, type_.count))
    (bits, unknown), full = parts(value), ones(layout.bits(type_))
    return bits | filling(full) & unknown


def _agreed(full: int, first: int, *others: int) -> Datum:
    return from_parts(first, reduce(or_, [first ^ other for other in others]), full)
