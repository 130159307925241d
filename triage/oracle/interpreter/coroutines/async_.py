"""The async ABI. The frame follows the header of the caller's context, and every way out is a tail call."""

from splitter.ir.function import Function
from splitter.ir.instructions import Instruction
from splitter.ir.layout import align_up
from splitter.ir.types import I32
from splitter.ir.values import Value

from ..code import SCRATCH, Code, ExitMaker, Leave, Segment, Site, Step, StepMaker
from ..data import UNDEF, Datum, Registers, known
from ..memory import Memory
from ..operations import count_of
from ..steps import calling, no_step
from .instance import FAULTS_OF_SMALL_FRAME, Coroutine, Coroutines, add_continuation, running


def context_size(memory: Memory, record: int) -> int:
    """What the coroutine's function pointer record tells callers to allocate."""
    return known(memory.load(record + 4, I32), "sizes a context by")


def size_records(function: Function) -> list[str]:
    """The globals whose size fields splitting fills in on behalf of this function."""
    calls = function.intrinsic_calls()
    own = [call.async_function_pointer.ref for call in calls if call.intrinsic == "coro.id.async"]
    return own + [call.destination.ref for call in calls if call.intrinsic == "coro.async.size.replace"]


class AsyncCoroutine(Coroutine):
    def begin(self, id_: Instruction, memory: Datum) -> None:
        header, align, position, record = self.registers[self.code.slots[id_]]
        self.key = known(self.registers[1 + position], "takes for its context")
        self.align = max(align, 1)
        self.handle = self.key + align_up(header, self.align)
        start = self.key + header
        host, _ = self.processor.memory.reach(self.key, header)
        needed = max(context_size(self.processor.memory, record) - header, 0)
        room = needed if host.is_open_ended else host.base + host.size - start
        if room < needed:
            sentence = f"the context of {self.name} is smaller than its function pointer record asks"
            self.processor.doubt(sentence, FAULTS_OF_SMALL_FRAME)
        self.occupy(start, min(room, needed))
        self.doubt_alignment(self.align, self.key)

    def end(self, end: Instruction, registers: Registers, onwards: Segment) -> Segment | None:
        if end.intrinsic == "coro.end" or not end.further_arguments:
            return self.processor.leave(None)
        return _hand_over(self.code, end, end.further_arguments, registers)


def _hand_over(code: Code, call: Instruction, operands: list[Value], registers: Registers) -> Segment | None:
    """Calls the first operand with the others, in place of the running activation."""
    processor = code.processor
    callee, *arguments = code.values(operands)(registers)
    site = processor.stack[-1].site = Site(code, call, SCRATCH, None, None)
    site.first_argument = len(call.arguments) - len(arguments)
    return processor.tail_call(processor.callee_at(callee), site, arguments)


def _resume(code: Code, resume: Instruction) -> Step:
    """Gives the continuation of the suspend that names it."""
    suspends = [call for call in code.function.intrinsic_calls() if call.intrinsic == "coro.suspend.async"]
    suspend = next((call for call in suspends if call.resume_function is resume), None)

    def enter(site: Site, arguments: list[Datum]) -> Segment:
        assert suspend is not None
        context = project(code, suspend, arguments[context_position(code, suspend)])
        coroutine = code.processor.state_of(Coroutines).suspended(context, code, site, suspend)
        return coroutine.resume(tuple(arguments[: count_of(suspend.type)]))

    address = add_continuation(code, resume, enter) if suspend else UNDEF
    return calling(code, resume, lambda: address, [])


def context_position(code: Code, suspend: Instruction) -> int:
    """Which argument of the continuation leads to the context."""
    return int(code.processor.program.constant(suspend.context_index)) & 0xFF


def project(code: Code, suspend: Instruction, argument: Datum) -> Datum:
    return code.processor.run(code.processor.callee_named(suspend.projection.ref), [argument])


def _suspend(code: Code, call: Instruction) -> Leave:
    continuation = code.slot(call.resume_function)

    def leave(registers: Registers) -> Segment | None:
        coroutine = running(code)
        coroutine.suspend(call)
        coroutine.continuation = registers[continuation]
        return _hand_over(code, call, [call.tail_callee, *call.further_arguments], registers)

    return leave


STEPS: dict[str, StepMaker] = {"coro.async.resume": _resume, "coro.async.size.replace": no_step}
EXITS: dict[str, ExitMaker] = {"coro.suspend.async": _suspend}
