"""Can control pass a suspend point between a value's definition and its use? And where does the frame exist?

This is our SuspendCrossingInfo. Any change to the control-flow graph invalidates the answers.
They rest on two graphs:

- the whole coroutine, in which each suspend point has an edge to the block where it resumes;
- the resumed graph: all that a clone can run, with the resume blocks as its roots.

A definition dominates its uses in the first. It crosses a suspend exactly when it fails to in the second.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from splitter.cfg.dominators import Dominators
from splitter.cfg.graph import ControlFlow, on_cycles, reachable, reverse_postorder, shortest_path
from splitter.cfg.sccp import SCCP, PhiTables
from splitter.ir.instructions import Block, Instruction
from splitter.ir.values import Value


class SuspendPoint(NamedTuple):
    """`suspending` ends with the choice between leaving and `resume`, which has no other predecessor."""

    number: int
    suspend: Instruction
    suspending: Block
    resume: Block

    def __str__(self) -> str:
        return f"the suspend at line {self.suspend.line}"


class SuspendCrossing:
    """`after_begin` is the block that follows coro.begin, and `in_clones` what holds in every clone."""

    def __init__(
        self, flow: ControlFlow, after_begin: Block, points: list[SuspendPoint], in_clones: Mapping[Value, Value]
    ) -> None:
        self.graph, self.predecessors = flow
        self.entry = next(iter(self.graph))
        self.after_begin = after_begin
        self.points = {point.resume: point for point in points if point.resume in self.graph}
        #: The blocks that a suspend can still follow.
        self.leading_to_suspend = reachable(self.predecessors, [point.suspending for point in self.points.values()])
        # A phi in one of those may have got its value before the suspend, by an edge that no clone has.
        tables = PhiTables({block: [] for block in self.leading_to_suspend})
        self.resumed = SCCP(self.points, in_clones, tables).graph
        self.dominators = Dominators(self.resumed, self.points)
        #: The blocks that coro.begin does not dominate.
        self.frameless = reachable(self.graph, [self.entry], avoiding={after_begin})
        #: The blocks that lead to coro.begin, its own included.
        self.leading_to_begin = reachable(self.predecessors, self.predecessors[after_begin])

    @cached_property
    def order(self) -> list[Block]:
        return reverse_postorder(self.graph, [self.entry])

    @cached_property
    def whole_dominators(self) -> Dominators[Block]:
        return Dominators(self.graph, [self.entry])

    @cached_property
    def begun(self) -> set[Block]:
        """The blocks that can run after coro.begin. Some may also be `frameless`."""
        return reachable(self.graph, [self.after_begin])

    @cached_property
    def in_ramp(self) -> set[Block]:
        return reachable(self.graph, [self.entry], avoiding=self.points)

    @cached_property
    def in_loops(self) -> set[Block]:
        return on_cycles(self.graph, self.order)

    def home(self, value: Value) -> Block:
        """The block that defines an instruction or an argument."""
        return value.block if isinstance(value, Instruction) else self.entry

    def crosses(self, definition: Block, use: Block) -> bool:
        return use in self.resumed and not self.dominators.dominates(definition, use)

    def use_blocks(self, value: Value, user: Instruction) -> list[Block]:
        """Where a value is used: a phi uses it at the end of the block that it comes from."""
        if user.opcode == "phi":
            return [source for operand, source in user.incoming if operand is value]
        return [user.block]

    def crossed_point(self, definition: Block, use: Block) -> SuspendPoint:
        """The suspend point nearest to a use for which `crosses` holds."""
        top = self.dominators.outermost(use)
        if top in self.points:
            return self.points[top]

        def sources(block: Block) -> list[Block]:
            return [each for each in self.predecessors[block] if each is not definition and each in self.resumed]

        return self.points[shortest_path(sources, [use], self.points.__contains__)[-1]]

    def released(self, first_blocks: Iterable[Block]) -> set[Block]:
        """The blocks that the frame may be gone in, if it may be gone in `first_blocks`."""
        return reachable(self.graph, filter(self.graph.__contains__, first_blocks), avoiding=self.leading_to_suspend)
