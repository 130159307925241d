"""The instructions that neither branch nor call, each compiled to a closure over the registers."""

import operator
import struct
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from splitter.ir.instructions import Instruction
from splitter.ir.metadata import KEPT_ON_STACK
from splitter.ir.types import FloatType, IntType, PointerType, Type, VectorType, member_type
from splitter.ir.values import Global, Value

from . import floats, integers, operations
from .addresses import PAGE_BITS
from .code import SCRATCH, Code, Step, StepMaker
from .data import POISON, Datum, Registers, known, members, ones, parts
from .encoding import byte_order
from .float_freedoms import FAST_MATH, whole_with_freedoms, with_freedoms
from .freedoms import UNDEFINED_BITS
from .halts import NotModelled
from .integers import Operation, spreading
from .memory import Memory, State
from .operations import count_of, scalar
from .program import compared_integers, remembered
from .snippets import MOVE, operands_text, step_of

_LANE_CODES = {8: "B", 16: "H", 32: "I", 64: "Q"}
#: Intrinsics that are known not to look at the stack.
_WITHOUT_ACTIVATION = ("memcpy", "memmove", "memset", "coro.done", "coro.promise", "coro.subfn.", "vector.", "assume")

#: The quick ways of a load and a store, whose address is `{0}`. Anything unusual is left to `{slowly}`.
_LOAD = """\
try:
    allocation = {pages}[{0} >> {page_bits}]
    offset = {0} - allocation.base
    is_usual = 0 <= offset <= allocation.limit - {size} and allocation.mask.startswith({defined}, offset)
except (KeyError, TypeError):
    is_usual = False
{out} = READ if is_usual and not {0} % {align} else {slowly}({0})
"""
_STORE = """\
try:
    allocation = {pages}[{0} >> {page_bits}]
    offset = {0} - allocation.base
    if is_usual := 0 <= offset <= allocation.write_limit - {size} and not {0} % {align}:
        WRITE
        {define}(allocation.mask, offset)
except (KeyError, TypeError, AttributeError, OverflowError, PackingError):
    is_usual = False
if not is_usual:
    {slowly}({0}, {1})
"""


def computing(code: Code, instruction: Instruction, operation: Operation, operands: Sequence[Value]) -> Step:
    slots = [code.slot(operand) for operand in operands]
    text = _computing_text(operation.formula, len(slots))
    return step_of(text, code.result(instruction), slots, exact=operation.exact, slowly=operation.on_undefined)


@lru_cache(maxsize=2048)
def _computing_text(formula: str, count: int) -> str:
    listed = operands_text(count)
    exact = formula or f"{{exact}}({listed})"
    return f"try:\n    {{out}} = {exact}\nexcept TypeError:\n    {{out}} = {{slowly}}({listed})"


def calling(code: Code, instruction: Instruction, compute: Callable[..., Datum], operands: Sequence[Value]) -> Step:
    """`compute` takes undefined operands too."""
    slots, intrinsic = [code.slot(operand) for operand in operands], instruction.intrinsic
    needs_activation = bool(intrinsic) and not intrinsic.startswith(_WITHOUT_ACTIVATION)
    text = f"{{out}} = {{compute}}({operands_text(len(slots))})"
    return step_of(text, code.result(instruction), slots, needs_activation, compute=compute)


def no_step(code: Code, instruction: Instruction) -> None:
    """For an instruction that does nothing."""


def moving(target: int, source: int) -> Step:
    return step_of(MOVE, target, (source,))


def _arithmetic(code: Code, instruction: Instruction) -> Step:
    form, layout, source = instruction.form, code.processor.layout, instruction.first_input.type
    if form.opcode[0] != "f":
        operation = operations.operation_for(layout, form.opcode, source, form.type, form.flags, form.predicate)
        return computing(code, instruction, operation, instruction.operands)
    lane = operations.operation_for(layout, form.opcode, scalar(source), scalar(form.type), form.flags, form.predicate)
    operation = whole_with_freedoms(code, instruction, lane, scalar(source))
    return computing(code, instruction, operation, instruction.operands)


def _select(code: Code, instruction: Instruction) -> Step:
    select: Callable[..., Datum] = operations.select
    if isinstance(instruction.condition.type, VectorType):
        select = operations.lane_by_lane(Operation(select, select), instruction.condition.type).apply
    if instruction.form.flags.isdisjoint(FAST_MATH):
        return calling(code, instruction, select, instruction.operands)
    keep = with_freedoms(code, instruction, spreading(operator.pos), scalar(instruction.type))
    loosen = operations.lane_by_lane(keep, instruction.type).apply
    return calling(code, instruction, lambda *operands: loosen(select(*operands)), instruction.operands)


def _freeze(code: Code, instruction: Instruction) -> Step:
    processor = code.processor

    def freeze(value: Datum, type_: Type = instruction.type) -> Datum:
        if type(value) is int:
            return value
        if isinstance(type_, IntType | FloatType | PointerType):
            (bits, unknown), full = parts(value), ones(processor.layout.bits(type_))
            others = [(bits | other & unknown) & full for other in (-1, 1, full >> 1, *_compared_with(code))]
            return processor.freedoms.choose(UNDEFINED_BITS, bits, *others)
        lanes = enumerate(members(value, count_of(type_)))
        return tuple(freeze(lane, member_type(type_, index) or type_) for index, lane in lanes)

    return calling(code, instruction, freeze, instruction.operands)


@remembered
def _compared_with(code: Code) -> list[int]:
    return compared_integers(code.function)[-8:]


def _getelementptr(code: Code, instruction: Instruction) -> Step:
    layout, base, indices = code.processor.layout, instruction.pointer, instruction.indices
    offset, varying = operations.address_arithmetic(layout, instruction.form.element_type, indices)
    if not varying and not isinstance(instruction.type, VectorType):
        text = "try:\n    {out} = ({0} + {offset}) & {full}\nexcept TypeError:\n    {out} = POISON"
        full = ones(layout.bits(instruction.type))
        return step_of(text, code.result(instruction), (code.slot(base),), offset=offset, full=full)
    operation = operations.address_operation(layout, instruction.type, offset, varying)
    return computing(code, instruction, operation, [base, *[index for index, _ in varying]])


def _alloca(code: Code, alloca: Instruction) -> Step:
    processor, result, held = code.processor, code.result(alloca), alloca.form.element_type
    size, align = processor.layout.size(held), alloca.form.align or processor.layout.preferred_alignment(held)
    count = code.slot(alloca.count) if alloca.count else None
    is_dormant = processor.is_strict and alloca in code.marked
    marks = ("!coro.outside.frame", KEPT_ON_STACK)
    stays_on_stack = code.is_coroutine and any(mark in alloca.attachments for mark in marks)

    def step(registers: Registers) -> None:
        total = size if count is None else size * known(registers[count], "sizes an alloca by")
        local = processor.add_local(total, align, alloca, stays_on_stack)
        if is_dormant:
            local.become(State.DORMANT)
        registers[result] = local.base

    return step


class _Access(NamedTuple):
    """The quick ways for one type, with the constants of each."""

    load: str
    for_load: dict[str, Any]
    store: str
    for_store: dict[str, Any]


def _access(memory: Memory, type_: Type) -> _Access | None:
    if isinstance(scalar(type_), IntType | PointerType | FloatType):
        count = type_.count if isinstance(type_, VectorType) else 0
        return _access_for(byte_order(memory.layout), memory.layout.bits(scalar(type_)), count)
    return None


@lru_cache(maxsize=256)
def _access_for(order: str, bits: int, lanes: int) -> _Access | None:
    size = (bits + 7) // 8 * max(lanes, 1)
    shared = {"page_bits": PAGE_BITS, "size": size}
    for_load: dict[str, Any] = {**shared, "defined": bytes(size)}
    for_store: dict[str, Any] = {**shared, "define": struct.Struct(f"{size}x").pack_into}
    if bits in _LANE_CODES:
        packer = struct.Struct(f"{'>' if order == 'big' else '<'}{max(lanes, 1)}{_LANE_CODES[bits]}")
        for_load["unpack"], for_store["pack"] = packer.unpack_from, packer.pack_into
        read = "{unpack}(allocation.data, offset)" + ("" if lanes else "[0]")
        write = "{pack}(allocation.data, offset, *{1})" if lanes else "{pack}(allocation.data, offset, {1})"
    elif lanes:
        return None
    else:
        read = f"int.from_bytes(allocation.data[offset : offset + {size}], '{order}') & {ones(bits):#x}"
        write = f"allocation.data[offset : offset + {size}] = {{1}}.to_bytes({size}, '{order}')"
    return _Access(_LOAD.replace("READ", read), for_load, _STORE.replace("WRITE", write), for_store)


def _load(code: Code, load: Instruction) -> Step:
    result, source = code.result(load), code.slot(load.pointer)
    if load.pointer in code.promoted:
        return moving(result, source)
    processor, memory, type_ = code.processor, code.processor.memory, load.type
    align, access = load.form.align or memory.layout.alignment(type_), _access(memory, type_)

    def slowly(address: Datum) -> Datum:
        processor.loading = load
        value = memory.load(address, type_, align)
        processor.loading = None
        return value

    if access is None:
        return calling(code, load, slowly, load.operands)
    return step_of(access.load, result, (source,), pages=memory.pages, align=align, slowly=slowly, **access.for_load)


def _store(code: Code, store: Instruction) -> Step:
    stored, place = store.value, store.pointer
    source, target = code.slot(stored), code.slot(place)
    if place in code.promoted:
        return moving(target, source)
    processor, memory, type_ = code.processor, code.processor.memory, stored.type
    align, access = store.form.align or memory.layout.alignment(type_), _access(memory, type_)
    clone = processor.program.clone_name(stored.ref) if type(stored) is Global else None

    def slowly(address: Datum, value: Datum) -> None:
        memory.store(address, value, type_, align)
        if clone and clone.role == "resume":
            processor.note_frame(address)

    if access is None or clone:
        return calling(code, store, slowly, [place, stored])
    slots = (target, source)
    return step_of(access.store, SCRATCH, slots, pages=memory.pages, align=align, slowly=slowly, **access.for_store)


def _updater(name: str, type_: Type, bits: int) -> Callable[[Datum, Datum], Datum]:
    if name == "xchg":
        return lambda old, operand: operand
    if name in ("add", "sub", "and", "or", "xor"):
        return integers.binary(name, bits).apply
    if name in ("fadd", "fsub"):
        return floats.arithmetic(name, type_).apply
    if name in ("max", "min", "umax", "umin"):
        keeps = integers.comparison(("u" if name[0] == "u" else "s") + ("gt" if "max" in name else "lt"), bits)
        return lambda old, operand: operations.select(keeps.apply(old, operand), old, operand)
    raise NotModelled(f"atomicrmw {name}")


def _atomicrmw(code: Code, instruction: Instruction) -> Step:
    memory, type_ = code.processor.memory, instruction.type
    update = _updater(instruction.form.predicate, type_, memory.layout.bits(type_))

    def modify(address: Datum, operand: Datum) -> Datum:
        old = memory.load(address, type_)
        memory.store(address, update(old, operand), type_)
        return old

    return calling(code, instruction, modify, instruction.operands)


def _cmpxchg(code: Code, instruction: Instruction) -> Step:
    memory, type_ = code.processor.memory, instruction.value.type

    def exchange(address: Datum, expected: Datum, new: Datum) -> Datum:
        old = memory.load(address, type_)
        is_equal = known(old, "compares") == known(expected, "compares")
        if is_equal:
            memory.store(address, new, type_)
        return old, int(is_equal)

    return calling(code, instruction, exchange, instruction.operands)


def _extractvalue(code: Code, instruction: Instruction) -> Step:
    def extract(value: Datum) -> Datum:
        for index in instruction.form.indices:
            value = value[index] if type(value) is tuple else value
        return value

    return calling(code, instruction, extract, instruction.operands)


def _replaced(aggregate: Datum, type_: Type, indices: Sequence[int], member: Datum) -> Datum:
    if not indices:
        return member
    listed, index = list(members(aggregate, count_of(type_))), indices[0]
    listed[index] = _replaced(listed[index], member_type(type_, index) or type_, indices[1:], member)
    return tuple(listed)


def _insertvalue(code: Code, instruction: Instruction) -> Step:
    def insert(aggregate: Datum, member: Datum) -> Datum:
        return _replaced(aggregate, instruction.type, instruction.form.indices, member)

    return calling(code, instruction, insert, instruction.operands)


def _lane(lanes: tuple[Datum, ...], index: Datum) -> Datum:
    return lanes[index] if type(index) is int and index < len(lanes) else POISON


def _extractelement(code: Code, instruction: Instruction) -> Step:
    count = count_of(instruction.first_input.type)
    return calling(code, instruction, lambda vector, index: _lane(members(vector, count), index), instruction.operands)


def _insertelement(code: Code, instruction: Instruction) -> Step:
    def insert(vector: Datum, lane: Datum, index: Datum) -> Datum:
        is_inside = type(index) is int and index < count_of(instruction.type)
        return _replaced(vector, instruction.type, [index], lane) if is_inside else POISON

    return calling(code, instruction, insert, instruction.operands)


def _shufflevector(code: Code, instruction: Instruction) -> Step:
    *vectors, mask = instruction.operands
    count = count_of(instruction.first_input.type)
    chosen = members(code.template[code.slot(mask)], count_of(instruction.type))
    positions = [index if type(index) is int and index < 2 * count else 2 * count for index in chosen]

    def shuffle(first: Datum, second: Datum) -> Datum:
        lanes = (*members(first, count), *members(second, count), POISON)
        return tuple(map(lanes.__getitem__, positions))

    return calling(code, instruction, shuffle, vectors)


STEPS: dict[str, StepMaker] = {
    **dict.fromkeys(operations.OPCODES, _arithmetic),
    "select": _select,
    "freeze": _freeze,
    "getelementptr": _getelementptr,
    "alloca": _alloca,
    "load": _load,
    "store": _store,
    "atomicrmw": _atomicrmw,
    "cmpxchg": _cmpxchg,
    "extractvalue": _extractvalue,
    "insertvalue": _insertvalue,
    "extractelement": _extractelement,
    "insertelement": _insertelement,
    "shufflevector": _shufflevector,
    "fence": no_step,
    "debug": no_step,
}
