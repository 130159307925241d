"""What callers do with a switch coroutine's handle. It works alike on split and unsplit coroutines."""

from collections.abc import Callable

from splitter.ir.instructions import Instruction
from splitter.ir.layout import align_up

from ..code import Code, ExitMaker, Leave, Segment, Step, StepMaker
from ..control import site_of
from ..data import POISON, Datum, Registers, known, ones
from ..integers import comparison
from ..memory import Memory, Storage
from ..processor import Processor
from ..steps import calling
from .instance import Coroutines

RESUME, DESTROY = 0, 1


def function_in(memory: Memory, handle: Datum, index: int) -> Datum:
    return memory.load(known(handle, "resumes") + index * memory.pointer_size)


def is_done(memory: Memory, handle: Datum) -> Datum:
    return comparison("eq", 64).apply(function_in(memory, handle, RESUME), 0)


def _calling(index: int) -> ExitMaker:
    def compile_call(code: Code, call: Instruction) -> Leave:
        processor, site, slot = code.processor, site_of(code, call), code.slot(call.handle)
        is_tail = "musttail" in call.form.flags

        def leave(registers: Registers) -> Segment | None:
            activation, handle = processor.stack[-1], registers[slot]
            activation.site = site
            target = processor.callee_at(function_in(processor.memory, handle, index))
            return processor.tail_call(target, site, [handle]) if is_tail else target(site, [handle])

        return leave

    return compile_call


def _promise(code: Code, call: Instruction) -> Step:
    memory = code.processor.memory

    def convert(address: Datum, align: int, from_promise: int) -> Datum:
        if type(address) is not int:
            return POISON
        distance = align_up(2 * memory.pointer_size, max(align, 1))
        return (address - distance if from_promise else address + distance) & ones(8 * memory.pointer_size)

    return calling(code, call, convert, call.arguments)


def _noop_handle(processor: Processor) -> int:
    coroutines, size = processor.state_of(Coroutines), processor.memory.pointer_size
    if not coroutines.noop:
        function = processor.add_entry_point("the function that does nothing", lambda *ignored: processor.deliver(None))
        coroutines.noop = processor.memory.allocate(Storage.RUNTIME, 2 * size, size).base
        for index in (RESUME, DESTROY):
            processor.memory.store(coroutines.noop + index * size, function)
    return coroutines.noop


def _reading(read: Callable[..., Datum]) -> StepMaker:
    return lambda code, call: calling(code, call, lambda *given: read(code.processor.memory, *given), call.arguments)


STEPS: dict[str, StepMaker] = {
    "coro.done": _reading(is_done),
    "coro.subfn.addr": _reading(function_in),
    "coro.promise": _promise,
    "coro.noop": lambda code, call: calling(code, call, lambda: _noop_handle(code.processor), []),
}
EXITS: dict[str, ExitMaker] = {
    "coro.resume": _calling(RESUME),
    "coro.destroy": _calling(DESTROY),
}
