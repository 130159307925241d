"""The intrinsics that have nothing to do with coroutines. None of them unwinds, so each is a step."""

import functools
from collections.abc import Callable

from splitter.ir.instructions import Instruction
from splitter.ir.reading.attributes import attribute_argument
from splitter.ir.types import I32, IntType, StructType, VectorType

from . import floats, integers, variadic, x86
from .addresses import PAGE_BITS
from .code import Code, Step, StepMaker
from .data import POISON, Datum, clamped, known, members, ones, parts, signed
from .float_freedoms import whole_with_freedoms, with_freedoms
from .halts import NotModelled, UndefinedBehaviour, UndefinedKind
from .integers import spreading
from .library import mathematics
from .memory import DORMANT, GONE, LIVE, State, Storage
from .operations import count_of, lane_by_lane, scalar
from .snippets import step_of
from .steps import calling, computing, moving, no_step
from .threads import Activation
from .unwinding import selector_of

_WITHOUT_EFFECT = (
    *("dbg.", "donothing", "sideeffect", "experimental.noalias.", "invariant.", "prefetch", "var.annotation"),
    *("seh.scope.", "seh.try.", "instrprof.", "pseudoprobe", "fake.use", "codeview.annotation", "aarch64.hint"),
)
_IDENTITIES = (
    *("expect", "expect.with.probability", "ssa.copy", "threadlocal.address", "annotation", "ptr.annotation"),
    *("launder.invariant.group", "strip.invariant.group", "coro.prepare.retcon", "coro.prepare.async"),
)


def _order(left: int, right: int) -> int:
    return (left > right) - (left < right)


#: Each takes the width first. None stands for poison.
_ON_INTEGERS: dict[str, Callable[..., int | None]] = {
    "umax": lambda bits, left, right: max(left, right),
    "umin": lambda bits, left, right: min(left, right),
    "smax": lambda bits, left, right: max(signed(left, bits), signed(right, bits)),
    "smin": lambda bits, left, right: min(signed(left, bits), signed(right, bits)),
    "ucmp": lambda bits, left, right: _order(left, right),
    "scmp": lambda bits, left, right: _order(signed(left, bits), signed(right, bits)),
    "abs": lambda bits, value, strict: None if strict and value == 1 << (bits - 1) else abs(signed(value, bits)),
    "ctpop": lambda bits, value: int.bit_count(value),
    "ctlz": lambda bits, value, strict: None if strict and value == 0 else bits - int.bit_length(value),
    "cttz": lambda bits, value, strict: (
        None if strict and value == 0 else ((value - 1) & ~value & ones(bits)).bit_count()
    ),
    "bswap": lambda bits, value: int.from_bytes(int.to_bytes(value, bits // 8, "little"), "big"),
    "bitreverse": lambda bits, value: int(f"{value:0{bits}b}"[::-1], 2),
    "fshl": lambda bits, high, low, count: (high << bits | low) << count % bits >> bits,
    "fshr": lambda bits, high, low, count: (high << bits | low) >> count % bits,
    "uadd.sat": lambda bits, left, right: clamped(left + right, bits, False),
    "usub.sat": lambda bits, left, right: clamped(left - right, bits, False),
    "sadd.sat": lambda bits, left, right: clamped(signed(left, bits) + signed(right, bits), bits, True),
    "ssub.sat": lambda bits, left, right: clamped(signed(left, bits) - signed(right, bits), bits, True),
    "ptrmask": lambda bits, address, mask: address & mask,
}


def _integer_operation(name: str, bits: int, result_bits: int) -> integers.Operation:
    def exact(*operands: int) -> Datum:
        result = _ON_INTEGERS[name](bits, *operands)
        return POISON if result is None else result & ones(result_bits)

    return spreading(exact)


def _on_integers(code: Code, call: Instruction) -> Step:
    bits = code.processor.layout.bits
    operation = _integer_operation(call.intrinsic, bits(scalar(call.first_input.type)), bits(scalar(call.type)))
    return computing(code, call, lane_by_lane(operation, call.type), call.arguments)


def _on_floats(code: Code, call: Instruction) -> Step:
    lane = scalar(call.type)
    operation = whole_with_freedoms(code, call, floats.arithmetic(call.intrinsic, lane), lane)
    return computing(code, call, operation, call.arguments)


def _mathematical(code: Code, call: Instruction) -> Step:
    source, result = call.first_input.type, scalar(call.type)
    if isinstance(result, StructType) and isinstance(source, VectorType):
        raise NotModelled(f"llvm.{call.intrinsic} of a vector")
    compute = functools.partial(mathematics.FUNCTIONS[call.intrinsic], code.processor, scalar(source).text)
    operation = spreading(compute)
    if isinstance(result, IntType):
        operation = spreading(lambda operand: compute(operand) & ones(result.bits))
    elif all(operand.type == call.type for operand in call.arguments):
        operation = with_freedoms(code, call, operation, result)
    return computing(code, call, lane_by_lane(operation, call.type), call.arguments)


def _reduce_floats(code: Code, call: Instruction) -> Step:
    """fadd and fmul take a first value before the vector."""
    name = call.intrinsic.rpartition(".")[2]
    operation = floats.arithmetic({"fmin": "minnum", "fmax": "maxnum"}.get(name, name), call.type)
    apply, (*_, vector) = with_freedoms(code, call, operation, call.type).apply, call.arguments
    count = count_of(vector.type)

    def reduce(*given: Datum) -> Datum:
        return functools.reduce(apply, given[:-1] + members(given[-1], count))

    return calling(code, call, reduce, call.arguments)


def _float_class(code: Code, call: Instruction) -> Step:
    type_name = scalar(call.first_input.type).text
    operation = spreading(lambda value, mask: int(floats.classify(value, type_name) & mask != 0))
    return computing(code, call, lane_by_lane(operation, call.type), call.arguments)


def _with_overflow(code: Code, call: Instruction) -> Step:
    opcode, bits = call.intrinsic[1:4], code.processor.layout.bits(call.first_input.type)
    wrapping = integers.binary(opcode, bits)
    checked = integers.binary(opcode, bits, frozenset({f"n{call.intrinsic[0]}w"}))

    def exact(left: int, right: int) -> Datum:
        return wrapping.exact(left, right), int(checked.exact(left, right) is POISON)

    return computing(code, call, spreading(exact), call.arguments)


def _reduce(code: Code, call: Instruction) -> Step:
    name, bits = call.intrinsic.rpartition(".")[2], code.processor.layout.bits(call.type)
    operation = _integer_operation(name, bits, bits) if name in _ON_INTEGERS else integers.binary(name, bits)
    count = count_of(call.first_input.type)
    return calling(code, call, lambda vector: functools.reduce(operation.apply, members(vector, count)), call.arguments)


def _alignment(call: Instruction, position: int) -> int:
    return int(attribute_argument(call.form.argument_attributes[position], "align") or 1)


def _copy(code: Code, call: Instruction) -> Step:
    processor, target_align, source_align = code.processor, _alignment(call, 0), _alignment(call, 1)
    is_disjoint = call.intrinsic != "memmove"

    def copy(target: Datum, source: Datum, size: Datum) -> None:
        data, mask = processor.memory.read(source, known(size, "sizes a copy by"), source_align)
        processor.memory.write(target, data, mask, target_align)
        if is_disjoint and size and 0 < abs(target - source) < size:
            raise UndefinedBehaviour(UndefinedKind.OVERLAP, "copies between bytes that overlap, as only memmove may")
        processor.charge(size)

    return calling(code, call, copy, [call.destination, call.source, call.length])


def _fill(code: Code, call: Instruction) -> Step:
    processor, align = code.processor, _alignment(call, 0)

    def fill(target: Datum, byte: Datum, size: Datum) -> None:
        if known(size, "sizes a memset by"):
            allocation, offset = processor.memory.reach(target, size, "writes", align)
            bits, unknown = parts(byte)
            allocation.put(offset, bytes([bits]) * size, bytes([unknown & 0xFF]) * size)
            processor.charge(size)

    return calling(code, call, fill, [call.destination, call.value, call.length])


def _lifetime(code: Code, call: Instruction) -> Step:
    """Only the input is held to its markers. In the output they merely make the contents undefined."""
    processor, marked, starts = code.processor, call.marked, call.intrinsic == "lifetime.start"
    slot, pages = code.slot(marked), processor.memory.pages
    if marked in code.promoted:
        return step_of("{out} = UNDEF", slot, ())
    state, orphaned = LIVE if starts else DORMANT, State.ORPHANED
    is_strict, forget = processor.is_strict, processor.memory.forget

    def mark(address: Datum) -> None:
        local = pages.get(address >> PAGE_BITS) if type(address) is int else None
        if local is None or local.origin is not marked or local.state is GONE:
            return  # poison, or a promise that now lives in the frame
        is_fresh = local.state is DORMANT and not local.starts
        local.starts += starts
        if is_strict and local.state is not orphaned:
            local.become(state)
            if is_fresh or not starts:
                return  # nothing can touch it while it is dormant
        forget(local)
        processor.charge(local.size)

    return step_of("{mark}({0})", slot, (slot,), mark=mark)


class _SavedStacks(list[tuple[Activation, int]]):
    """For each stacksave, the call and how many locals it had."""


def _stacksave(code: Code, call: Instruction) -> Step:
    processor = code.processor

    def save() -> int:
        saves, activation = processor.state_of(_SavedStacks), processor.stack[-1]
        saves.append((activation, len(activation.locals)))
        return len(saves)

    return calling(code, call, save, [])


def _stackrestore(code: Code, call: Instruction) -> Step:
    processor = code.processor

    def restore(saved: Datum) -> None:
        saves, current = processor.state_of(_SavedStacks), processor.stack[-1].locals
        if not 0 < known(saved, "sets the stack pointer to") <= len(saves):
            raise UndefinedBehaviour(UndefinedKind.FOREIGN_STACK, "restores a stack pointer that was never saved")
        activation, count = saves[saved - 1]
        if activation.locals is not current:
            raise UndefinedBehaviour(
                UndefinedKind.FOREIGN_STACK, "restores the stack pointer of a call that has returned"
            )
        for local in current[count:]:
            local.become(State.GONE)
        del current[count:]

    return calling(code, call, restore, call.arguments)


def _assume(code: Code, call: Instruction) -> Step:
    def assume(condition: Datum) -> None:
        if not condition:
            raise UndefinedBehaviour(UndefinedKind.ASSUMPTION, "assumes something false")

    return calling(code, call, assume, call.arguments)


def _is_constant(code: Code, call: Instruction) -> Step:
    return calling(code, call, lambda: code.processor.freedoms.choose("the answer of llvm.is.constant", 0, 1), [])


def _objectsize(code: Code, call: Instruction) -> Step:
    """An optimiser may know the size, or only that of a member, or nothing."""
    processor, unknown = code.processor, ones(code.processor.layout.bits(call.type))

    def size(address: Datum, wants_least: Datum, *ignored: Datum) -> Datum:
        allocation = processor.memory.find(address)
        room = max(allocation.base + allocation.size - address, 0) if allocation else 0
        return processor.freedoms.choose("the answer of llvm.objectsize", 0 if wants_least else unknown, room, 1, 0)

    return calling(code, call, size, call.arguments)


def _load_relative(code: Code, call: Instruction) -> Step:
    def load(table: Datum, offset: Datum) -> int:
        entry = code.processor.memory.load(known(table, "reads") + known(offset, "indexes by"), I32)
        return int(table + signed(known(entry, "reads"), 32))

    return calling(code, call, load, call.arguments)


def _context_slot(code: Code, call: Instruction) -> Step:
    """The place in the machine's stack frame where Swift keeps the async context for debuggers."""
    memory = code.processor.memory
    return calling(code, call, lambda: memory.allocate(Storage.RUNTIME, memory.pointer_size, 16).base, [])


def _return_address(code: Code, call: Instruction) -> Step:
    """It lies in some code, and inlining changes in which."""
    processor, address = code.processor, code.processor.program.address_of("@a return address")
    return calling(code, call, lambda: processor.freedoms.choose("a return address", address + 1, address + 2), [])


_STEPS: dict[str, StepMaker] = {
    **dict.fromkeys(_ON_INTEGERS, _on_integers),
    **dict.fromkeys(floats.OPERATIONS, _on_floats),
    **dict.fromkeys(_IDENTITIES, lambda code, call: moving(code.result(call), code.slot(call.first_input))),
    **{f"{sign}{name}.with.overflow": _with_overflow for sign in "su" for name in ("add", "sub", "mul")},
    **{f"vector.reduce.{name}": _reduce for name in ("add", "mul", "and", "or", "xor", "smax", "smin", "umax", "umin")},
    **dict.fromkeys(("memcpy", "memmove", "memcpy.inline"), _copy),
    **dict.fromkeys(("memset", "memset.inline"), _fill),
    **dict.fromkeys(("lifetime.start", "lifetime.end"), _lifetime),
    **dict.fromkeys(mathematics.FUNCTIONS, _mathematical),
    **{f"vector.reduce.{name}": _reduce_floats for name in ("fadd", "fmul", "fmin", "fmax")},
    **variadic.STEPS,
    "returnaddress": _return_address,
    "is.fpclass": _float_class,
    "stacksave": _stacksave,
    "stackrestore": _stackrestore,
    "assume": _assume,
    "is.constant": _is_constant,
    "objectsize": _objectsize,
    "load.relative": _load_relative,
    "swift.async.context.addr": _context_slot,
    "eh.typeid.for": lambda code, call: calling(code, call, selector_of, call.arguments),
}


def step_maker(intrinsic: str) -> StepMaker | None:
    if intrinsic.startswith(_WITHOUT_EFFECT):
        return no_step
    return x86.step if intrinsic.startswith("x86.") else _STEPS.get(intrinsic)
