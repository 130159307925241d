"""Keeps a worker's PostgreSQL connections few, however many jobs it has: a server has only 100 to give by default.

A thread needs a turn to work in this process, and gives it up, with its connection, while it waits for a child.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from triage.sandbox import clock

TURNS = 12  # more threads than these would only wait for the GIL

_turns = threading.BoundedSemaphore(TURNS)
_thread = threading.local()


@contextmanager
def turn() -> Iterator[None]:
    """Take it before any lock that a thread with a turn may wait for."""
    if connection.vendor != "postgresql" or connection.in_atomic_block or _has_turn():
        yield
        return
    _take()
    try:
        with clock.long_waits_within(let_go):
            yield
    finally:
        _give_up()


@contextmanager
def let_go() -> Iterator[None]:
    """For a wait. The next query connects again."""
    if not _has_turn() or connection.in_atomic_block:
        yield
        return
    try:
        _give_up()
        yield
    finally:
        _take()


def _has_turn() -> bool:
    return getattr(_thread, "has_turn", False)


def _take() -> None:
    _turns.acquire()
    _thread.has_turn = True


def _give_up() -> None:
    try:
        connection.close()
    finally:
        _thread.has_turn = False
        _turns.release()
