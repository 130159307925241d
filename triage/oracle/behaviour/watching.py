"""A machine that says where in the user's code things happen, and can follow the life of one object."""

from __future__ import annotations

from splitter.ir.values import Value

from ..interpreter.halts import Halt, UndefinedBehaviour, UndefinedKind
from ..interpreter.memory import Allocation, State, Storage
from ..interpreter.program import Program
from ..steering import WatchingMachine
from .source import LineTable, Position

_MOST_CALLS = 200


class Death(Halt):
    """The object that is followed has just ceased to exist."""


class SourceMachine(WatchingMachine):
    def __init__(self, program: Program) -> None:
        super().__init__(program, True, program.retcon_allocators)
        self.table = LineTable(program.module)
        #: The calls that were under way when the object that is followed was made.
        self.birth: list[Position] = []
        self._followed: Allocation | None = None
        allocate = self.memory.allocate

        def allocate_and_watch(storage: Storage, size: int, align: int, origin: Value | None = None) -> Allocation:
            allocation = allocate(storage, size, align, origin)
            if self._followed is not None and allocation.base == self._followed.base:
                self._watch(allocation, self._followed.starts)
            return allocation

        self.memory.allocate = allocate_and_watch  # type: ignore[method-assign]

    def destroying_unbuilt(self, local: Allocation) -> None:
        detail = f"destroys {local} outside its lifetime"
        raise UndefinedBehaviour(UndefinedKind.OUTSIDE_LIFETIME, detail, local, verb="destroys")

    def calls(self) -> list[Position]:
        """Those that are under way on the running thread, innermost first."""
        activations = self.stack[:-_MOST_CALLS:-1]
        return [(each.code.function.ref, each.site.call.line) for each in activations if each.code and each.site.call]

    def calls_at(self, halt: Halt) -> list[Position]:
        """The instruction that the run has stopped at, and the calls that led there."""
        calls, top = self.calls(), self.stack[-1] if self.stack else None
        has_stale_call = top and top.code and top.site.call and top.code.function.ref == halt.function
        return [(halt.function, halt.line), *calls[bool(has_stale_call) :]]

    def holders_of(self, local: Allocation, halt: Halt) -> list[Position]:
        """What the calls that have this local are doing. A coroutine that resumes itself makes several of them."""
        return [
            (halt.function, halt.line) if each is self.stack[-1] else (each.code.function.ref, each.site.call.line)
            for each in self.stack
            if each.code and each.site.call and local in each.locals
        ]

    def position(self, coroutines: object = None) -> Position:
        """Events are placed at the innermost call in the user's own files."""
        for activation in self.stack[:-_MOST_CALLS:-1]:
            code, call = activation.code, activation.site.call
            if code and call and self.table.line_at((code.function.ref, call.line)):
                return code.function.ref, call.line
        return "", 0

    def follow(self, allocation: Allocation | None) -> None:
        """No address is used twice, so a run that is repeated knows the object by it. That run stops at its death."""
        self._followed = allocation

    def _watch(self, allocation: Allocation, last_life: int) -> None:
        self.birth = self.calls()
        become = allocation.become

        def become_and_stop(state: State) -> None:
            become(state)
            is_yet_to_start = state is State.DORMANT and not allocation.starts
            if state in (State.DORMANT, State.GONE) and allocation.starts == last_life and not is_yet_to_start:
                raise Death

        allocation.become = become_and_stop  # type: ignore[method-assign]
