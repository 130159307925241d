"""Starts a child process that can read only what it is granted, write nothing, and reach no one.

Confinement holds for the thread that applies it, and every process that this thread starts. So each
child has a throw-away thread that confines itself, starts the child and waits for it. That is quicker than
`preexec_fn`, and it lets a caller wait with a time limit and without polling.
"""

import contextlib
import functools
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import IO

from . import clock, confinement, orphans, streams
from .errors import InfrastructureError
from .limits import NO_LIMIT, Limits, can_limit_memory

# Programs and libraries, and none of the places where people keep data: not /usr/local, /opt or /etc as a whole.
SYSTEM_PATHS = ("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/dev/zero")
LAUNCH_PATHS = ("/bin/sh", "/etc/ld.so.cache", "/dev/urandom")
SIGNALS_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
SIGNAL_NAMES = {known.value: known.name for known in signal.Signals}
SHELL_COULD_NOT_START_IT = (126, 127)


@dataclass(frozen=True)
class Grants:
    """All that a child may touch. A path covers what is below it."""

    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    system: tuple[str, ...] = SYSTEM_PATHS
    folder: str = "/"  # where it starts


@dataclass(frozen=True)
class Finished:
    """How a child ended. `status` is minus the signal's number if one ended it."""

    status: int
    stdout: str
    stderr: str
    seconds: float = 0.0
    timed_out: bool = False
    flooded: bool = False  # it printed past the limit; what it printed is not kept

    @property
    def succeeded(self) -> bool:
        return self.status == 0 and not self.timed_out and not self.flooded


def is_confining() -> bool:
    """Whether this kernel has Landlock and seccomp. Without them children can reach files or the network."""
    return confinement.has_landlock() and confinement.has_seccomp()


@functools.lru_cache(maxsize=64)
def program_files(path: str, libraries: tuple[str, ...]) -> tuple[str, ...]:
    """What a program of LLVM's must read in order to start: itself, its prefix's `lib`, and what it loads."""
    prefix, folder = os.path.split(os.path.dirname(path))
    own = (path, os.path.join(prefix, "lib")) if folder == "bin" else (path,)
    covered = tuple(f"{granted}/" for granted in (*SYSTEM_PATHS, *own))
    return (*own, *(file for file in map(os.path.realpath, libraries) if not file.startswith(covered)))


def run(command: Sequence[str], stdin: str | bytes, grants: Grants, limits: Limits) -> Finished:
    """Runs a command to its end or its limit. Raises InfrastructureError if that end says nothing about it."""
    with failures_of_ours(), scratch_file() as source, scratch_file() as stdout, scratch_file() as stderr:
        streams.write(source, stdin)
        source.seek(0)
        started = time.perf_counter()
        child = Child(command, (source.fileno(), stdout.fileno(), stderr.fileno()), grants, limits)
        try:
            timed_out = not clock.wait_within(limits.seconds, child.pid, child.wait)
        finally:
            child.kill()
        seconds = time.perf_counter() - started
        if max(stdout.seek(0, os.SEEK_END), stderr.seek(0, os.SEEK_END)) >= limits.output:
            return Finished(child.status, "", "", seconds, flooded=True)
        finished = Finished(child.status, contents(stdout), contents(stderr), seconds, timed_out)
    if not timed_out:
        raise_if_ours(command[0], finished)
    return finished


def raise_if_ours(program: str, finished: Finished) -> None:
    """Raises InfrastructureError if a child that we did not stop ended for a reason outside itself."""
    if -finished.status in SIGNALS_FROM_OUTSIDE:
        raise InfrastructureError(f"{program} was ended from outside, by {describe_status(finished.status)}")
    if finished.status in SHELL_COULD_NOT_START_IT:
        raise InfrastructureError(f"{program} did not start: {finished.stderr.strip()[-300:]}")
    if finished.status and "output stream: No space left on device" in finished.stderr:
        raise InfrastructureError(f"{program} could not write its output: the disk is full")


class Child:
    """A confined and limited process in a session of its own, which ends when we do."""

    def __init__(self, command: Sequence[str], stdio: tuple[int, int, int], grants: Grants, limits: Limits) -> None:
        self._ended = threading.Event()
        started: Future[subprocess.Popen[bytes]] = Future()
        arguments = (_limited(command, limits), stdio, grants, started)
        try:
            orphans.WATCHER.start()
            threading.Thread(target=self._keep, args=arguments, name="sandbox", daemon=True).start()
            self._process = started.result()
        except (OSError, RuntimeError) as error:
            raise InfrastructureError(f"{command[0]} did not start: {error}") from error

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def returncode(self) -> int:
        return self._process.returncode

    @property
    def status(self) -> int:
        """Minus the signal's number if one ended it, also behind a wrapper script, whose shell adds 128."""
        status = self.returncode
        return 128 - status if status - 128 in SIGNAL_NAMES else status

    def wait(self, seconds: float) -> bool:
        """Whether the child has ended within this time."""
        return self._ended.wait(seconds) if seconds else self._ended.is_set()

    def kill(self) -> None:
        """Ends the child and whatever it started."""
        if not self._ended.is_set():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self._ended.wait()

    def _keep(
        self,
        command: list[str],
        stdio: tuple[int, int, int],
        grants: Grants,
        started: "Future[subprocess.Popen[bytes]]",
    ) -> None:
        try:
            read = (*LAUNCH_PATHS, *grants.system, *grants.read)
            confinement.confine_this_thread(read, (os.devnull, *grants.write))
            process = subprocess.Popen(
                command,
                stdin=stdio[0],
                stdout=stdio[1],
                stderr=stdio[2],
                cwd=grants.folder,
                env=grants.environment,
                start_new_session=True,  # or Ctrl-C in the terminal would reach the child and look like its crash
            )
        except Exception as error:
            started.set_exception(error)
            return
        with orphans.WATCHER.watching(process.pid):
            started.set_result(process)
            process.wait()
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)  # what it left behind
        self._ended.set()


def _limited(command: Sequence[str], limits: Limits) -> list[str]:
    """The shell sets the limits, as `prlimit` is Linux's alone. The command is its arguments, never its script."""
    blocks = -(-limits.output // 512)
    is_limited = can_limit_memory() and limits.memory != NO_LIMIT
    memory = f"ulimit -v {limits.memory // 1024} 2>&-; " if is_limited else ""  # it fails under a lower limit
    script = f'ulimit -c 0; ulimit -f {blocks}; {memory}unset PWD; exec "$@"'
    return ["/bin/sh", "-c", script, "sh", *command]


def scratch_file() -> IO[bytes]:
    """A file without a name; in memory where the system has such files, so that a full disk cannot spoil a run."""
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("corotriage"), "w+b")
    return tempfile.TemporaryFile()


@contextlib.contextmanager
def scratch_folder() -> Iterator[str]:
    with failures_of_ours(), tempfile.TemporaryDirectory(prefix="corotriage-") as folder:
        yield folder


def contents(file: IO[bytes]) -> str:
    """As `as_text` gives them."""
    length = file.seek(0, os.SEEK_END)
    file.seek(0)
    return _without_nuls(streams.read_text(file, length, errors="replace"))


def as_text(printed: bytes) -> str:
    """What a child printed, as text that JSON and any database can hold."""
    return _without_nuls(printed.decode(errors="replace"))


def _without_nuls(text: str) -> str:
    return text.replace("\0", "\ufffd")


def describe_status(status: int) -> str:
    if status >= 0:
        return f"exit status {status}"
    return SIGNAL_NAMES.get(-status, f"signal {-status}")


@contextlib.contextmanager
def failures_of_ours() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InfrastructureError(f"a child process could not be run: {error}") from error
