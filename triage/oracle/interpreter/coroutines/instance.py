"""One started coroutine, whatever its ABI, and the list of them that a run keeps."""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING

from splitter.ir.instructions import Instruction

from ..code import Code, Segment, Site
from ..data import Datum, Registers, known
from ..halts import NotModelled, UndefinedBehaviour, UndefinedKind
from ..memory import Allocation, State
from ..processor import Callee

if TYPE_CHECKING:
    from ..threads import Activation

#: What a frame that is too small can lead to.
FAULTS_OF_SMALL_FRAME = frozenset(UndefinedKind) - {UndefinedKind.DEAD_STACK, UndefinedKind.LOST_TAIL_CALL}


class Happening(StrEnum):
    """In a run's history each comes with the name of a coroutine, and the last two with that of a callee."""

    START = "start"
    RESUME = "resume"
    DESTROY = "destroy"
    DESTROY_AFTER_UNWINDING = "destroy after unwinding"
    THROW = "throw from"
    HAND_OVER = "hand over to"


class Coroutine:
    """`point` is the suspend at which it can be resumed: from the coro.save on, until it is."""

    #: What coro.begin gives.
    handle = 0
    #: The address under which it is found when something resumes it.
    key = 0
    #: The function that resumes it, under the ABIs that have one for each suspend.
    continuation = 0
    #: The object that holds its frame, the frame's addresses, and those of them that are the promise.
    host: Allocation
    frame = range(0)
    promise = range(0)
    #: Whether it has called the destructor of a local whose lifetime had never begun. Only some machines look.
    has_destroyed_unbuilt = False

    def __init__(self, activation: Activation, code: Code) -> None:
        self.processor = code.processor
        self.code = code
        self.name = code.function.ref
        self.locals = activation.locals
        self.stack_only = activation.stack_only
        self.registers = activation.registers
        self.point: Instruction | None = None
        #: The activation that has saved it and has yet to suspend.
        self.saver: Activation | None = None
        self.activations = 1
        #: Whether it has asked for its frame in order to free it.
        self.is_releasing = False
        self.has_ended = False
        self.has_unwound = False

    def begin(self, id_: Instruction, memory: Datum) -> None:
        raise NotImplementedError

    def end(self, end: Instruction, registers: Registers, onwards: Segment) -> Segment | None:
        """A coro.end that does not unwind. `onwards` is the code after it."""
        raise NotImplementedError

    def end_by_unwinding(self) -> None:
        self.has_ended = True

    def occupy(self, start: Datum, size: int) -> None:
        """Takes these bytes for the frame. What they hold from now on is the splitter's business."""
        allocation = self.processor.memory.find(known(start, "puts the frame at"))
        if allocation is None:
            raise UndefinedBehaviour(UndefinedKind.NO_FRAME, f"gives the frame of {self.name} no memory")
        self.host, offset = self.processor.memory.reach(start, size, "writes")
        self.host.undefine(offset, size)
        self.frame = range(start, start + size)
        self.host.guests = (*[guest for guest in self.host.guests if not guest.is_over or guest.promise][-64:], self)

    def doubt_alignment(self, needed: int, available: int) -> None:
        if available % needed:
            sentence = f"the memory for the frame of {self.name} is less aligned than the frame"
            self.processor.doubt(sentence, (UndefinedKind.MISALIGNED, UndefinedKind.OVERRUN), changes_events=False)

    @property
    def strictest_alignment(self) -> int:
        return max((local.align for local in self.locals), default=1)

    @property
    def is_over(self) -> bool:
        return self.point is None and not self.activations

    def suspend(self, point: Instruction) -> None:
        self.point, self.saver = point, None
        self.registers = self.processor.stack[-1].registers[:]
        self.processor.reached.setdefault(point)

    def resume(self, result: Datum, how: Happening = Happening.RESUME) -> Segment:
        """Starts a new activation, in which the suspend gives `result`."""
        processor, point = self.processor, self.point
        assert point is not None
        # One that is resumed between its save and its suspend still has the earlier activation on the stack.
        registers = self.registers[:] if self.saver else self.registers
        caller = processor.stack[-1]
        if caller.coroutine is self and caller.site.call is not None:  # a transfer's site has no call
            processor.doubt(f"{self.name} resumes itself, which a splitter may turn into a branch", faults=())
        self.point = self.saver = None
        self.activations += 1
        activation = processor.push(self.code, registers)
        activation.coroutine, activation.is_ramp, activation.locals = self, False, self.locals
        processor.transfers.resuming(processor.stack, self.name, how is not Happening.RESUME)
        processor.state_of(Coroutines).history.append((how, self.name))
        for local in self.locals if processor.conditions.forgotten else ():
            if local.origin in processor.conditions.forgotten:
                local.undefine(0, local.size)
        for earlier in self.stack_only:
            assert earlier.origin is not None
            local = processor.add_local(earlier.size, earlier.align, earlier.origin, stays_on_stack=True)
            registers[self.code.slots[earlier.origin]] = local.base
        registers[self.code.result(point)] = result
        return self.code.after(point)

    def leave(self, activation: Activation) -> None:
        self.activations -= 1
        if self.saver is activation:
            self.point = self.saver = None
        if self.is_over:
            self.finish()

    def finish(self) -> None:
        for local in self.locals:
            local.become(State.GONE)

    def lose_frame(self) -> None:
        self.is_releasing = True
        for local in self.locals:
            if local.state is State.LIVE:
                local.become(State.ORPHANED)


class Coroutines:
    def __init__(self) -> None:
        self.started: list[Coroutine] = []
        self.by_key: dict[int, Coroutine] = {}
        self.history: list[tuple[Happening, str]] = []
        #: The coroutines that have asked for coro.size.
        self.measured: set[str] = set()
        #: Each coroutine that has asked coro.alloc, with the line of its call.
        self.elidable: dict[tuple[str, int], None] = {}
        self.destroyed_at: set[Instruction] = set()
        #: The handle of the coroutine that does nothing, once it has been asked for.
        self.noop = 0

    def add(self, coroutine: Coroutine, activation: Activation) -> None:
        self.started.append(coroutine)
        self.by_key[coroutine.key] = activation.coroutine = coroutine
        self.history.append((Happening.START, coroutine.name))

    def suspended(self, key: Datum, code: Code, site: Site, point: Instruction | None = None) -> Coroutine:
        """A continuation can resume it only at its own `point`."""
        coroutine = self.by_key.get(known(key, "resumes"))
        if coroutine is None or coroutine.point is None or coroutine.code is not code:
            raise UndefinedBehaviour(
                UndefinedKind.NOT_SUSPENDED, f"resumes or destroys {code.function.ref}, which is not suspended"
            )
        if site.convention is not None and site.convention not in code.expected_conventions:
            sentence = f"{coroutine.name} is resumed with another calling convention than it expects"
            code.processor.doubt(sentence, [UndefinedKind.CONVENTION])
        code.processor.memory.reach(coroutine.frame.start, len(coroutine.frame))
        if point is not None and coroutine.point is not point:
            detail = f"calls a continuation of {coroutine.name} that is out of date"
            raise UndefinedBehaviour(UndefinedKind.NOT_SUSPENDED, detail)
        return coroutine


def add_continuation(code: Code, call: Instruction, enter: Callee) -> int:
    return code.processor.add_entry_point(f"a continuation of {code.function.ref}, line {call.line}{call.ref}", enter)


def running(code: Code) -> Coroutine:
    coroutine = code.processor.stack[-1].coroutine
    if coroutine is None:
        raise NotModelled("a coroutine intrinsic that comes without a coro.begin")
    return coroutine
