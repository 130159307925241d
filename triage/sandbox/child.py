"""The inside of a warm child: answers its parent's calls until the parent goes."""

import ctypes
import functools
import gc
import importlib
import os
import signal
import socket
import traceback
from collections.abc import Callable, Sequence
from io import BufferedIOBase
from typing import NoReturn, TypeVar

import msgspec

from splitter.ir.errors import IRError

from . import wire

Share = TypeVar("Share")
T = TypeVar("T")

GRACE_SECONDS = 10
OBJECTS_BETWEEN_COLLECTIONS = 1_000_000  # in a copy, whose end frees all at once
COULD_NOT_START = 127  # as a shell says it

is_serving = False
_seconds = 0.0  # that the current call may take


def serve() -> None:
    """Standard input is a socket to the parent; standard output and error are a file that the parent can read."""
    global is_serving, _seconds
    is_serving = True
    stream = socket.socket(fileno=0).makefile("rwb")
    try:
        wire.send(stream, [])  # ready
        while True:
            arguments = wire.receive(stream)
            request: wire.Request = wire.unpack(arguments.pop(0), wire.Request)
            _seconds = request.seconds
            _answer(stream, request, arguments)
            arguments.clear()
    except EOFError:
        os._exit(0)


def load(modules: list[str]) -> None:
    for module in modules:
        importlib.import_module(module)


def printed_so_far() -> str:
    """What the current call has written to standard error, native code included."""
    return os.pread(2, os.fstat(2).st_size, 0).decode(errors="replace").replace("\0", "\ufffd")


def map_in_copies(function: Callable[[Share], T], shares: Sequence[Share], result: type[T]) -> list[T]:
    """In a child, all shares are worked on at once. One whose copy fails is done again here, to fail in the open."""
    if not is_serving or len(shares) < 2:
        return list(map(function, shares))

    def work_on(share: Share, pipe: BufferedIOBase) -> None:
        pipe.write(msgspec.json.encode(function(share)))

    copies = [_Copy(functools.partial(work_on, share)) for share in shares]
    endings = [copy.wait() for copy in copies]
    return [
        function(share) if status else msgspec.json.decode(answer, type=result)
        for share, (status, answer) in zip(shares, endings, strict=True)
    ]


class _Copy:
    """A copy of this process that does one piece of work."""

    def __init__(self, work: Callable[[BufferedIOBase], None]) -> None:
        self._reading, writing = os.pipe()
        self._pid = os.fork()
        if self._pid == 0:
            try:
                # In case no one is left to enforce the limit, or to read. This timer counts processor time.
                signal.setitimer(signal.ITIMER_PROF, _seconds + GRACE_SECONDS)
                os.close(self._reading)
                gc.freeze()
                gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
                with open(writing, "wb") as pipe:
                    work(pipe)
                os._exit(0)
            finally:
                os._exit(1)
        os.close(writing)

    def wait(self) -> tuple[int, bytes]:
        """Its exit status, and what the work wrote."""
        with open(self._reading, "rb") as pipe:
            answer = pipe.read()
        return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1]), answer


def _answer(stream: BufferedIOBase, request: wire.Request, arguments: list[wire.Part]) -> None:
    if not (request.native or request.in_copy):
        wire.send(stream, _reply(request, arguments))
        return

    # LLVM aborts on some inputs and remembers others. It is loaded once, and used only in copies of this process.
    try:
        if request.native:
            _load(request.library)
        if not request.library:
            load(["splitter.versions"])  # nearly every call needs it, and what a copy imports is lost with it
        load(list(request.imports))
        wire.annotations(getattr(importlib.import_module(request.module), request.function))
    except (ImportError, OSError, MemoryError) as error:
        _give_up(error)

    def answer_directly(pipe: BufferedIOBase) -> None:
        """The parent need not wait for the copy to give its memory back."""
        reply = _reply(request, arguments)
        pipe.write(b"answering")
        pipe.flush()
        wire.send(stream, reply)

    copy = _Copy(answer_directly)
    arguments.clear()
    status, has_begun = copy.wait()
    if not has_begun:
        wire.send(stream, [wire.pack(wire.Died(status))])
    elif status:
        _give_up(OSError("a copy ended in the middle of its answer"))


@functools.cache
def _load(library: str) -> object:
    return ctypes.CDLL(library) if library else importlib.import_module("llvmlite.binding")


def _reply(request: wire.Request, parts: list[wire.Part]) -> list[wire.Packed]:
    reply: wire.Reply
    try:
        function = getattr(importlib.import_module(request.module), request.function)
        types, result = wire.annotations(function)
        arguments = list(map(wire.unpack, parts, types))
        value = function(*arguments, progress=_report) if request.reports else function(*arguments)
        return [wire.pack(wire.Returned()), *wire.pack_result(value, result)]
    except IRError as error:
        classes = [f"{kind.__module__}:{kind.__name__}" for kind in type(error).__mro__]
        reply = wire.Rejected(classes, _encodable(error.message), error.line, error.column)
    except ImportError as error:
        _give_up(error)
    except MemoryError:
        reply = wire.OutOfMemory()
    except Exception as error:
        frames = [
            f"{frame.f_globals.get('__name__')}.{frame.f_code.co_qualname}"
            for frame, _ in traceback.walk_tb(error.__traceback__)
        ]
        message = f"{type(error).__name__}: {error}".removesuffix(": ")
        reply = wire.Raised(_encodable(message), _encodable(traceback.format_exc()), tuple(reversed(frames[1:][-50:])))
    return [wire.pack(reply)]


def _report(progress: str) -> None:
    os.write(2, wire.PROGRESS + progress.encode() + b"\n")


def _give_up(error: Exception) -> NoReturn:
    """A fault of ours, such as code that does not load, must not become a verdict on an input."""
    os.write(2, _encodable(f"{type(error).__name__}: {error}").encode())
    os._exit(COULD_NOT_START)


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
