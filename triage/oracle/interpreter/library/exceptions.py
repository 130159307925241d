"""The C++ exception runtimes: the Itanium ABI's, with libstdc++'s exception_ptr, and Microsoft's."""

from collections import Counter
from typing import NoReturn

from splitter.ir.types import I32

from ..data import Datum, known, signed
from ..halts import TERMINATES, Exit
from ..memory import State, Storage
from ..processor import Processor
from ..threads import Thrown
from . import rtti
from .model import Model
from .objects import call


class _Uncaught(Counter[int]):
    """How many exceptions each thread has thrown and not yet caught."""


def allocate(processor: Processor, size: Datum) -> int:
    return processor.memory.allocate(Storage.RUNTIME, known(size, "sizes an exception by"), 16).base


def _prepare(processor: Processor, address: Datum, descriptor: Datum, destructor: Datum) -> int:
    types = {known(descriptor, "throws"): 0}
    processor.exceptions[address] = Thrown(known(address, "throws"), types, known(destructor, "throws"))
    return int(address)


def _launch(processor: Processor, thrown: Thrown) -> NoReturn:
    if len(thrown.types) == 1:  # only an object that has been built shows where its virtual bases are
        thrown.types |= rtti.catching_types(processor, _type_of(thrown), thrown.address)
    processor.state_of(_Uncaught)[processor.thread.number] += 1
    thrown.references += 1
    raise thrown.with_traceback(None)


def throw(processor: Processor, address: Datum, descriptor: Datum, destructor: Datum) -> NoReturn:
    _launch(processor, processor.exceptions[_prepare(processor, address, descriptor, destructor)])


def _rethrow(processor: Processor) -> NoReturn:
    if not processor.thread.caught:
        raise Exit(TERMINATES)
    _launch(processor, processor.thread.caught[-1])


def _adjusted(processor: Processor, address: Datum) -> Datum:
    """What a handler gets: the base that it names, or the thrown pointer itself."""
    thrown = processor.exception_at(address)
    names = [processor.program.space.symbol_at(descriptor) or "" for descriptor in thrown.types]
    if any(name.startswith("@_ZTIP") for name in names):
        pointer = processor.memory.load(thrown.address)
        return pointer + thrown.adjustment if thrown.adjustment and pointer else pointer
    return thrown.address + thrown.adjustment


def _begin_catch(processor: Processor, address: Datum) -> Datum:
    processor.thread.caught.append(processor.exception_at(address))
    uncaught = processor.state_of(_Uncaught)
    uncaught[processor.thread.number] = max(uncaught[processor.thread.number] - 1, 0)
    return _adjusted(processor, address)


def swallow(processor: Processor, thrown: Thrown) -> None:
    """As a library's `catch (...) {}` does."""
    _begin_catch(processor, thrown.address)
    _end_catch(processor)


def _type_of(thrown: Thrown | None) -> int:
    return next(iter(thrown.types), 0) if thrown else 0


def _end_catch(processor: Processor) -> None:
    if processor.thread.caught:
        _release(processor, processor.thread.caught.pop())


def _release(processor: Processor, thrown: Thrown) -> None:
    thrown.references -= 1
    if thrown.references == 0:
        if thrown.destructor:
            call(processor, thrown.destructor, thrown.address)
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


def drop_reference(processor: Processor, pointer: Datum) -> None:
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
    copy = allocate(processor, size)
    memory.copy(copy, address, size)
    raise Thrown(copy, {image + field(record, 1): field(record, 2) for record in catchable}, size=size)


_EXCEPTION_PTR = "_ZNSt15__exception_ptr13exception_ptr"

MODELS: dict[str, Model] = {
    "__cxa_allocate_exception": allocate,
    "__cxa_free_exception": _free,
    "__cxa_init_primary_exception": _prepare,
    "__cxa_throw": throw,
    "__cxa_rethrow": _rethrow,
    "__cxa_get_exception_ptr": _adjusted,
    "__cxa_begin_catch": _begin_catch,
    "__cxa_end_catch": _end_catch,
    "_ZSt17current_exceptionv": _current_exception,
    "_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE": (
        lambda processor, pointer: _launch(processor, processor.exception_at(processor.memory.load(pointer)))
    ),
    f"{_EXCEPTION_PTR}C1EPv": _point_at,
    f"{_EXCEPTION_PTR}9_M_addrefEv": _add_reference,
    f"{_EXCEPTION_PTR}10_M_releaseEv": drop_reference,
    "_ZNKSt15__exception_ptr13exception_ptr20__cxa_exception_typeEv": lambda processor, pointer: _type_of(
        _held_by(processor, pointer)
    ),
    "__cxa_current_exception_type": lambda processor: _type_of(next(reversed(processor.thread.caught), None)),
    "_ZSt19uncaught_exceptionsv": lambda processor: processor.state_of(_Uncaught)[processor.thread.number],
    "_ZSt18uncaught_exceptionv": lambda processor: int(processor.state_of(_Uncaught)[processor.thread.number] > 0),
    "_CxxThrowException": _throw_microsoft,
}
