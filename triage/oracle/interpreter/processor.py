"""The processor: the loop that runs segments, and calls, returns and unwinding on the running thread's stack.

Instructions, intrinsics and library models are written against it. It knows none of them, and holds none of their
state: see `state_of`.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias, TypeVar

from splitter.ir.errors import IRError
from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.reading.attributes import attribute_argument
from splitter.ir.types import Type
from splitter.ir.values import Value

from .addresses import PAGE_BITS, Placement
from .code import SCRATCH, Code, Segment, Site
from .data import POISON, Datum, Registers, known
from .freedoms import PEDANTIC, Freedoms, Leeway
from .fusing import HOT, Fused, fuse
from .halts import Doubt, Halt, NotModelled, OutOfSteps, UndefinedBehaviour, UndefinedKind
from .memory import GONE, STACK, Allocation, Memory
from .program import Program
from .scheduling import EAGER, Scheduler
from .threads import Activation, Thread, Thrown
from .transfers import Transfers

Part = TypeVar("Part")
Callee: TypeAlias = Callable[[Site, list[Datum]], Segment | None]

#: What unverified IR can raise from closures that trust its types.
_ILL_FORMED = (TypeError, ValueError, LookupError, AttributeError, OverflowError, RecursionError)
_FAILURES = (Halt, IRError, *_ILL_FORMED)
_BYTES_PER_STEP = 256
_NOTHING: list[Any] = []
_STEPS_BETWEEN_REPORTS = 1_000_000
_MOST_FRAMES_SEARCHED = 32


class World(Protocol):
    """All that lies outside the module."""

    def call(self, callee: str, declaration: Function | None, site: Site, arguments: list[Datum]) -> Datum: ...
    def output(self, stream: str, text: bytes) -> None: ...
    def allocating(self, site: Site) -> None: ...
    def make_object(self, address: int) -> None: ...
    def adopt(self, external: Allocation) -> None: ...
    def fill_blanks(self, allocation: Allocation, offset: int, size: int, type_: Type | None) -> None: ...
    def note_orphan_use(self, size: int) -> None: ...


@dataclass(frozen=True)
class FrameFacts:
    """What the output makes of a coroutine's frame. Zero where that is not known."""

    size: int = 0
    align: int = 0
    #: Whether `size` is the very constant that replaced coro.size.
    is_certain: bool = False
    is_elided: bool = False


@dataclass(frozen=True)
class Conditions:
    """What the IR leaves open about a run."""

    steps: int
    #: How often it may be given that many steps again.
    extensions: int = 0
    placement: Placement = Placement.INPUT
    #: The byte that fresh memory holds; None for undefined.
    junk: int | None = None
    frames: Callable[[Function], FrameFacts] = lambda function: FrameFacts()
    #: The coroutines, each with the line of its call, for which coro.alloc gives the less likely answer.
    other_elision: frozenset[tuple[str, int]] = frozenset()
    #: Locals that lose their contents at each suspend, to learn whether a behaviour depends on them.
    forgotten: frozenset[Value] = frozenset()
    #: Initializers that stand in for those of the module.
    initializers: dict[str, bytearray] = field(default_factory=dict)
    #: The freedom of which this run makes another use than the usual one.
    leeway: Leeway | None = None
    #: How the program's threads take turns.
    schedule: int = EAGER
    #: Gives all threads the first one's id and thread-locals, to learn whether a behaviour depends on them.
    confuses_threads: bool = False
    #: What the input did, if this is the output's run.
    input_transfers: Transfers | None = None


def wrong_convention(callee: Function, used: str) -> UndefinedBehaviour:
    stated = callee.header.convention or "ccc"
    return UndefinedBehaviour(
        UndefinedKind.CONVENTION, f"calls {callee.ref}, whose calling convention is {stated}, with {used or 'ccc'}"
    )


class Processor:
    """Compiled code is kept from run to run. A strict processor also holds the module to promises that only matter
    to an optimiser: lifetime markers, nounwind and `dead_on_return`."""

    def __init__(self, program: Program, is_strict: bool) -> None:
        self.program = program
        self.layout = program.layout
        self.is_strict = is_strict
        self.memory = Memory(program.layout, program.space)
        #: The blocks and suspend points of unsplit coroutines that this run has reached, in order.
        self.reached: dict[Block | Instruction, None] = {}
        #: The interpreter's own functions, by their addresses.
        self.entry_points: dict[int, Callee] = {}
        #: Is told now and then how many steps a long run has taken.
        self.on_progress: Callable[[int], None] = lambda steps: None
        #: By name, the compiled functions whose calls need nothing but registers and an activation.
        self.plain_functions: dict[str, Code] = {}
        #: What has been worked out for compiled code.
        self.notes: dict[object, Any] = {}
        self._owners: dict[Block, str] = {}
        self._escape = Segment(lambda registers: None)
        self._no_site = Site(None, None, SCRATCH, None, None)

    def reset(self, world: World, conditions: Conditions) -> None:
        self.world = world
        self.conditions = conditions
        self.memory.reset(conditions.placement, conditions.junk)
        self.memory.fill_blanks = world.fill_blanks
        self.memory.on_orphan_use = world.note_orphan_use
        self.reached.clear()
        #: Until the budget is looked at again.
        self.steps_left = self._granted = min(conditions.steps, _STEPS_BETWEEN_REPORTS)
        self._budget = conditions.steps
        self._extensions = self._reached_before = 0
        self.last_instruction: Instruction | None = None
        #: The load on whose behalf the world is filling blanks, if it is one.
        self.loading: Instruction | None = None
        self.is_pedantic = conditions.leeway == PEDANTIC
        #: Whether a false promise has made a value poison.
        self.has_broken_promise = False
        self.freedoms = Freedoms(conditions.leeway)
        self.transfers = Transfers(conditions.input_transfers)
        #: Reasons why another behaviour would be just as right, or not the splitter's fault, in order.
        self.doubts: dict[Doubt, None] = {}
        #: Those that have been made or thrown, by their addresses.
        self.exceptions: dict[int, Thrown] = {}
        self._states: dict[Callable[[], Any], Any] = {}
        self.threads: dict[int, Thread] = {}
        self.switch_to(0)
        self.scheduler = Scheduler(self, conditions.schedule)

    def state_of(self, kind: Callable[[], Part]) -> Part:
        """What a model remembers during one run. It is made when it is first asked for."""
        state: Part | None = self._states.get(kind)
        if state is None:
            state = self._states[kind] = kind()
        return state

    def doubt(
        self, sentence: str, faults: Iterable[UndefinedKind] = UndefinedKind, changes_events: bool = True
    ) -> None:
        self.doubts.setdefault(Doubt(sentence, frozenset(faults), changes_events))

    def callee_named(self, ref: str) -> Callee:
        raise NotImplementedError

    def callee_at(self, address: Datum) -> Callee:
        raise NotImplementedError

    def add_entry_point(self, name: str, callee: Callee) -> int:
        """Gives a function of the interpreter's own an address."""
        address = self.program.address_of(name)
        self.entry_points[address] = callee
        return address

    def may_inline(self, caller: Code, ref: str) -> bool:
        """Whether fused code may enter the function without going through its callee."""
        return True

    # Running

    def switch_to(self, number: int) -> None:
        """Makes a thread the running one. Between the program's own threads, only the scheduler does so."""
        if number not in self.threads:
            self.threads[number] = Thread(number)
        self.thread = self.threads[number]
        self.stack = self.thread.stack

    @property
    def fuses(self) -> bool:
        """Whether hot segments are fused. A machine that has to see every step says no."""
        return not self.is_pedantic

    @property
    def identity(self) -> int:
        """The number of the thread whose id and thread-local variables the running code sees."""
        return 0 if self.conditions.confuses_threads else self.thread.number

    def run(self, callee: Callee, arguments: list[Datum], thread: int | None = None) -> Datum:
        """Makes a call from outside, on the running thread or another, and returns its result. A model or the world
        may do so in the middle of a call. Raises Thrown if it unwinds, or a Halt, which leaves all as it stands."""
        earlier = self.thread.number
        self.switch_to(earlier if thread is None else thread)
        site = Site(None, None, SCRATCH, None, self._escape)
        caller = Activation(None, [None], site)
        caller.resumed = self.stack[-1].resumed if self.stack else frozenset()
        self.stack.append(caller)
        last = self._run_from(Segment(lambda registers: callee(site, arguments)))
        self.stack.pop()
        self.last_instruction, thrown = last.sources[-1], self.thread.in_flight
        self.switch_to(earlier)
        if last is self._escape:
            raise thrown
        return caller.registers[SCRATCH]

    def _run_from(self, segment: Segment) -> Segment:
        """Returns the last one."""
        step = fused = None
        stack, fuses = self.stack, self.fuses
        try:
            while True:
                if self.steps_left < 0:
                    self._ask_for_steps()
                if fuses and (fused := segment.fused):
                    segment = fused.run(stack[-1].registers)
                    fused = None
                    continue
                self.steps_left -= segment.cost
                activation = stack[-1]
                segment.heat += fuses
                if segment.heat >= HOT and fuses and activation.code:
                    segment.fused = fuse(self, activation.code, segment)
                registers = activation.registers
                for step in segment.steps:
                    step(registers)
                step = None
                following = segment.leave(registers)
                if following is None:
                    return segment
                segment = following
        except _FAILURES as error:
            if fused:
                raise self._located(error, self._step_out_of(fused, error)) from error.__cause__
            raise self._located(error, segment.sources[segment.steps.index(step) if step else -1]) from error.__cause__

    def _step_out_of(self, fused: Fused, error: Exception) -> Instruction | None:
        """Puts on the stack the calls that it was in when it raised, and returns its instruction."""
        inside = error.__traceback__.tb_next if error.__traceback__ else None
        owner = fused.owners[inside.tb_lineno] if inside else None
        for site, code in owner.calls if owner else ():
            self.stack[-1].site = site
            self.push(code, code.template[:])
        return owner.instruction if owner else None

    def _ask_for_steps(self) -> None:
        """A run gets its steps again for as long as it keeps reaching new parts of its coroutines."""
        if self._granted < self._budget:
            self.on_progress(self._granted)
        elif len(self.reached) == self._reached_before or self._extensions == self.conditions.extensions:
            raise OutOfSteps
        else:
            self._reached_before = len(self.reached)
            self._extensions += 1
            self._budget += self.conditions.steps
        more = min(self._budget - self._granted, _STEPS_BETWEEN_REPORTS)
        self._granted += more
        self.steps_left += more

    @property
    def steps_taken(self) -> int:
        return self._granted - self.steps_left

    def stop_within(self, steps: int) -> None:
        taken = self.steps_taken
        self._budget = min(self._budget, taken + steps)
        self._granted = min(self._granted, self._budget)
        self.steps_left = self._granted - taken

    def _located(self, error: Exception, instruction: Instruction | None) -> Halt:
        if isinstance(error, Halt):
            halt = error
        elif isinstance(error, IRError):
            halt = NotModelled(f"IR that cannot be read ({error})")
        else:
            halt = NotModelled(f"IR that is ill-typed or nested too deeply ({type(error).__name__}: {error})")
        if not halt.line and instruction is not None:
            halt.function, halt.line = self.function_of(instruction), instruction.line
        return halt

    def function_of(self, instruction: Instruction) -> str:
        """The function whose text has the instruction. Empty if its body was borrowed from the other module."""
        return self._owners.get(instruction.block, "")

    def position(self, coroutines: Container[str] | None = None) -> tuple[str, int]:
        """The function and line of the innermost call in this module's own text, or in parts of these coroutines."""
        for activation in self.stack[:-_MOST_FRAMES_SEARCHED:-1]:
            code, call = activation.code, activation.site.call
            is_wanted = code and (coroutines is None or code.clone or code.function.ref in coroutines)
            if code and call and is_wanted and code.function.module is self.program.module:
                return code.function.ref, call.line
        return "", 0

    def spend(self, steps: int) -> None:
        """For a model's own loops, which might never end."""
        self.steps_left -= steps
        if self.steps_left < 0:
            self._ask_for_steps()

    def charge(self, size: int) -> None:
        """Counts work on many bytes against the budget."""
        self.steps_left -= size // _BYTES_PER_STEP

    # Calls and returns

    def enter(self, code: Code, site: Site, arguments: list[Datum]) -> Segment:
        registers, count = code.template[:], code.parameter_count
        if len(arguments) != count:
            arguments = [*arguments, *[POISON] * count][:count]
        registers[1 : count + 1] = arguments
        self.push(code, registers)
        if code.clone:
            if site.convention is None and code.function.header.convention not in code.expected_conventions:
                raise wrong_convention(code.function, "the one that its callers use")
            self.note_frame(arguments[0] if arguments else 0)
            self.transfers.entering_clone(self.stack, site, *code.clone)
        for slot, argument, copied in code.byval:
            align = int(attribute_argument(argument.attributes, "align") or self.layout.alignment(copied))
            local = self.add_local(self.layout.size(copied), align, argument)
            self.memory.copy(local.base, registers[slot], local.size)
            local.as_passed = bytes(local.data)
            registers[slot] = local.base
        return code.entry

    def push(self, code: Code, registers: Registers) -> Activation:
        activation = Activation(code, registers, self._no_site)
        if resumed := self.stack[-1].resumed:
            activation.resumed = resumed
        self.stack.append(activation)
        return activation

    def run_leaf(self, code: Code, registers: Registers) -> Datum:
        """A whole call of a function that has a `leaf_result`. It gets an activation only if it goes wrong."""
        entry = code.entry
        entry.heat += 1
        self.steps_left -= entry.cost
        try:
            for step in entry.steps:
                step(registers)
        except _FAILURES as error:
            self.push(code, registers)
            raise self._located(error, entry.sources[entry.steps.index(step)]) from error.__cause__
        return registers[code.leaf_result or SCRATCH]

    def add_local(self, size: int, align: int, origin: Value, stays_on_stack: bool = False) -> Allocation:
        local = self.memory.allocate(STACK, size, align, origin)
        local.activation = activation = self.stack[-1]
        if stays_on_stack:
            activation.stack_only += (local,)
        else:
            activation.locals.append(local)
        return local

    def pop(self) -> None:
        activation = self.stack.pop()
        for local in activation.stack_only + activation.popped:
            local.become(GONE)
        if activation.coroutine is not None:
            activation.coroutine.leave(activation)
        elif activation.locals:
            for local in activation.locals:
                local.become(GONE)
            # A dead local is remembered, and keeps its activation. Most of a long run's memory would be this.
            activation.registers = activation.locals = _NOTHING

    def leave(self, result: Datum) -> Segment | None:
        for allocation, offset, size in self.stack[-1].dead_on_return:
            allocation.discard(offset, size)
        self.pop()
        return self.deliver(result)

    def deliver(self, result: Datum) -> Segment | None:
        """Completes the innermost call."""
        caller = self.stack[-1]
        caller.registers[caller.site.result] = result
        return caller.site.normal

    def tail_call(self, callee: Callee, site: Site, arguments: list[Datum]) -> Segment | None:
        self.pop()
        return callee(site, arguments)

    def note_frame(self, address: Datum) -> None:
        if type(address) is int and (allocation := self.memory.pages.get(address >> PAGE_BITS)):
            allocation.is_frame = True

    # Unwinding

    def unwind(self, thrown: Thrown) -> Segment | None:
        """Makes the innermost call throw."""
        self.exceptions[thrown.address] = self.thread.in_flight = thrown
        while (site := self.stack[-1].site).unwind is None:
            if self.is_strict and "nounwind" in site.attributes:
                raise UndefinedBehaviour(UndefinedKind.NOUNWIND, "throws through a call that is nounwind")
            self._pop_unwinding()
        return site.unwind

    def unwind_to_caller(self, thrown: Thrown) -> Segment | None:
        self._pop_unwinding()
        return self.unwind(thrown)

    def _pop_unwinding(self) -> None:
        code = self.stack[-1].code
        if self.is_strict and code and code.is_nounwind:
            raise UndefinedBehaviour(UndefinedKind.NOUNWIND, f"throws out of {code.function.ref}, which is nounwind")
        for allocation, offset, size in self.stack[-1].dead_on_unwind:
            allocation.discard(offset, size)
        self.pop()

    def exception_at(self, address: Datum) -> Thrown:
        if known(address, "takes for an exception") not in self.exceptions:
            raise UndefinedBehaviour(UndefinedKind.WILD, "takes something for an exception that is none")
        return self.exceptions[address]
