"""Lets one child work while this thread calls others, where a text is large enough for that to pay."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from . import clock
from .limits import CORES

T = TypeVar("T")

#: In characters. A smaller text is done before a second child could have started.
WORTH_A_CHILD = 1 << 20

_thread = threading.local()


def pays(text: str) -> bool:
    return len(text) >= WORTH_A_CHILD and CORES > 1


def is_aside() -> bool:
    """Such a thread has children of its own: the caller, whom someone waits for, keeps the one that is warm."""
    return getattr(_thread, "is_aside", False)


def meanwhile(work: Callable[[], T], text: str) -> Callable[[], T]:
    """Starts work on the text, and gives what waits for the result. Where that does not pay, it is done at once."""
    if not pays(text):
        value = work()
        return lambda: value

    future: Future[T] = Future()

    def settle() -> None:
        _thread.is_aside = True
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    def result() -> T:
        if future.done():
            return future.result()
        with clock.long_wait():
            return future.result()

    threading.Thread(target=settle, name="meanwhile", daemon=True).start()  # a daemon, so that Ctrl-C need not wait
    return result
