"""A function, compiled to closures one block at a time as control first gets there.

Every value has a slot in a list of registers. A block is cut into segments at its calls. A segment is a run of
steps, which only change registers and memory, and an exit, which says what segment comes next.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.reading.attributes import attribute_argument
from splitter.ir.values import Value

from .data import Datum, Registers
from .halts import NotModelled
from .program import has_coroutine_body
from .slots import Slots
from .snippets import described, description_of, looks_at_stack

if TYPE_CHECKING:
    from .fusing import Fused
    from .processor import Processor

Step: TypeAlias = Callable[[Registers], None]
Leave: TypeAlias = "Callable[[Registers], Segment | None]"
Compiler: TypeAlias = "Callable[[Code, Segment, Block, int], None]"
#: The register that takes results which nothing reads.
SCRATCH = 0
_MOST_SEARCHED = 100


class Segment:
    """`sources` has the instruction of each step, and then that of the exit."""

    __slots__ = ("cost", "fused", "heat", "leave", "sources", "steps")

    def __init__(self, leave: Leave, source: Instruction | None = None, steps: tuple[Step, ...] = ()) -> None:
        self.steps = steps
        self.leave = leave
        self.sources = [source] * (len(steps) + 1)
        self.cost = 1
        #: How often it has run step by step, and what stands in for it once that is often enough.
        self.heat = 0
        self.fused: Fused | None = None


class Site:
    """A call: where its result goes, and where control goes on when it returns or unwinds."""

    #: Of an intrinsic that calls a function: the first of its arguments that it passes on.
    first_argument = 0
    #: As the call states it. None if it is made from outside or by an intrinsic, and so has the usual one.
    convention: str | None = None

    def __init__(
        self, code: Code | None, call: Instruction | None, result: int, normal: Segment | None, unwind: Segment | None
    ) -> None:
        self.code = code
        self.call = call
        self.result = result
        self.normal = normal
        self.unwind = unwind
        #: For the world: what it has worked out about each unknown callee.
        self.effects: dict[str, Any] = {}

    @cached_property
    def attributes(self) -> list[str]:
        return self.code.function.module.expand(self.call.form.attributes) if self.code and self.call else []


class Jump(NamedTuple):
    target: Segment
    #: For the phis: pairs of a slot and the slot that it gets its value from.
    moves: Sequence[tuple[int, int]] = ()


class Branch(NamedTuple):
    condition: int
    taken: Segment
    other: Segment


class Switch(NamedTuple):
    chooser: int
    targets: dict[Datum, Segment]
    otherwise: Segment


class Call(NamedTuple):
    callee: str
    site: Site
    arguments: Sequence[int]


class Return(NamedTuple):
    result: int | None


class Code:
    def __init__(self, processor: Processor, function: Function, compile_segment: Compiler) -> None:
        self.processor = processor
        self._compile_segment = compile_segment
        self.function = function
        self.is_coroutine = processor.program.coroutines.get(function.ref) is function
        if not self.is_coroutine and has_coroutine_body(function):
            raise NotModelled(f"{function.ref}, which is neither split nor a whole coroutine")
        self.clone = processor.program.clone_name(function.ref)
        self.is_part = processor.program.origin_of(function) is not None
        self.parameter_count = len(function.header.arguments)
        is_ordinary = not (self.is_coroutine or self.is_part or processor.is_pedantic)
        slots = Slots(processor.program, function, self.is_coroutine, shares=is_ordinary)
        self.slots, self.template, self.thread_locals = slots.of, slots.template, slots.thread_locals
        self.promoted, self.copies, self.marked = slots.promoted, slots.copies, slots.marked
        #: A pedantic run looks at the bytes of all objects.
        self.cells = set() if processor.is_pedantic else slots.cells
        #: For `remembered`.
        self.notes: dict[object, Any] = {}
        #: If it is one segment that never looks at the stack, and that has been compiled: the slot that it returns.
        self.leaf_result: int | None = None
        self._afters: dict[Instruction, Segment] = {}
        self._positions: dict[Instruction, int] = {}
        self._starts: dict[Block, Segment] = {}
        self.entry = self.start_of(function.blocks[0])
        self.byval = [
            (self.slots[argument], argument, function.module.parse_type(copied))
            for argument in function.header.arguments
            if "byval" in function.header_source and (copied := attribute_argument(argument.attributes, "byval"))
        ]
        is_plain = not (self.is_coroutine or self.clone or self.byval or function.header.type.variadic)
        if is_plain and not processor.is_pedantic:
            processor.plain_functions[function.ref] = self

    @cached_property
    def is_nounwind(self) -> bool:
        return "nounwind" in self.function.attributes

    @cached_property
    def flushes_denormals(self) -> bool:
        modes = [word for word in self.function.attributes if word.startswith(('"denormal-fp-math', "denormal_fpenv"))]
        return any(re.search("preserve|positive|dynamic", mode) for mode in modes)

    @cached_property
    def expected_conventions(self) -> set[str]:
        """Of a coroutine or a part of one: those with which the holder of a handle or a continuation calls."""
        program = self.processor.program
        origin = self.function if self.is_coroutine else program.origin_of(self.function)
        return program.resume_conventions(origin) if origin else {self.function.header.convention}

    def slot(self, value: Value) -> int:
        if value not in self.slots:
            self.processor.program.constant(value)  # raises what it did before
        return self.slots[value]

    def result(self, instruction: Instruction) -> int:
        return self.slots.get(instruction, SCRATCH)

    def start_of(self, block: Block) -> Segment:
        if block not in self._starts:
            self._starts[block] = self.continuation(block, len(block.phis))
        return self._starts[block]

    def after(self, call: Instruction) -> Segment:
        """Where control goes when the call returns."""
        if call not in self._afters:
            if call.opcode in ("invoke", "callbr"):
                self._afters[call] = self.edge(call.block, call.successors[0])
            else:
                self._afters[call] = self.continuation(call.block, self._position(call) + 1)
        return self._afters[call]

    def _position(self, instruction: Instruction) -> int:
        if len(instructions := instruction.block.instructions) <= _MOST_SEARCHED:
            return instructions.index(instruction)
        if instruction not in self._positions:
            self._positions.update(zip(instructions, itertools.count()))
        return self._positions[instruction]

    def continuation(self, block: Block, position: int) -> Segment:
        """From one instruction on. It compiles itself when it first runs."""

        def compile_first(registers: Registers) -> Segment:
            self._compile_segment(self, segment, block, position)
            if segment is self.entry and isinstance(way := description_of(segment.leave), Return):
                self.leaf_result = None if any(map(looks_at_stack, segment.steps)) else way.result or SCRATCH
            return segment

        segment = Segment(compile_first, block.instructions[position])
        segment.cost = 0
        return segment

    def edge(self, source: Block, target: Block) -> Segment:
        """The start of `target`, with its phis set as for a branch from `source`."""
        start = self.start_of(target)
        if target.instructions[0].opcode != "phi":
            return start
        moves: list[tuple[int, int]] = []

        def set_phis(registers: Registers) -> Segment:
            if not moves:
                moves.extend((self.slots[phi], self.slot(_incoming(phi, source))) for phi in target.phis)
            for slot, value in [(slot, registers[origin]) for slot, origin in moves]:
                registers[slot] = value
            return start

        return Segment(described(set_phis, Jump(start, moves)), target.instructions[0])

    def values(self, operands: list[Value]) -> Callable[[Registers], list[Datum]]:
        slots = [self.slot(operand) for operand in operands]
        return lambda registers: [registers[slot] for slot in slots]


#: What compiles one instruction. One that does nothing has no step.
StepMaker: TypeAlias = Callable[[Code, Instruction], Step | None]
ExitMaker: TypeAlias = Callable[[Code, Instruction], Leave]


def _incoming(phi: Instruction, source: Block) -> Value:
    return phi.incoming_values[phi.incoming_blocks.index(source)]
