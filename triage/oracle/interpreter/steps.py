"""The instructions that compute, each compiled to a function of the registers."""

import operator
from collections.abc import Callable, Sequence
from functools import lru_cache

from splitter.ir.instructions import Instruction
from splitter.ir.types import FloatType, IntType, PointerType, Type, VectorType, member_type
from splitter.ir.values import Value

from . import floats, integers, operations
from .code import Code, Step, StepMaker
from .data import POISON, Datum, known, members, ones, parts
from .float_freedoms import FAST_MATH, whole_with_freedoms, with_freedoms
from .freedoms import UNDEFINED_BITS
from .halts import NotModelled
from .integers import Operation, spreading, written
from .operations import count_of, scalar
from .program import compared_integers, remembered
from .snippets import MOVE, operands_text, step_of

#: Intrinsics that are known not to look at the stack.
_WITHOUT_ACTIVATION = ("memcpy", "memmove", "memset", "coro.done", "coro.promise", "coro.subfn.", "vector.", "assume")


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
    of_one_lane = written("{1} if +{0} else {2}", 3, operations.select)  # `+` refuses an undefined condition
    operation = operations.lane_by_lane(of_one_lane, instruction.condition.type)
    if instruction.form.flags.isdisjoint(FAST_MATH):
        return computing(code, instruction, operation, instruction.operands)
    keep = with_freedoms(code, instruction, spreading(operator.pos), scalar(instruction.type))
    loosen = operations.lane_by_lane(keep, instruction.type).apply
    return calling(code, instruction, lambda *operands: loosen(operation.apply(*operands)), instruction.operands)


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

    formula = "{0}" + "".join(f"[{index}]" for index in instruction.form.indices)
    return computing(code, instruction, Operation(extract, extract, formula), instruction.operands)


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


def _extractelement(code: Code, instruction: Instruction) -> Step:
    count = count_of(instruction.first_input.type)

    def extract(vector: Datum, index: Datum) -> Datum:
        return members(vector, count)[index] if type(index) is int and index < count else POISON

    formula = f"{{0}}[{{1}}] if {{1}} < {count} else POISON"
    return computing(code, instruction, Operation(extract, extract, formula), instruction.operands)


def _insertelement(code: Code, instruction: Instruction) -> Step:
    count = count_of(instruction.type)

    def insert(vector: Datum, lane: Datum, index: Datum) -> Datum:
        if type(index) is not int or index >= count:
            return POISON
        lanes = [*members(vector, count)]
        lanes[index] = lane
        return tuple(lanes)

    return calling(code, instruction, insert, instruction.operands)


def _shufflevector(code: Code, instruction: Instruction) -> Step:
    *vectors, mask = instruction.operands
    count = count_of(instruction.first_input.type)
    chosen = members(code.template[code.slot(mask)], count_of(instruction.type))
    positions = [index if type(index) is int and index < 2 * count else 2 * count for index in chosen]
    pick = operator.itemgetter(*positions, 0)  # with one position alone it would give no tuple

    def shuffle(first: Datum, second: Datum) -> Datum:
        return pick(members(first, count) + members(second, count) + (POISON,))[:-1]

    return calling(code, instruction, shuffle, vectors)


STEPS: dict[str, StepMaker] = {
    **dict.fromkeys(operations.OPCODES, _arithmetic),
    "select": _select,
    "freeze": _freeze,
    "getelementptr": _getelementptr,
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
