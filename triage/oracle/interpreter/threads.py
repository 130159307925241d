"""A thread: its calls and its exceptions. Its number says which copy of each thread-local variable is its own."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .data import Datum, Registers

if TYPE_CHECKING:
    from .code import Code, Site
    from .coroutines.instance import Coroutine
    from .memory import Allocation


@dataclass(eq=False)
class Thrown(Exception):
    """An exception of the program. A modelled function raises it to throw."""

    address: int
    #: The type descriptors that catch it, each with the offset of that base in the object.
    types: dict[int, int] = field(default_factory=dict)
    destructor: int = 0
    #: What a handler that takes it by value copies, under Windows.
    size: int = 0
    #: The offset of the base by which it was last caught.
    adjustment: int = 0
    #: One while it is in flight, one for each handler, and one for each exception_ptr.
    references: int = 0


class Activation:
    """One call. `locals` end with it, unless it is a coroutine's: then only `stack_only` do."""

    coroutine: Coroutine | None = None
    is_ramp = True
    is_elided = False
    has_saved = False
    stack_only: tuple[Allocation, ...] = ()
    #: Objects of the caller that end with this call.
    popped: tuple[Allocation, ...] = ()
    #: Bytes that nobody may count on afterwards: each an object, an offset and a size.
    dead_on_return: tuple[tuple[Allocation, int, int], ...] = ()
    dead_on_unwind: tuple[tuple[Allocation, int, int], ...] = ()
    #: The coroutines that have a resumed part on the stack, up to and including this call.
    resumed: frozenset[str] = frozenset()

    def __init__(self, code: Code | None, registers: Registers, site: Site) -> None:
        self.code = code
        self.registers = registers
        self.locals: list[Allocation] = []
        #: The call that it is making, or made last.
        self.site = site


class Thread:
    def __init__(self, number: int) -> None:
        self.number = number
        self.stack: list[Activation] = []
        self.in_flight = Thrown(0)
        #: The exceptions whose handlers are running, with the innermost last.
        self.caught: list[Thrown] = []
        #: The destructors of its thread-local objects, each with its arguments.
        self.at_exit: list[tuple[int, list[Datum]]] = []
        #: What pthread_setspecific has stored under each key.
        self.specifics: dict[int, Datum] = {}
        #: Its address, once the thread has asked for it.
        self.errno = 0
