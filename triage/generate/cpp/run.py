"""The abstract machine on which a generated program works out its own output.

A program's coroutines form one chain, in which each awaits the next, and only the driver acts while they are
suspended. So a suspend needs no switch of stacks here: it is a call of `Run.park`, which takes the driver's turn and
then returns, or raises `Destroyed`. Scopes unwind as Python's own do.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

INTERRUPTION = 99
LARGEST_INT = 2**31 - 1


class Thrown(Exception):
    def __init__(self, value: int) -> None:
        self.value = value


class Returned(Exception):
    def __init__(self, value: int) -> None:
        self.value = value


class Destroyed(Exception):
    """The chain of coroutines is destroyed where it is suspended."""


class Break(Exception):
    pass


class Continue(Exception):
    pass


class Run:
    """One call of `drive`. At suspend number `stop` it destroys the coroutines, or else interrupts them."""

    def __init__(self, stop: int = -1, interrupts: bool = False) -> None:
        self.stop = stop
        self.interrupts = interrupts
        self.is_interrupted = False
        self.refuses_start = False
        self.resumes = 0
        self.lines: list[str] = []
        # No name is declared twice and nothing recurses, so one table serves all scopes.
        self.variables: dict[str, int] = {}
        self.locals = ExitStack()
        self.temporaries = ExitStack()

    def say(self, word: str, value: int | None = None) -> None:
        self.lines.append(word if value is None else f"{word} {value}")

    def make(self, kind: str, value: int, owner: ExitStack) -> int:
        """Constructs an object, which `owner` destroys. Only a `Loud` one prints."""
        if kind == "Loud":
            self.say("make", value)
            owner.callback(self.say, "drop", value)
        return value

    @contextmanager
    def block(self) -> Iterator[None]:
        outer = self.locals
        try:
            with ExitStack() as self.locals:
                yield
        finally:
            self.locals = outer

    @contextmanager
    def full_expression(self) -> Iterator[None]:
        outer = self.temporaries
        try:
            with ExitStack() as self.temporaries:
                yield
        finally:
            self.temporaries = outer

    def park(self) -> None:
        if self.resumes == self.stop:
            if not self.interrupts:
                self.cancel()
            self.is_interrupted = True
        self.resumes += 1
        self.say("resume")

    def cancel(self) -> None:
        self.say("cancel")
        raise Destroyed

    def await_resume(self, value: int) -> int:
        if self.is_interrupted:
            self.is_interrupted = False
            raise Thrown(INTERRUPTION)
        return value
