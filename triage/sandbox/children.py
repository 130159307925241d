"""Calls functions in warm, sandboxed Python children, so that users' IR is never parsed in the caller's process.

A child serves one call at a time. It is used again only after a call that returned or raised IRError, and
only while it is small. Native code runs in a copy of the child that lasts for one call.
"""

import contextlib
import functools
import os
import select
import site
import socket
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from splitter.ir.errors import IRError

from . import child, clock, overlap, processes, wire
from .errors import ChildCrash, ChildError, ChildOutOfMemory, ChildTimeout, InfrastructureError
from .limits import DEFAULT_LIMITS, MEGABYTE, Limits, ran_out_of_memory

T = TypeVar("T")

PACKAGES = ("splitter", "triage")
PACKAGE_ROOT = Path(__file__).resolve().parents[2]
STALL_SECONDS = 60
PATIENCE_SECONDS = 0.03  # most calls are over sooner than another child could start
SPARE_CHILDREN = 3
LONGEST_PROGRESS = 100
SURPLUS_SECONDS = 20
LARGEST_IDLE_CHILD = 80 * MEGABYTE
LARGE_REQUEST = 4 * MEGABYTE  # it would make the child too large to keep, so a copy does it

# Our packages are loaded by their paths: in an editable install the folder above them may hold anything.
BOOTSTRAP = f"""
import importlib.util, sys
root, module, libraries = sys.argv[1:4]
del sys.argv[1:4]
sys.path += libraries.split("\\n")
for name in {PACKAGES}:
    spec = importlib.util.spec_from_file_location(name, f"{{root}}/{{name}}/__init__.py")
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
importlib.import_module(module).serve()
"""


class Library(NamedTuple):
    """A toolchain's library, which has children of its own. A rebuilt one has a new `identity`, and gets new ones."""

    path: str
    identity: str
    grants: processes.Grants


def call(
    function: Callable[..., T],
    *arguments: object,
    limits: Limits | None = None,
    native: bool | Library = False,
    in_copy: bool = False,
    imports: tuple[str, ...] = (),
    progress: Callable[[str], None] | None = None,
) -> T:
    """`function(*arguments)`, in a child. Values travel as text or JSON, typed by the function's annotations.

    Pass `native` if the function uses llvmlite, or name the library that it uses. An IRError comes across as it was
    raised; any other failure of the function raises a ChildError, and a failure of ours InfrastructureError.
    Pass `in_copy` if it leaves a large heap behind: ending a copy is quicker than collecting that.
    Name in `imports` what its body imports: a large text is handled in a copy too, and what that imports is lost.
    With `progress`, the function gets a `progress` too, and what it last told that arrives here about once a second.
    """
    if child.is_serving:
        return function(*arguments)
    limits = limits or _pool.limits
    library = native if isinstance(native, Library) else None
    is_large = sum(len(argument) for argument in arguments if isinstance(argument, str | bytes)) > LARGE_REQUEST
    request = wire.Request(function.__module__, function.__name__, bool(native), limits.seconds)
    request.library = library.path if library else ""
    request.in_copy, request.reports = in_copy or is_large, progress is not None
    request.imports = imports
    message = [wire.pack(value) for value in (request, *arguments)]
    with _pool.lent(limits, library) as warm:
        reply = warm.ask(message, limits, progress)
    if isinstance(reply, ChildError):
        raise reply
    if isinstance(reply, wire.Rejected):
        raise _error_class(reply.classes)(reply.message, reply.line, reply.column)
    try:
        value: T = wire.unpack_result(reply, wire.annotations(function)[1])
    except msgspec.DecodeError as error:
        raise ChildCrash(f"{function.__name__} did not return what it promises: {error}") from error
    return value


def configure(limits: Limits) -> None:
    """Sets the limits of calls that name none."""
    _pool.limits = limits


def warm_up(*modules: str) -> None:
    """Starts a child in the background and has it import these, so that the first call finds it ready."""

    def prepare() -> None:
        with contextlib.suppress(InfrastructureError, ChildError):  # the first real call will report a failure
            call(child.load, list(modules))

    threading.Thread(target=prepare, name="warm-up", daemon=True).start()


def _error_class(names: list[str]) -> type[IRError]:
    """The nearest class that this process has loaded. A child's word never makes us import anything."""
    for name in names:
        module, _, attribute = name.partition(":")
        found = vars(sys.modules[module]).get(attribute) if module in sys.modules else None
        if isinstance(found, type) and issubclass(found, IRError):
            return found
    return IRError


@functools.cache
def _launch() -> tuple[str, list[str], processes.Grants]:
    """Python, where its libraries are, and what a child may read: those, and our two packages."""
    libraries = [str(Path(msgspec.__file__).parents[1]), *site.getsitepackages()]
    if site.ENABLE_USER_SITE:
        libraries.append(site.getusersitepackages())
    libraries = [path for path in dict.fromkeys(libraries) if os.path.isdir(path)]
    python = os.path.realpath(sys.executable)
    readable = (
        python,
        sysconfig.get_path("stdlib"),
        os.path.join(sys.base_prefix, "lib"),
        os.path.join(sys.base_prefix, sys.platlibdir),
        *libraries,
        *(str(PACKAGE_ROOT / name) for name in PACKAGES),
    )
    return python, libraries, processes.Grants(read=readable)


def python_command(module: str, *arguments: str) -> list[str]:
    """What calls `serve` in a module of ours."""
    python, libraries, _ = _launch()
    options = ["-I", "-S", "-B", "-X", "utf8", "-c", BOOTSTRAP]
    return [python, *options, str(PACKAGE_ROOT), module, "\n".join(libraries), *arguments]


def python_files() -> tuple[str, ...]:
    """What a child must read in order to run a script of ours."""
    return _launch()[2].read


def _purpose(limits: Limits, library: Library | None) -> tuple[object, ...]:
    """Calls that agree in this can share a child."""
    return limits.memory, limits.output, library, overlap.is_aside()


class WarmChild:
    def __init__(self, limits: Limits, library: Library | None) -> None:
        self.made_for = _purpose(limits, library)
        command, grants = python_command(child.__name__), _launch()[2]
        if library:
            grants = replace(library.grants, read=(*grants.read, *library.grants.read))
        with processes.failures_of_ours():
            self._printed = processes.scratch_file()
            self._socket, theirs = socket.socketpair()
            with theirs:
                stdio = (theirs.fileno(), self._printed.fileno(), self._printed.fileno())
                self.process = processes.Child(command, stdio, grants, limits)
        self._stream = self._socket.makefile("rwb")
        self._socket.settimeout(STALL_SECONDS)
        try:
            wire.receive(self._stream, most=0)
        except (EOFError, OSError) as error:
            printed = self._take_printed()
            self.close()
            raise InfrastructureError(f"a Python child did not start: {printed.strip()[-500:]}") from error

    def ask(
        self, message: list[wire.Packed], limits: Limits, progress: Callable[[str], None] | None
    ) -> list[wire.Part] | wire.Rejected | ChildError:
        """The result. A copy's failure leaves this child as good as new, and is returned; any other is raised."""
        try:
            wire.send(self._stream, message)
            if not clock.wait_within(limits.seconds, self.process.pid, lambda tick: self._has_answered(tick, progress)):
                raise ChildTimeout(limits.time_message)
            head, *result = wire.receive(self._stream, limits.memory)
            reply: wire.Reply = wire.unpack(head, wire.Reply)
        except TimeoutError:
            raise InfrastructureError("a Python child stalled in the middle of a message") from None
        except MemoryError:
            reply = wire.OutOfMemory()
        except (msgspec.DecodeError, ValueError) as error:
            raise ChildCrash(f"the child's answer makes no sense: {error}") from error
        except (EOFError, OSError):
            self.process.wait(1)
            self.process.kill()
            raise _cause_of_death(self.process.status, self._take_printed(), limits) from None

        printed = self._take_printed()
        if isinstance(reply, wire.Raised):
            raise ChildCrash(reply.message, reply.traceback, reply.frames)
        if isinstance(reply, wire.OutOfMemory):
            raise ChildOutOfMemory(limits.memory_message)
        if isinstance(reply, wire.Died):
            return _cause_of_death(reply.status, printed, limits)
        return result if isinstance(reply, wire.Returned) else reply

    def _has_answered(self, seconds: float, progress: Callable[[str], None] | None) -> bool:
        watched = select.poll()
        watched.register(self._socket, select.POLLIN)
        if watched.poll(1000 * seconds):
            return True
        if progress:
            descriptor = self._printed.fileno()
            tail = os.pread(descriptor, LONGEST_PROGRESS, max(os.fstat(descriptor).st_size - LONGEST_PROGRESS, 0))
            if wire.PROGRESS in tail:
                progress(processes.as_text(tail.rpartition(wire.PROGRESS)[2]).partition("\n")[0])
        return False

    def is_small(self) -> bool:
        """Python seldom gives memory back, so a child that has read a large module is not worth keeping."""
        try:
            with open(f"/proc/{self.process.pid}/statm", "rb", buffering=0) as statistics:
                _, resident, shared, *_ = map(int, statistics.read().split())
        except OSError:
            return True
        return (resident - shared) * os.sysconf("SC_PAGE_SIZE") <= LARGEST_IDLE_CHILD

    def close(self) -> None:
        self.process.kill()
        with contextlib.suppress(OSError):  # half a request may be waiting to be flushed
            self._stream.close()
        self._socket.close()
        self._printed.close()

    def _take_printed(self) -> str:
        descriptor = self._printed.fileno()
        size = os.fstat(descriptor).st_size
        if not size:
            return ""
        printed = os.pread(descriptor, size, 0)
        os.ftruncate(descriptor, 0)
        os.lseek(descriptor, 0, os.SEEK_SET)
        return processes.as_text(printed)


def _cause_of_death(status: int, printed: str, limits: Limits) -> ChildError:
    processes.raise_if_ours("a Python child", processes.Finished(status, "", printed))
    if ran_out_of_memory(printed):
        return ChildOutOfMemory(limits.memory_message)
    return ChildCrash(processes.describe_status(status), printed, status=status)


class Pool:
    """Starts children as callers need them, and lets all but a few go when they do not."""

    def __init__(self) -> None:
        self.limits = DEFAULT_LIMITS
        self._idle: list[WarmChild] = []
        self._busy = 0
        self._changed = threading.Condition()
        self._shrinking = False

    @contextlib.contextmanager
    def lent(self, limits: Limits, library: Library | None) -> Iterator[WarmChild]:
        warm = self._take(limits, library)
        reusable = False
        try:
            warm = warm or WarmChild(limits, library)
            yield warm
            reusable = warm.is_small()
        finally:
            if warm and not reusable:
                warm.close()
            self._give_back(warm if reusable else None)

    def _take(self, limits: Limits, library: Library | None) -> WarmChild | None:
        with self._changed:
            self._changed.wait_for(lambda: self._idle or not self._busy, PATIENCE_SECONDS)
            self._busy += 1
            for warm in reversed(self._idle.copy()):
                if warm.process.wait(0):
                    self._idle.remove(warm)
                    warm.close()
                elif warm.made_for == _purpose(limits, library):
                    self._idle.remove(warm)
                    return warm
        return None

    def _give_back(self, warm: WarmChild | None) -> None:
        with self._changed:
            self._busy -= 1
            if warm:
                self._idle.append(warm)
            self._changed.notify()
            if len(self._idle) > SPARE_CHILDREN and not self._shrinking:
                self._shrinking = True
                timer = threading.Timer(SURPLUS_SECONDS, self._shrink)
                timer.daemon = True
                timer.start()

    def _shrink(self) -> None:
        with self._changed:
            self._shrinking = False
            surplus, self._idle = self._idle[:-SPARE_CHILDREN], self._idle[-SPARE_CHILDREN:]
        for warm in surplus:
            warm.close()


_pool = Pool()
