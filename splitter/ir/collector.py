"""Keeps Python's garbage collector out of the way of work on a module."""

import gc


class CollectorPaused:
    """Nearly every object of a module lives to the end, so searching them for garbage only costs time.

    It is a class because importing contextlib would slow the start of corosplit.
    """

    def __enter__(self) -> None:
        self._was_enabled = gc.isenabled()
        gc.disable()

    def __exit__(self, *_: object) -> None:
        if self._was_enabled:
            gc.enable()
