"""The record of one run of the input."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from splitter.ir.instructions import Block, Instruction
from splitter.ir.types import Type

from ..interpreter.coroutines.instance import Coroutine
from ..interpreter.data import Datum
from ..interpreter.halts import Halt
from ..interpreter.memory import Allocation
from ..interpreter.transfers import Transfers
from .outside import Outside

#: A value as the world sees it: a Datum in which each pointer to memory is a Sight. Undefined bits match anything.
Seen: TypeAlias = Any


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
    writes: list[tuple[int, bytes]] = field(default_factory=list)
    #: If the pointer was kept from an earlier event: the sight that it was then.
    kept_from: Sight | None = None
    #: Whether it was handed out before coro.begin, so that no splitter could have updated it.
    is_early: bool = False


@dataclass(eq=False)
class Event:
    """`subject` is the callee, the stream, or how the program ends."""

    kind: Literal["call", "print", "return", "throw", "suspended", "end"]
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
    #: How many heap objects the output may have at this point, if that is known.
    heap_objects: int | None = None
    function: str = ""
    line: int = 0
    #: The function and line of the call in a coroutine that led to it.
    within: tuple[str, int] = ("", 0)
    #: How much of the trace's history came before it.
    moment: int = 0


@dataclass(frozen=True)
class Action:
    """A call that the driver makes: of a function by name, through the handle, or of a continuation."""

    target: str | int | Sight
    arguments: list[Datum]
    result_type: Type
    #: If the coroutine is then suspended under the switch ABI: the offset of its promise, or 0 if it has none.
    promise_offset: int | None = None


@dataclass
class Trace:
    outside: Outside
    entry: str = ""
    events: list[Event] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    #: What stopped the input, if anything did. After undefined behaviour, only the actions before it are kept.
    trouble: Halt | None = None
    #: Whether it stops in the middle of an action.
    is_cut_short: bool = False
    steps: int = 0
    #: The number of the call of operator new that throws, and the address of its exception.
    failing_allocation: int | None = None
    allocation_failure: int = 0
    #: Accesses to a coroutine's locals after its frame was freed: the number of the next event, and the size.
    orphan_uses: set[tuple[int, int]] = field(default_factory=set)
    doubts: set[str] = field(default_factory=set)
    freedoms: dict[str, int] = field(default_factory=dict)
    latitude: set[str] = field(default_factory=set)
    history: list[tuple[str, str]] = field(default_factory=list)
    reached: list[Block | Instruction] = field(default_factory=list)
    coroutines: list[Coroutine] = field(default_factory=list)
    elidable: list[tuple[str, int]] = field(default_factory=list)
    transfers: Transfers | None = None
    #: What other runs could do instead: the suspend before each resume, and each call that could throw.
    stops: list[Instruction] = field(default_factory=list)
    destroyed_at: set[Instruction] = field(default_factory=set)
    throw_points: list[ThrowPoint] = field(default_factory=list)


@dataclass(frozen=True)
class ThrowPoint:
    """A call, the invoke that would see its exception, and whether the exception has a type that a handler names."""

    call: Instruction | None
    invoke: Instruction | None
    is_typed: bool
