"""Ends our children, with all that they have started, when we die in any way.

A shell outlives us by a moment. It is told which process groups there are, and kills them when its input ends. That
needs nothing but POSIX; Linux's parent-death signal would reach no grandchild.
"""

import contextlib
import subprocess
import threading
from collections.abc import Iterator

SCRIPT = "trap '' HUP INT TERM; while read -r line; do groups=$line; done; kill -s KILL -- $groups"


class Watcher:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._groups: set[int] = set()
        self._lock = threading.Lock()

    def start(self) -> None:
        """Unless it runs. Call this from a thread that is not confined, or the shell could signal no one."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._process = subprocess.Popen(
                    ["/bin/sh", "-c", SCRIPT],
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    cwd="/",
                    env={},
                    start_new_session=True,
                )
                self._tell()

    @contextlib.contextmanager
    def watching(self, group: int) -> Iterator[None]:
        with self._lock:
            self._groups.add(group)
            self._tell()
        try:
            yield
        finally:
            with self._lock:
                self._groups.discard(group)
                self._tell()

    def _tell(self) -> None:
        assert self._process and self._process.stdin
        with contextlib.suppress(BrokenPipeError):  # the next child starts another
            self._process.stdin.write(" ".join(f"-{group}" for group in self._groups).encode() + b"\n")


WATCHER = Watcher()
