"""What an ABI decides: how a suspend and an end are written, where the frame comes from, and which clones there are."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from splitter.analysis.crossing import SuspendPoint
from splitter.analysis.shape import declined
from splitter.ir.building import Builder
from splitter.ir.header import Header
from splitter.ir.instructions import Block, Instruction
from splitter.ir.types import PTR
from splitter.ir.values import Constant, Value
from splitter.lowering.coroutine import ACROSS_SUSPEND, Coroutine
from splitter.lowering.frame.layout import Frame


class Twin(NamedTuple):
    """It has the header and body of a clone, but `constant` for `marker`, which in the clone prints as its ref."""

    ref: str
    marker: Value
    constant: Constant


class Clone(NamedTuple):
    """A function to be cut out of the template. `entry` is a block of the template that nothing branches to."""

    ref: str
    header: Header
    entry: Block
    #: The values of markers, the frame's pointer among them, and of any instruction that the clone does without.
    assumptions: dict[Value, Value]
    #: One more function that is made from this one's copy, which spares cutting it out.
    twin: Twin | None = None


class Abi(ABC):
    """The methods are called in the order in which they stand here.

    When the first is called, each coro.begin, suspend and coro.end is the last thing in its block but for a jump.
    """

    #: Whether lifetime markers can keep a local out of the frame. Swift's front end does not place them with care.
    trusts_lifetime_markers = False
    #: Whether the clones return what the coroutine does, and so can keep its own `ret`s.
    keeps_returns = False
    #: The type of a clone's address. As in LLVM it is a plain `ptr` even where other functions' is not.
    clone_pointer = PTR

    def __init__(self, coroutine: Coroutine, max_frame_align: int | None = None) -> None:
        self.coroutine = coroutine
        self.function = coroutine.function
        self.module = coroutine.module
        self.shape = coroutine.shape
        self.frame = Frame(coroutine.function, max_frame_align)
        #: What the lowering of suspends and ends leaves for `Template`, which says what they are.
        self.points: list[SuspendPoint] = []
        self.frees: list[Instruction] = []
        self.releases: list[Block] = []
        #: Instructions that have been lowered, each with what its uses become.
        self.lowered: dict[Value, Value] = {}

    @abstractmethod
    def lower_suspends(self) -> None:
        """Ends each suspend's block with a call of `add_point`."""

    @abstractmethod
    def lower_ends(self) -> None:
        """Makes each coro.end that does not unwind leave the function, in the clones at least."""

    def allocate(self, builder: Builder, request: Instruction, size: Value) -> Value:
        """Memory that outlives a suspend, for coro.alloca.alloc."""
        raise declined(request, f"it lives across a suspend, and the {self.shape.abi} ABI has no allocator")

    def deallocate(self, builder: Builder, memory: Value) -> Instruction:
        """Returns what `allocate` gave."""
        raise NotImplementedError

    @abstractmethod
    def set_up_frame(self) -> dict[Value, Value]:
        """Called once the frame is laid out. Writes the ramp's part, and returns the ramp's assumptions."""

    @abstractmethod
    def clones(self) -> list[Clone]: ...

    def add_point(self, suspend: Instruction, resume: Block, leave: Block) -> None:
        """
        %s = call @llvm.coro.suspend(...)    =>    br i1 %resumed, label %resume, label %leave
        br label %rest
        """
        block = suspend.block
        builder = self.coroutine.builder(suspend)
        builder.branch(ACROSS_SUSPEND, resume, leave)
        del block.instructions[-2:]
        builder.append_to(block)
        self.points.append(SuspendPoint(len(self.points), suspend, block, resume))

    def clone_header(self, attributes: list[str]) -> Header:
        """What every clone has in common with the coroutine."""
        original = self.function.header
        header = Header()
        header.linkage = ["internal"]
        header.attributes = attributes
        header.address = [word for word in original.address if not word.startswith("addrspace")]
        if self.clone_pointer.address_space != self.module.layout.program_address_space:
            header.address.append(f"addrspace({self.clone_pointer.address_space})")
        header.personality = original.personality
        shared = ("section", "partition", "align", "gc", "personality")
        header.trailers = {word: text for word, text in original.trailers.items() if word in shared}
        header.attachments = {kind: node for kind, node in original.attachments.items() if kind == "!prof"}
        return header
