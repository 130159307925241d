"""The inside of a warm child: answers its parent's calls until the parent goes."""

import ctypes
import functools
import gc
import importlib
import os
import signal
import socket
import traceback
from io import BufferedIOBase
from typing import NoReturn

import msgspec

from splitter.ir.errors import IRError

from . import wire

GRACE_SECONDS = 10
OBJECTS_BETWEEN_COLLECTIONS = 1_000_000  # in a copy, whose end frees all at once
COULD_NOT_START = 127  # as a shell says it

is_serving = False


def serve() -> None:
    """Standard input is a socket to the parent; standard output and error are a file that the parent can read."""
    global is_serving
    is_serving = True
    stream = socket.socket(fileno=0).makefile("rwb")
    try:
        wire.send(stream, b"")  # ready
        while True:
            _answer(stream, msgspec.json.decode(wire.receive(stream), type=wire.Request))
    except EOFError:
        os._exit(0)


def printed_so_far() -> str:
    """What the current call has written to standard error, native code included."""
    return os.pread(2, os.fstat(2).st_size, 0).decode(errors="replace").replace("\0", "\ufffd")


def _answer(stream: BufferedIOBase, request: wire.Request) -> None:
    if not (request.native or request.in_copy):
        wire.send(stream, _reply(request))
        return

    # LLVM aborts on some inputs and remembers others. It is loaded once, and used only in copies of this process.
    try:
        if request.native:
            _load(request.library)
        wire.annotations(getattr(importlib.import_module(request.module), request.function))
    except (ImportError, OSError, MemoryError) as error:
        _give_up(error)
    reading, writing = os.pipe()
    copy = os.fork()
    if copy == 0:
        try:
            # In case no one is left to enforce the limit. This timer counts processor time.
            signal.setitimer(signal.ITIMER_PROF, request.seconds + GRACE_SECONDS)
            gc.freeze()
            gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
            with open(writing, "wb") as pipe:
                pipe.write(_reply(request))
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writing)
    with open(reading, "rb") as pipe:
        reply = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(copy, 0)[1])
    wire.send(stream, reply if reply and not status else msgspec.json.encode(wire.Died(status)))


@functools.cache
def _load(library: str) -> object:
    return ctypes.CDLL(library) if library else importlib.import_module("llvmlite.binding")


def _reply(request: wire.Request) -> bytes:
    reply: wire.Reply
    try:
        function = getattr(importlib.import_module(request.module), request.function)
        types, _ = wire.annotations(function)
        arguments = [msgspec.json.decode(raw, type=kind) for raw, kind in zip(request.arguments, types, strict=False)]
        value = function(*arguments, progress=_report) if request.reports else function(*arguments)
        return msgspec.json.encode(wire.Returned(msgspec.Raw(msgspec.json.encode(value))))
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
    return msgspec.json.encode(reply)


def _report(progress: str) -> None:
    os.write(2, wire.PROGRESS + progress.encode() + b"\n")


def _give_up(error: Exception) -> NoReturn:
    """Code that does not load is a fault of the installation, and must not become a verdict on an input."""
    os.write(2, _encodable(f"{type(error).__name__}: {error}").encode())
    os._exit(COULD_NOT_START)


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
