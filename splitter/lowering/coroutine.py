"""One coroutine on its way to being split, in its two states.

The lowering first rewrites the function into a template: one graph that holds the ramp and every clone. Where they
part ways it branches on a marker, a value that no instruction defines. Each split function is then a copy of the
part that is feasible once the markers have their values for that function. Only `.cleanup` is made from
another, since it differs from `.destroy` in nothing but what coro.free returns.

A step that takes a `Coroutine` may change the graph. One that needs the final graph takes a `Template`, so the types
hold the steps to their order. Whatever else one step leaves for another, it returns.
"""

from typing import Final

from splitter.analysis.crossing import SuspendCrossing
from splitter.analysis.shape import Shape
from splitter.cfg.edit import CFGEdit, replace_terminator
from splitter.explanation import Decision, Place
from splitter.ir.building import Builder
from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.types import I1
from splitter.ir.values import Value

from .frame.layout import Frame

#: The marker that is true in the ramp, and false in every clone.
IN_RAMP = Value(I1, "%in.ramp")
#: The marker for the edge from a suspend point to its resume block. It is false in every split function.
ACROSS_SUSPEND = Value(I1, "%resumed")


class Coroutine:
    """`promise` is the alloca that coro.id named before splitting began."""

    def __init__(self, function: Function, shape: Shape, promise: Instruction | None) -> None:
        self.function: Final = function
        self.module: Final = function.module
        self.shape: Final = shape
        self.promise: Final = promise
        self.edit: Final = CFGEdit(function)

    def builder(self, near: Instruction | None = None) -> Builder:
        return Builder(self.function) if near is None else Builder.near(self.function, near)

    def leave_in_clones(self, block: Block, leaving: Builder, name: str) -> None:
        """A block that ends with a jump goes on only in the ramp. The clones run what `leaving` has collected."""
        exit_block = leaving.new_block(name)
        leaving.branch(IN_RAMP, block.successors[0], exit_block)
        replace_terminator(block, leaving)

    def add_alloca(self, text: str, name: str) -> Instruction:
        builder = self.builder()
        alloca = builder.alloca(text, name)
        builder.insert(self.function.blocks[0], 0)
        return alloca

    def hoist(self, allocas: list[Instruction]) -> None:
        self.function.remove(allocas)
        self.function.blocks[0].insert(0, allocas)


class Template(Coroutine):
    """A coroutine whose graph is final, as `crossing` needs it to be. Only `ambient`, `decisions` and the frame grow.

    Spills and the ramp's set-up still add small blocks, which `crossing` takes to be in no clone.

    `frees` are the calls that may return the frame's memory, and `releases` the blocks that a suspend leaves to.
    """

    def __init__(
        self,
        coroutine: Coroutine,
        crossing: SuspendCrossing,
        frame: Frame,
        frees: list[Instruction],
        releases: list[Block],
        explains: bool,
    ) -> None:
        super().__init__(coroutine.function, coroutine.shape, coroutine.promise)
        self.crossing: Final = crossing
        self.after_begin: Final = crossing.after_begin
        self.frame: Final = frame
        self.frees: Final = frees
        #: The blocks that can run after the frame is freed; after it is handed to another thread; and after either.
        self.freed: Final = crossing.released(each for free in frees for each in crossing.graph.get(free.block, ()))
        self.suspended: Final = crossing.released(releases)
        self.released: Final = self.freed | self.suspended
        #: Instructions that each clone repeats in its entry block if it needs them: allocas and addresses of slots.
        self.ambient: Final[set[Value]] = set()
        #: None unless they were asked for.
        self.decisions: Final[dict[Value, Decision] | None] = {} if explains else None

    def decide(self, value: Value, place: Place, reason: str) -> None:
        if self.decisions is not None and value not in self.decisions:
            line = value.line if isinstance(value, Instruction) else self.function.line
            self.decisions[value] = Decision(value.ref, line, place, reason)
