"""One coroutine on its way to being split.

The lowering first rewrites the function into a template: one graph that holds the ramp and every clone. Where they
part ways it branches on a marker, a value that no instruction defines. Each split function is then a copy of the
part that is feasible once the markers have their values for that function.
"""

from functools import cached_property

from splitter.analysis.crossing import SuspendCrossing, SuspendPoint
from splitter.analysis.shape import Shape
from splitter.cfg.edit import CFGEdit, replace_terminator
from splitter.explanation import Decision, Place
from splitter.ir.building import Builder
from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.types import I1, Type
from splitter.ir.values import Value

from .frame.layout import Frame, FrameSlot


class Coroutine:
    #: Set once the frame's ABI is known, the blocks are cut, and the template's graph is final, in that order.
    frame: Frame
    after_begin: Block
    crossing: SuspendCrossing

    def __init__(self, function: Function, shape: Shape, explains: bool) -> None:
        self.function = function
        self.module = function.module
        self.shape = shape
        self.edit = CFGEdit(function)
        self.points: list[SuspendPoint] = []

        #: Markers. `resumed` is the edge from a suspend point to its resume block, which no split function has.
        self.in_ramp = Value(I1, "%in.ramp")
        self.resumed = Value(I1, "%resumed")
        #: Markers for what coro.size and coro.align return, by intrinsic and type.
        self.measures: dict[tuple[str, Type], Value] = {}
        #: Instructions that each clone repeats in its entry block if it needs them: allocas and addresses of slots.
        self.ambient: set[Value] = set()
        #: Aliases of locals that stay on the stack, which must be recomputed whatever it costs.
        self.stack_addresses: set[Value] = set()
        #: Ambient instructions that every clone has, needed or not: those for the debugger.
        self.for_debugger: list[Instruction] = []
        #: The function's own `ret`s, which no clone may reach.
        self.returns = {block.terminator for block in function.blocks if block.terminator.opcode == "ret"}
        #: Blocks on entry to which the frame may have been freed, or handed to another thread.
        self.releases: list[Block] = []
        #: Calls that return the frame's memory, or tell the program to.
        self.frees: list[Instruction] = []
        #: Calls that may do so, in a coroutine that has no coro.free.
        self.possible_frees: list[Instruction] = []
        #: The `cleanupret` that follows each unwinding coro.end in a funclet.
        self.funclet_exits: list[Instruction] = []
        #: Allocas that the lowering made itself, and that stay on the stack.
        self.own_allocas: set[Value] = set()
        #: The alloca for `swifterror` operands, which a function with such an argument uses that argument for.
        self.error_slot: Instruction | None = None
        self.promise = shape.promise
        #: The slot of each value that is spilled.
        self.spills: dict[Value, FrameSlot] = {}
        #: None unless they were asked for.
        self.decisions: dict[Value, Decision] | None = {} if explains else None

    @cached_property
    def freed(self) -> set[Block]:
        """The blocks that can run after the frame is freed. For once the template's graph is final."""
        graph = self.crossing.graph
        frees = (*self.frees, *self.possible_frees)
        return self.crossing.released(successor for free in frees for successor in graph.get(free.block, ()))

    def builder(self, near: Instruction | None = None) -> Builder:
        return Builder(self.function) if near is None else Builder.near(self.function, near)

    def leave_in_clones(self, block: Block, leaving: Builder, name: str) -> None:
        """A block that ends with a jump goes on only in the ramp. The clones run what `leaving` has collected."""
        exit_block = leaving.new_block(name)
        leaving.branch(self.in_ramp, block.successors[0], exit_block)
        replace_terminator(block, leaving)

    def add_alloca(self, text: str, name: str) -> Instruction:
        builder = self.builder()
        space = self.module.layout.stack_address_space
        alloca = builder.add(f"alloca {text}, addrspace({space})" if space else f"alloca {text}", name=name)
        builder.insert(self.function.blocks[0], 0)
        return alloca

    def hoist(self, allocas: list[Instruction]) -> None:
        self.function.remove(allocas)
        self.function.blocks[0].insert(0, allocas)

    def decide(self, value: Value, place: Place, reason: str) -> None:
        if self.decisions is not None and value not in self.decisions:
            line = value.line if isinstance(value, Instruction) else self.function.line
            self.decisions[value] = Decision(value.ref, line, place, reason)
