"""A cap on how much work runs at once, for callers that others can multiply, as visitors do a page."""

import contextlib
import threading
from collections.abc import Iterator

from .errors import InfrastructureError


class Busy(InfrastructureError):
    """No turn came in time."""


class Cap:
    def __init__(self, most: int, patience_seconds: float) -> None:
        self._turns = threading.BoundedSemaphore(most)
        self._patience = patience_seconds
        self._holder = threading.local()

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        """Waits for a turn, or raises Busy. A thread that has one needs no second."""
        if getattr(self._holder, "has_turn", False):
            yield
            return
        if not self._turns.acquire(timeout=self._patience):
            raise Busy("too much other work is under way: try again in a moment")
        self._holder.has_turn = True
        try:
            yield
        finally:
            self._holder.has_turn = False
            self._turns.release()
