"""The ways in which a run ends early."""

from __future__ import annotations

from enum import StrEnum
from typing import Any, Literal, NamedTuple

Verb = Literal["reads", "writes", "destroys", "calls"]


def in_bytes(size: int) -> str:
    """Without separators, as the IR has it."""
    return "1 byte" if size == 1 else f"{size} bytes"


class UndefinedKind(StrEnum):
    """What a fault is. The words hold no name or number, since signatures are made of them."""

    DEAD_STACK = "use of a stack that is gone"
    OUTSIDE_LIFETIME = "use of a local outside its lifetime"
    FREED = "use of freed memory"
    OVERRUN = "access out of bounds"
    MISALIGNED = "misaligned access"
    NULL = "use of a null pointer"
    WILD = "use of an address that belongs to nothing"
    READ_ONLY = "write to a constant"
    BAD_FREE = "freeing what was not allocated"
    DOUBLE_FREE = "freeing twice"
    WRONG_SIZE = "freeing with another size"
    UNDEFINED = "use of an undefined value"
    UNREACHABLE = "reaching unreachable"
    DIVISION = "division by zero, or its overflow"
    BAD_CALL = "call of something that is no function"
    BAD_JUMP = "indirect jump to no block of its function"
    NOUNWIND = "unwinding through nounwind"
    ASSUMPTION = "false assumption"
    NOT_SUSPENDED = "resuming a coroutine that is not suspended"
    NO_FRAME = "a frame without memory"
    FOREIGN_STACK = "restoring the stack pointer of another call"
    CATCH_OBJECT = "a catch object that is not on the stack"
    PROMISE = "a false promise to the optimiser"
    CONVENTION = "a call with the wrong calling convention"
    INALLOCA = "an inalloca argument that is not on the stack"
    OVERLAP = "a copy between bytes that overlap"
    LOST_TAIL_CALL = "a lost tail call"


class Doubt(NamedTuple):
    """Something in the input that lets a right output differ from then on. `sentence` says what."""

    sentence: str
    #: The faults that it can lead to, and whether it can change an event without one.
    faults: frozenset[UndefinedKind]
    changes_events: bool


class Halt(Exception):
    """The machine fills in `function` and `line` on the way out."""

    function = ""
    line = 0

    def __init__(self, detail: str = "") -> None:
        super().__init__(detail)
        self.detail = detail


class UndefinedBehaviour(Halt):
    """`detail` goes on from "the code": "reads 4 bytes of %x after it was freed"."""

    def __init__(
        self, kind: UndefinedKind, detail: str, allocation: Any = None, size: int = 0, verb: Verb = "reads"
    ) -> None:
        super().__init__(detail)
        self.kind = kind
        #: The Allocation that it is about, if any. Arithmetic raises these too, and knows nothing of memory.
        self.allocation = allocation
        self.size = size
        #: What is done to a dead object, or through a null pointer.
        self.verb = verb


class BrokenPromise(UndefinedBehaviour):
    """It would go unnoticed if the code were run as written."""


class NotModelled(Halt):
    """`detail` names what the interpreter cannot do."""


class OutOfSteps(Halt):
    pass


class Deadlock(Halt):
    pass


class Exit(Halt):
    """The program ends, as by `abort`. Endings are compared, also with those of native runs, so each is worded once."""


ABORTS, FAILED_ASSERTION, TERMINATES = "aborts", "fails an assertion", "calls std::terminate"


def exits_with(status: int) -> str:
    return f"exits with status {status}"
