"""The instructions that neither branch nor call, each compiled to a closure over the registers."""

import operator
import struct
from collections.abc import Callable, Sequence

from splitter.ir.instructions import Instruction
from splitter.ir.types import FloatType, IntType, PointerType, Type, VectorType, member_type
from splitter.ir.values import Global, Integer, Value

from . import floats, integers, operations
from .addresses import PAGE_BITS
from .code import Code, Step
from .data import POISON, Datum, Registers, known, members, ones, parts
from .float_freedoms import FAST_MATH, with_freedoms
from .freedoms import UNDEFINED_BITS
from .halts import NotModelled
from .integers import Operation, spreading
from .memory import State
from .operations import count_of, scalar

_PACKERS = {
    (order, size): struct.Struct(order + code)
    for order in "<>"
    for size, code in zip((1, 2, 4, 8), "BHIQ", strict=True)
}


def computing(code: Code, instruction: Instruction, operation: Operation, operands: Sequence[Value]) -> Step:
    exact, on_undefined = operation
    result, slots = code.result(instruction), [code.slot(operand) for operand in operands]
    first, second = slots[0], slots[-1]

    def unary(registers: Registers) -> None:
        try:
            registers[result] = exact(registers[first])
        except TypeError:
            registers[result] = on_undefined(registers[first])

    def binary(registers: Registers) -> None:
        try:
            registers[result] = exact(registers[first], registers[second])
        except TypeError:
            registers[result] = on_undefined(registers[first], registers[second])

    def general(registers: Registers) -> None:
        registers[result] = operation.apply(*[registers[slot] for slot in slots])

    return unary if len(slots) == 1 else binary if len(slots) == 2 else general


def calling(code: Code, instruction: Instruction, compute: Callable[..., Datum], operands: Sequence[Value]) -> Step:
    """`compute` takes undefined operands too."""
    result, slots = code.result(instruction), [code.slot(operand) for operand in operands]

    def step(registers: Registers) -> None:
        registers[result] = compute(*[registers[slot] for slot in slots])

    return step


def moving(target: int, source: int) -> Step:
    def step(registers: Registers) -> None:
        registers[target] = registers[source]

    return step


def _arithmetic(code: Code, instruction: Instruction) -> Step:
    form, layout, source = instruction.form, code.processor.layout, instruction.operands[0].type
    if form.opcode[0] != "f":
        operation = operations.operation_for(layout, form.opcode, source, form.type, form.flags, form.predicate)
        return computing(code, instruction, operation, instruction.operands)
    lane = operations.operation_for(layout, form.opcode, scalar(source), scalar(form.type), form.flags, form.predicate)
    operation = operations.lane_by_lane(with_freedoms(code, instruction, lane, scalar(source)), form.type)
    return computing(code, instruction, operation, instruction.operands)


def _select(code: Code, instruction: Instruction) -> Step:
    select = operations.lane_by_lane(Operation(operations.select, operations.select), instruction.condition.type).exact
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


def _compared_with(code: Code) -> list[int]:
    """A few constants at which the function's branches turn."""
    if "compared" not in code.notes:
        tests = [each for each in code.function.instructions() if each.opcode in ("icmp", "switch")]
        code.notes["compared"] = sorted({one.value for test in tests for one in test.operands if type(one) is Integer})
    return list(code.notes["compared"][-8:])


def _getelementptr(code: Code, instruction: Instruction) -> Step:
    layout, base, indices = code.processor.layout, instruction.pointer, instruction.indices
    offset, varying = operations.address_arithmetic(layout, instruction.form.element_type, indices)
    if varying or isinstance(instruction.type, VectorType):
        operation = operations.address_operation(layout, instruction.type, offset, varying)
        return computing(code, instruction, operation, [base, *[index for index, _ in varying]])
    result, source, full = code.result(instruction), code.slot(base), ones(layout.bits(instruction.type))

    def step(registers: Registers) -> None:
        try:
            registers[result] = (registers[source] + offset) & full
        except TypeError:
            registers[result] = POISON

    return step


def _alloca(code: Code, alloca: Instruction) -> Step | None:
    if alloca in code.promoted:
        return None
    processor, result, held = code.processor, code.result(alloca), alloca.form.element_type
    size, align = processor.layout.size(held), alloca.form.align or processor.layout.preferred_alignment(held)
    count = code.slot(alloca.count) if alloca.count else None
    is_dormant = processor.is_strict and alloca in code.marked
    stays_on_stack = code.is_coroutine and "!coro.outside.frame" in alloca.attachments

    def step(registers: Registers) -> None:
        total = size if count is None else size * known(registers[count], "sizes an alloca by")
        local = processor.add_local(total, align, alloca, stays_on_stack)
        if is_dormant:
            local.become(State.DORMANT)
        registers[result] = local.base

    return step


def _packer(code: Code, type_: Type) -> struct.Struct | None:
    layout = code.processor.layout
    if not isinstance(type_, IntType | PointerType | FloatType):
        return None
    return _PACKERS.get((">" if layout.big_endian else "<", layout.store_size(type_)))


def _load(code: Code, load: Instruction) -> Step:
    result, source = code.result(load), code.slot(load.pointer)
    if load.pointer in code.promoted:
        return moving(result, source)
    processor, memory, type_ = code.processor, code.processor.memory, load.type
    align, packer = load.form.align or memory.layout.alignment(type_), _packer(code, type_)

    def slowly(address: Datum) -> Datum:
        processor.loading = load
        value = memory.load(address, type_, align)
        processor.loading = None
        return value

    if packer is None:
        return calling(code, load, slowly, load.operands)
    pages, unpack, size, full = memory.pages, packer.unpack_from, packer.size, ones(memory.layout.bits(type_))

    def step(registers: Registers) -> None:
        address = registers[source]
        try:
            allocation = pages[address >> PAGE_BITS]
            offset = address - allocation.base
            if 0 <= offset <= allocation.limit - size and not (address % align or unpack(allocation.mask, offset)[0]):
                registers[result] = unpack(allocation.data, offset)[0] & full
                return
        except (KeyError, TypeError):
            pass
        registers[result] = slowly(address)

    return step


def _store(code: Code, store: Instruction) -> Step:
    stored, place = store.value, store.pointer
    source, target = code.slot(stored), code.slot(place)
    if place in code.promoted:
        return moving(target, source)
    processor, memory, type_ = code.processor, code.processor.memory, stored.type
    align, packer = store.form.align or memory.layout.alignment(type_), _packer(code, type_)
    piece = processor.program.piece_of(stored.ref) if type(stored) is Global else None

    def slowly(registers: Registers) -> None:
        memory.store(registers[target], registers[source], type_, align)
        if piece and piece[1] == "resume":
            processor.note_frame(registers[target])

    if packer is None or piece:
        return slowly
    pages, pack, size = memory.pages, packer.pack_into, packer.size

    def step(registers: Registers) -> None:
        address = registers[target]
        try:
            allocation = pages[address >> PAGE_BITS]
            offset = address - allocation.base
            if 0 <= offset <= allocation.write_limit - size and not address % align:
                pack(allocation.data, offset, registers[source])
                pack(allocation.mask, offset, 0)
                return
        except (KeyError, TypeError, struct.error):
            pass
        slowly(registers)

    return step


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
    count = count_of(instruction.operands[0].type)
    return calling(code, instruction, lambda vector, index: _lane(members(vector, count), index), instruction.operands)


def _insertelement(code: Code, instruction: Instruction) -> Step:
    def insert(vector: Datum, lane: Datum, index: Datum) -> Datum:
        is_inside = type(index) is int and index < count_of(instruction.type)
        return _replaced(vector, instruction.type, [index], lane) if is_inside else POISON

    return calling(code, instruction, insert, instruction.operands)


def _shufflevector(code: Code, instruction: Instruction) -> Step:
    count = count_of(instruction.operands[0].type)

    def shuffle(first: Datum, second: Datum, choice: Datum) -> Datum:
        lanes = members(first, count) + members(second, count)
        return tuple(_lane(lanes, index) for index in members(choice, count_of(instruction.type)))

    return calling(code, instruction, shuffle, instruction.operands)


def _nothing(code: Code, instruction: Instruction) -> None:
    return None


STEPS: dict[str, Callable[[Code, Instruction], Step | None]] = {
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
    "fence": _nothing,
    "debug": _nothing,
}
