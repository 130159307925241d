"""The record of one run of the input."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.types import Type
from splitter.ir.values import Value

from ..interpreter.coroutines.instance import Coroutine, Happening
from ..interpreter.data import Datum
from ..interpreter.halts import Doubt, Halt
from ..interpreter.memory import Allocation
from ..interpreter.program import MAIN
from ..interpreter.transfers import Transfers
from .outside import Choice, Outside

#: A value as the world sees it: a Datum in which each pointer to memory is a Sight. Undefined bits match anything.
Seen: TypeAlias = Any
#: The calls of a function that only reads are not checked if there are more of them.
MOST_READINGS = 64
#: A comparison, branch or switch, and the value that decided it.
BranchOutcome: TypeAlias = tuple[Instruction, int]


@dataclass(eq=False)
class Sight:
    """A pointer that the world holds, what it sees there, and what it writes.

    The two modules keep their objects at different addresses, so a pointer is known by what it points at.
    """

    address: int
    #: None for a function that splitting makes, of which the input has only a stand-in.
    allocation: Allocation | None
    #: Whether the output must have the very same address.
    is_shared: bool = False
    #: How many bytes must be there, and how the object that they are part of must be aligned.
    size: int = 0
    align: int = 1
    data: bytes = b""
    mask: bytes = b""
    #: The pointers among the bytes, by offset. They are masked out.
    links: list[tuple[int, Seen]] = field(default_factory=list)
    #: The part of the object that lies before the pointer.
    preceding: Sight | None = None
    writes: list[tuple[int, bytes]] = field(default_factory=list)
    #: If the pointer was kept from an earlier event: the sight that it was then.
    kept_from: Sight | None = None
    #: Whether it was handed out before coro.begin, so that no splitter could have updated it.
    is_early: bool = False


@dataclass(eq=False)
class Event:
    """`subject` is the callee, the stream, or how the program ends."""

    kind: Literal["start", "call", "print", "return", "throw", "suspended", "end"]
    subject: str = ""
    values: tuple[Seen, ...] = ()
    types: tuple[Type, ...] = ()
    text: bytes = b""
    #: Whether a whole scalar among the values is undefined. Values also hide what cannot be compared.
    has_undefined_value: bool = False
    #: What the world looks at besides: kept pointers and public globals.
    sights: list[Sight] = field(default_factory=list)
    result: Datum = None
    #: The address and the types of the exception that the call throws.
    throws: tuple[int, dict[int, int]] | None = None
    #: The handle through which the callee resumes or destroys a coroutine before it returns, and which of the two.
    calls_back: tuple[Sight, int] | None = None
    #: How many heap objects the output may have at this point, if that is known.
    heap_objects: int | None = None
    function: str = ""
    line: int = 0
    #: The function and line of the call in a coroutine that led to it.
    within: tuple[str, int] = ("", 0)
    #: How much of the trace's history came before it.
    moment: int = 0
    #: How many steps, and how many of the trace's doubts, came before it.
    steps: int = 0
    doubts: int = 0
    #: How many times another thread had been given a turn.
    switches: int = 0


@dataclass(frozen=True)
class Action:
    """A call that the driver makes: of a function by name, through the handle, or of a continuation."""

    target: str | int | Sight
    arguments: list[Datum]
    result_type: Type
    #: If the coroutine is then suspended under the switch ABI: the offset of its promise, or 0 if it has none.
    promise_offset: int | None = None
    thread: int = 0


@dataclass(frozen=True)
class Plan:
    """The coroutine is resumed until it ends, but destroyed once it has been resumed `resumes` times."""

    function: Function
    seed: int = 0
    is_bold: bool = False
    resumes: int = 0
    throw_at: ThrowPoint | None = None
    #: Integers that are worth trying.
    hints: tuple[int, ...] = ()
    choices: tuple[Choice, ...] = ()
    hand_over: HandOver | None = None
    #: Whether the world writes public globals, and whether it resumes on another thread than the last.
    changes_globals: bool = False
    changes_threads: bool = False

    @property
    def runs_main(self) -> bool:
        return self.function.ref == MAIN


@dataclass
class Trace:
    plan: Plan
    outside: Outside
    #: Whether the output has been through an optimiser.
    is_optimised: bool = False
    entry: str = ""
    events: list[Event] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    #: What stopped the input, if anything did. After undefined behaviour, only the actions before it are kept.
    trouble: Halt | None = None
    #: The events of the action that undefined behaviour has ended.
    taken_back: list[Event] = field(default_factory=list)
    #: Whether it stops in the middle of an action.
    is_cut_short: bool = False
    steps: int = 0
    #: The number of the call of operator new that throws, and the address of its exception.
    failing_allocation: int | None = None
    allocation_failure: int = 0
    #: Accesses to a coroutine's locals after its frame was freed: the number of the next event, and the size.
    orphan_uses: set[tuple[int, int]] = field(default_factory=set)
    doubts: list[Doubt] = field(default_factory=list)
    freedoms: dict[str, int] = field(default_factory=dict)
    #: The calls of unknown functions that only read memory, by callee. They are no events, since they may be moved.
    readings: dict[str, list[Event]] = field(default_factory=dict)
    history: list[tuple[Happening, str]] = field(default_factory=list)
    reached: list[Block | Instruction] = field(default_factory=list)
    #: The coroutines that were resumed or destroyed.
    continued: set[str] = field(default_factory=set)
    coroutines: list[Coroutine] = field(default_factory=list)
    elidable: list[tuple[str, int]] = field(default_factory=list)
    transfers: Transfers | None = None
    #: The threads that were given a turn, in order. Empty if the program had only one.
    switches: tuple[int, ...] = ()
    #: What other runs could do instead: destroy at a stop, throw, call back, or compare other values.
    stops: list[Instruction] = field(default_factory=list)
    destroyed_at: set[Instruction] = field(default_factory=set)
    throw_points: list[ThrowPoint] = field(default_factory=list)
    hand_overs: list[HandOver] = field(default_factory=list)
    comparisons: dict[BranchOutcome, ComparedValues] = field(default_factory=dict)

    @property
    def unknown_callees(self) -> list[str]:
        """In order, with those that only read memory last."""
        return [*(event.subject for event in self.events + self.taken_back if event.kind == "call"), *self.readings]

    @property
    def has_made_up_values(self) -> bool:
        return bool(self.outside.draws or self.outside.contents)


@dataclass(frozen=True)
class ThrowPoint:
    """A call, the invoke that would see its exception, and whether the exception has a type that a handler names."""

    call: Instruction | None
    invoke: Instruction | None
    is_typed: bool


@dataclass(frozen=True)
class HandOver:
    """An unknown call that is given the handle on the way into a suspend, and whether it resumes or destroys it."""

    call: Instruction | None
    suspend: Instruction
    how: int


@dataclass(frozen=True)
class ComparedValues:
    """The values that went into one, and how many had been made up by then."""

    function: Function
    values: dict[Value, Datum]
    draws: int
