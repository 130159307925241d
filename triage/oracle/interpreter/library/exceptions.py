"""The C++ exception runtimes: the Itanium ABI's, with libstdc++'s exception_ptr, and Microsoft's."""

from typing import NoReturn

from splitter.ir.types import I32
from splitter.ir.values import Aggregate

from ..data import Datum, known, signed
from ..halts import Exit
from ..memory import State, Storage
from ..processor import Processor
from ..threads import Thrown
from .model import Model

#: The base of each standard exception, whose type descriptor is in no module.
_STANDARD_BASES = {
    f"@_ZTISt{len(derived)}{derived}": f"@_ZTISt{len(base)}{base}"
    for base, all_derived in {
        "exception": ("logic_error", "runtime_error", "bad_alloc", "bad_cast", "bad_typeid", "bad_function_call"),
        "logic_error": ("invalid_argument", "domain_error", "length_error", "out_of_range", "future_error"),
        "runtime_error": ("range_error", "overflow_error", "underflow_error", "system_error"),
        "bad_alloc": ("bad_array_new_length",),
    }.items()
    for derived in all_derived
}


def _catching_types(processor: Processor, descriptor: int, offset: int = 0) -> dict[int, int]:
    program = processor.program
    name = program.space.symbol_at(descriptor) or ""
    variable = program.variable(name) if name.startswith("@") else None
    bases: list[tuple[int, int]] = []
    if name in _STANDARD_BASES:
        bases = [(program.address_of(_STANDARD_BASES[name]), 0)]
    elif variable is not None and isinstance(variable.initializer, Aggregate):
        kind, fields = variable.initializer.members[0].ref, program.constant(variable.initializer)
        if "__si_class_type_info" in kind:
            bases = [(fields[2], 0)]
        elif "__vmi_class_type_info" in kind:
            listed = zip(fields[4::2], fields[5::2], strict=True)
            bases = [(base, flags >> 8) for base, flags in listed if flags & 3 == 2]  # public and not virtual
    types = {descriptor: offset}
    for base, distance in bases:
        types = _catching_types(processor, base, offset + distance) | types
    return types


def _allocate(processor: Processor, size: Datum) -> int:
    return processor.memory.allocate(Storage.RUNTIME, known(size, "sizes an exception by"), 16).base


def _prepare(processor: Processor, address: Datum, descriptor: Datum, destructor: Datum) -> int:
    types = _catching_types(processor, known(descriptor, "throws"))
    processor.exceptions[address] = Thrown(known(address, "throws"), types, known(destructor, "throws"))
    return int(address)


def _launch(thrown: Thrown) -> NoReturn:
    thrown.references += 1
    raise thrown.with_traceback(None)


def _throw(processor: Processor, address: Datum, descriptor: Datum, destructor: Datum) -> NoReturn:
    _launch(processor.exceptions[_prepare(processor, address, descriptor, destructor)])


def _rethrow(processor: Processor) -> NoReturn:
    if not processor.thread.caught:
        raise Exit("calls std::terminate")
    _launch(processor.thread.caught[-1])


def _adjusted(processor: Processor, address: Datum) -> Datum:
    """What a handler gets: the base that it names, or the thrown pointer itself."""
    thrown = processor.exception_at(address)
    names = [processor.program.space.symbol_at(descriptor) or "" for descriptor in thrown.types]
    if any(name.startswith("@_ZTIP") for name in names):
        return processor.memory.load(thrown.address)
    return thrown.address + thrown.adjustment


def _begin_catch(processor: Processor, address: Datum) -> Datum:
    processor.thread.caught.append(processor.exception_at(address))
    return _adjusted(processor, address)


def _end_catch(processor: Processor) -> None:
    if processor.thread.caught:
        _release(processor, processor.thread.caught.pop())


def _release(processor: Processor, thrown: Thrown) -> None:
    thrown.references -= 1
    if thrown.references == 0:
        if thrown.destructor:
            processor.run(processor.callee_at(thrown.destructor), [thrown.address])
        _free(processor, thrown.address)


def _free(processor: Processor, address: Datum) -> None:
    processor.memory.reach(address, 0)[0].become(State.GONE)


def _held_by(processor: Processor, pointer: Datum) -> Thrown | None:
    address = processor.memory.load(pointer)
    return processor.exception_at(address) if address else None


def _point_at(processor: Processor, pointer: Datum, address: Datum) -> None:
    processor.memory.store(pointer, address)
    _add_reference(processor, pointer)


def _add_reference(processor: Processor, pointer: Datum) -> None:
    if thrown := _held_by(processor, pointer):
        thrown.references += 1


def _drop_reference(processor: Processor, pointer: Datum) -> None:
    if thrown := _held_by(processor, pointer):
        _release(processor, thrown)
        processor.memory.store(pointer, 0)


def _current_exception(processor: Processor, result: Datum) -> None:
    _point_at(processor, result, processor.thread.caught[-1].address if processor.thread.caught else 0)


def _throw_microsoft(processor: Processor, address: Datum, information: Datum) -> NoReturn:
    """The thrown object lies on the thrower's stack, which the real runtime keeps until the handler is done."""
    if not information:
        _rethrow(processor)
    memory, program = processor.memory, processor.program
    image = program.address_of("@__ImageBase") if memory.pointer_size == 8 else 0

    def field(record: int, index: int) -> int:
        return signed(known(memory.load(record + 4 * index, I32), "throws"), 32)

    listed = image + field(information, 3)
    catchable = [image + field(listed, 1 + index) for index in range(field(listed, 0))]
    size = field(catchable[0], 5)
    copy = _allocate(processor, size)
    memory.copy(copy, address, size)
    raise Thrown(copy, {image + field(record, 1): field(record, 2) for record in catchable}, size=size)


_EXCEPTION_PTR = "_ZNSt15__exception_ptr13exception_ptr"

MODELS: dict[str, Model] = {
    "__cxa_allocate_exception": _allocate,
    "__cxa_free_exception": _free,
    "__cxa_init_primary_exception": _prepare,
    "__cxa_throw": _throw,
    "__cxa_rethrow": _rethrow,
    "__cxa_get_exception_ptr": _adjusted,
    "__cxa_begin_catch": _begin_catch,
    "__cxa_end_catch": _end_catch,
    "_ZSt17current_exceptionv": _current_exception,
    "_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE": (
        lambda processor, pointer: _launch(processor.exception_at(processor.memory.load(pointer)))
    ),
    f"{_EXCEPTION_PTR}C1EPv": _point_at,
    f"{_EXCEPTION_PTR}9_M_addrefEv": _add_reference,
    f"{_EXCEPTION_PTR}10_M_releaseEv": _drop_reference,
    "_CxxThrowException": _throw_microsoft,
}
