"""Holds a child to its time limit, by the time that it has had and not by the wall's.

A child that works is charged its processor time, so neither a busy machine nor a paused one makes it time out. One that
sleeps is charged tick by tick, so that it ends too, and a pause of any length costs it one tick.
"""

import contextlib
import os
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path

from .errors import InfrastructureError

TICKS = 10
LONGEST_TICK = 1.0
#: A child that has not had its time after this many times as long is not being run at all.
PATIENCE = 50
#: A wait is long after this many seconds. Letting go of something for a shorter one would cost more than it saves.
MOMENT = 0.05

Surroundings = Callable[[], contextlib.AbstractContextManager[None]]

_surroundings: ContextVar[Surroundings] = ContextVar("surroundings", default=contextlib.nullcontext)


@contextlib.contextmanager
def long_waits_within(surroundings: Surroundings) -> Iterator[None]:
    """Lets this thread give up something scarce whenever it waits long for a child."""
    token = _surroundings.set(surroundings)
    try:
        yield
    finally:
        _surroundings.reset(token)


def long_wait() -> contextlib.AbstractContextManager[None]:
    """What to wait in."""
    return _surroundings.get()()


def wait_within(seconds: float, session: int, wait: Callable[[float], bool]) -> bool:
    """Whether `wait`, which waits at most the time given, succeeds before the session's processes have had theirs."""
    if wait(min(MOMENT, seconds / TICKS)):
        return True
    with long_wait():
        return _wait_long(seconds, session, wait)


def _wait_long(seconds: float, session: int, wait: Callable[[float], bool]) -> bool:
    tick = min(seconds / TICKS, LONGEST_TICK)
    if wait(tick):  # nearly always, and then nothing is looked up
        return True
    charged = 0.0
    used, _ = _usage(session)
    for _ in range(int(PATIENCE * seconds / tick)):
        if wait(tick):
            return True
        earlier, (used, is_asleep) = used, _usage(session)
        charged += max(used - earlier, tick if is_asleep else 0)
        if charged >= seconds:
            return False
    raise InfrastructureError("a child process was given no processor time")


def _usage(session: int) -> tuple[float, bool]:
    """The processor time of a session, and whether all of it sleeps. Without /proc it always seems to."""
    clock_ticks, is_asleep = 0, True
    for process in filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else ()):
        with contextlib.suppress(OSError, IndexError):
            if os.getsid(int(process)) == session:
                fields = Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2].split()
                clock_ticks += sum(map(int, fields[11:15]))  # its own and its ended children's, in user and kernel mode
                is_asleep &= fields[0] in b"SZ"
    return clock_ticks / os.sysconf("SC_CLK_TCK"), is_asleep
