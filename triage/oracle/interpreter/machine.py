"""The machine: a call stack of its own, the loop that runs segments, and what a name or an address calls."""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol, TypeAlias

from splitter.ir.errors import IRError
from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.names import bare
from splitter.ir.reading.attributes import attribute_argument
from splitter.ir.types import Type
from splitter.ir.values import Value

from . import library
from .addresses import PAGE_BITS, Placement
from .code import SCRATCH, Code, Segment, Site
from .compiling import compile_segment
from .coroutines.instance import Coroutine, Coroutines, FrameFacts
from .data import POISON, Datum, Registers, known
from .halts import Fault, Halt, Kind, NotModelled, OutOfSteps
from .memory import Allocation, Memory, State, Storage
from .program import Program
from .transfers import Transfers
from .unwinding import Thrown

Callee: TypeAlias = Callable[[Site, list[Datum]], Segment | None]

#: What unverified IR can raise from closures that trust its types.
_ILL_FORMED = (TypeError, ValueError, LookupError, AttributeError, OverflowError, RecursionError)
_BYTES_PER_STEP = 256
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
    #: What the input did, if this is the output's run.
    input_transfers: Transfers | None = None


class Activation:
    """One call. `locals` end with it, unless it is a coroutine's: then only `stack_only` do."""

    coroutine: Coroutine | None = None
    is_ramp = True
    is_elided = False
    has_saved = False
    stack_only: tuple[Allocation, ...] = ()
    #: The coroutines that have a resumed part on the stack, up to and including this call.
    resumed: frozenset[str] = frozenset()

    def __init__(self, code: Code | None, registers: Registers, site: Site) -> None:
        self.code = code
        self.registers = registers
        self.locals: list[Allocation] = []
        #: The call that it is making, or made last.
        self.site = site


class Machine:
    """Compiled code is kept from run to run. A strict machine also holds the module to promises that only matter
    to an optimiser: lifetime markers, nounwind and `!range`."""

    compile = staticmethod(compile_segment)
    #: Whether calls are held to `noundef` and `nonnull`. It has to be set before any code is compiled.
    checks_arguments = False

    def __init__(self, program: Program, is_strict: bool, replaced: dict[str, str] | None = None) -> None:
        self.program = program
        self.layout = program.layout
        self.is_strict = is_strict
        self.memory = Memory(program.layout, program.space)
        self.memory.on_miss = self._make_static
        self.stack: list[Activation] = []
        #: The blocks and suspend points of unsplit coroutines that this run has reached, in order.
        self.reached: dict[Block | Instruction, None] = {}
        #: What the compiled code holds that an optimiser may give another result.
        self.latitude: set[str] = set()
        #: The interpreter's own functions, by their addresses.
        self.entry_points: dict[int, Callee] = {}
        self._replaced = replaced or {}
        self._owners: dict[Block, str] = {}
        self._callees: dict[str, Callee] = {}
        self._callees_by_address: dict[int, Callee] = {}
        self._escape = Segment(lambda registers: None)
        self._no_site = Site(None, None, SCRATCH, None, None)

    def reset(self, world: World, conditions: Conditions) -> None:
        self.world = world
        self.conditions = conditions
        self.memory.reset(conditions.placement, conditions.junk)
        self.memory.fill_blanks = world.fill_blanks
        self.memory.on_orphan_use = world.note_orphan_use
        self.stack.clear()
        self.reached.clear()
        self.steps_left = conditions.steps
        self._extensions = self._reached_before = 0
        self.last_instruction: Instruction | None = None
        self.coroutines: Coroutines = Coroutines(self)
        self.transfers = Transfers(conditions.input_transfers)
        #: Reasons why another behaviour would be just as right, or not the splitter's fault.
        self.doubts: set[str] = set()
        self.globals: dict[str, Allocation] = {}
        self.heap: dict[Allocation, None] = {}
        self.exceptions: dict[int, Thrown] = {}
        self.in_flight = Thrown(0)
        self.caught: list[Thrown] = []
        self.catch_objects: set[Allocation] = set()
        self.saved_stacks: list[tuple[Activation, int]] = []
        self.at_exit: list[tuple[int, list[Datum]]] = []

    # Running

    def run(self, callee: Callee, arguments: list[Datum]) -> Datum:
        """Makes a call from outside and returns its result. Raises Thrown if it unwinds, or a Halt."""
        stack = self.stack
        site = Site(None, None, SCRATCH, None, self._escape)
        caller = Activation(None, [None], site)
        caller.resumed = stack[-1].resumed if stack else frozenset()
        stack.append(caller)
        segment = last = Segment(lambda registers: callee(site, arguments))
        step = None
        try:
            while True:
                self.steps_left -= segment.cost
                if self.steps_left < 0:
                    self._ask_for_steps()
                registers = stack[-1].registers
                for step in segment.steps:
                    step(registers)
                step, last = None, segment
                following = segment.leave(registers)
                if following is None:
                    break
                segment = following
        except (Halt, IRError, *_ILL_FORMED) as error:
            raise self._located(error, segment.sources[segment.steps.index(step) if step else -1]) from error.__cause__
        stack.pop()
        self.last_instruction = last.sources[-1]
        if last is self._escape:
            raise self.in_flight
        return caller.registers[SCRATCH]

    def _ask_for_steps(self) -> None:
        """A run gets its steps again for as long as it keeps reaching new parts of its coroutines."""
        if len(self.reached) == self._reached_before or self._extensions == self.conditions.extensions:
            raise OutOfSteps
        self._reached_before = len(self.reached)
        self._extensions += 1
        self.steps_left += self.conditions.steps

    @property
    def steps_taken(self) -> int:
        return (1 + self._extensions) * self.conditions.steps - self.steps_left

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
            is_wanted = code and (coroutines is None or code.piece or code.function.ref in coroutines)
            if code and call and is_wanted and code.function.module is self.program.module:
                return code.function.ref, call.line
        return "", 0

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
        if code.piece:
            self.note_frame(arguments[0] if arguments else 0)
            self.transfers.entering_piece(self.stack, site, *code.piece)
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

    def add_local(self, size: int, align: int, origin: Value, stays_on_stack: bool = False) -> Allocation:
        local = self.memory.allocate(Storage.STACK, size, align, origin)
        local.activation = activation = self.stack[-1]
        if stays_on_stack:
            activation.stack_only += (local,)
        else:
            activation.locals.append(local)
        return local

    def pop(self) -> None:
        activation = self.stack.pop()
        for local in activation.stack_only:
            local.become(State.GONE)
        if activation.coroutine is not None:
            activation.coroutine.leave(activation)
        else:
            for local in activation.locals:
                local.become(State.GONE)

    def leave(self, result: Datum) -> Segment | None:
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
        self.exceptions[thrown.address] = self.in_flight = thrown
        while (site := self.stack[-1].site).unwind is None:
            if self.is_strict and "nounwind" in site.attributes:
                raise Fault(Kind.NOUNWIND, "throws through a call that is nounwind")
            self._pop_unwinding()
        return site.unwind

    def unwind_to_caller(self, thrown: Thrown) -> Segment | None:
        self._pop_unwinding()
        return self.unwind(thrown)

    def _pop_unwinding(self) -> None:
        code = self.stack[-1].code
        if self.is_strict and code and code.is_nounwind:
            raise Fault(Kind.NOUNWIND, f"throws out of {code.function.ref}, which is nounwind")
        self.pop()

    def exception_at(self, address: Datum) -> Thrown:
        if known(address, "takes for an exception") not in self.exceptions:
            raise Fault(Kind.WILD, "takes something for an exception that is none")
        return self.exceptions[address]

    # Symbols

    def callee_named(self, ref: str) -> Callee:
        if ref not in self._callees:
            self._callees[ref] = self._resolve(ref)
        return self._callees[ref]

    def _resolve(self, ref: str) -> Callee:
        if ref[0] != "@":
            return partial(self._call_unknown, ref, None)  # inline assembly
        function = self.program.function(ref)
        if function is None and self.program.variable(ref) is not None:
            return lambda site, arguments: self.callee_at(self.program.address_of(ref))(site, arguments)
        if function is not None and not function.is_declaration and ref not in self._replaced:
            return self._lazily_compiled(function)
        model = library.model_for(self._replaced.get(ref) or bare(ref), function)
        return partial(self._call_model, model) if model else partial(self._call_unknown, ref, function)

    def _lazily_compiled(self, function: Function) -> Callee:
        code: Code | None = None

        def call(site: Site, arguments: list[Datum]) -> Segment:
            nonlocal code
            if code is None:
                code = Code(self, function)
                if function.module is self.program.module:
                    self._owners.update(dict.fromkeys(function.blocks, function.ref))
            return self.enter(code, site, arguments)

        return call

    def _call_model(self, model: library.Model, site: Site, arguments: list[Datum]) -> Segment | None:
        try:
            return self.deliver(library.fitted(self.layout, site, model(self, *arguments)))
        except Thrown as thrown:
            return self.unwind(thrown)

    def _call_unknown(self, name: str, function: Function | None, site: Site, arguments: list[Datum]) -> Segment | None:
        try:
            return self.deliver(self.world.call(name, function, site, arguments))
        except Thrown as thrown:
            return self.unwind(thrown)

    def callee_at(self, address: Datum) -> Callee:
        if callee := self._callees_by_address.get(address) or self.entry_points.get(address):
            return callee
        space = self.program.space
        if known(address, "calls") in space.outside:
            return partial(self._call_unknown, f"the function pointer {address - space.outside.start >> 16}", None)
        name = space.symbol_at(address)
        if name is None or space.known_address(name) != address or self.program.function(name) is None:
            if address == 0:
                raise Fault(Kind.NULL, "calls a null pointer")
            raise Fault(Kind.BAD_CALL, "calls an address at which there is no function")
        callee = self._callees_by_address[address] = self.callee_named(name)
        return callee

    def _make_static(self, address: int) -> None:
        if address in self.program.space.outside:
            self.world.make_object(address)
        elif (name := self.program.space.symbol_at(address)) and name not in self.globals:
            library.make_global(self, name)
