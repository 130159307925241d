"""What event loops wait on under Linux: epoll, eventfd, timerfd and pipes. Files and sockets are left to the world."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeVar

from splitter.ir.types import I32

from ..data import Datum, known
from ..halts import NotModelled
from ..processor import Processor
from ..scheduling import SECOND
from .clocks import read_timespec
from .model import EAGAIN, Declined, Model, succeed
from .objects import image, number_from
from .printing import STDERR, STDOUT
from .threads import fail_with

_READABLE, _WRITABLE, _HUNG_UP, _ONE_SHOT, _ON_EDGE = 1, 4, 0x10, 1 << 30, 1 << 31
_NONBLOCKING, _SEMAPHORE, _ABSOLUTE = 0x800, 1, 1
_REMOVE, _GET_FLAGS, _SET_FLAGS = 2, 3, 4
#: Far from the small numbers that are made up for unknown functions' results.
_FIRST_NUMBER = 700
_PIPE_ROOM = 1 << 16
_TERMINALS = {1: STDOUT, 2: STDERR}
#: The key on which threads wait for any descriptor to change.
_ANY_CHANGE = "a descriptor"


class _File:
    flags = 0
    #: Counts what makes an edge for epoll.
    changes = 0
    #: When it next changes by itself.
    deadline: int | None = None

    def events(self, now: int) -> int:
        return 0

    def read(self, size: int, now: int) -> bytes:
        raise NotModelled("reading this kind of descriptor")

    def write(self, data: bytes) -> None:
        raise NotModelled("writing this kind of descriptor")


class _Counter(_File):
    def __init__(self, count: int) -> None:
        self.count = count

    def events(self, now: int) -> int:
        return _WRITABLE | _READABLE * bool(self.count)

    def read(self, size: int, now: int) -> bytes:
        taken = 1 if self.flags & _SEMAPHORE else self.count
        self.count -= taken
        return taken.to_bytes(8, "little")

    def write(self, data: bytes) -> None:
        self.count += int.from_bytes(data, "little")
        self.changes += 1


class _Timer(_File):
    interval = 0

    def events(self, now: int) -> int:
        return _READABLE * (self.deadline is not None and self.deadline <= now)

    def read(self, size: int, now: int) -> bytes:
        assert self.deadline is not None
        count = 1 + (now - self.deadline) // self.interval if self.interval else 1
        self.deadline = self.deadline + count * self.interval if self.interval else None
        self.changes += 1
        return count.to_bytes(8, "little")


class _Outlet(_File):
    """The end of a pipe that is read."""

    def __init__(self) -> None:
        self.held = bytearray()
        self.is_fed = True

    def events(self, now: int) -> int:
        return _READABLE * bool(self.held) | _HUNG_UP * (not self.is_fed)

    def read(self, size: int, now: int) -> bytes:
        data, self.held = bytes(self.held[:size]), self.held[size:]
        return data


class _Inlet(_File):
    def __init__(self, outlet: _Outlet) -> None:
        self.outlet = outlet

    def events(self, now: int) -> int:
        return _WRITABLE

    def write(self, data: bytes) -> None:
        self.outlet.held += data
        self.outlet.changes += 1
        if len(self.outlet.held) > _PIPE_ROOM:
            raise NotModelled("a pipe that is full")


@dataclass
class _Interest:
    events: int
    #: The program's own word, and its mask.
    data: tuple[bytearray, bytearray]
    reported: int | None = None


class _Poller(_File):
    def __init__(self) -> None:
        self.interests: dict[_File, _Interest] = {}
        self.has_unknown = False

    def ready(self, now: int, most: int) -> list[tuple[int, _Interest]]:
        found: list[tuple[int, _Interest]] = []
        for file, interest in self.interests.items():
            events = file.events(now) & (interest.events | _HUNG_UP)
            is_old = interest.reported == file.changes if interest.events & _ON_EDGE else False
            is_spent = interest.events & _ONE_SHOT and interest.reported is not None
            if events and not is_old and not is_spent and len(found) < most:
                interest.reported = file.changes
                found.append((events, interest))
        return found


class _Files(dict[int, _File]):
    """Those that are open, by their numbers."""


File = TypeVar("File", bound=_File)


def _file(processor: Processor, number: Datum, kind: type[File]) -> File:
    file = processor.state_of(_Files).get(number)
    if not isinstance(file, kind):
        raise Declined
    return file


def _open(processor: Processor, file: _File, flags: Datum = 0) -> int:
    files = processor.state_of(_Files)
    number = max(files, default=_FIRST_NUMBER) + 1
    files[number], file.flags = file, known(flags, "opens a descriptor with")
    return number


def _pipe(processor: Processor, numbers: Datum, flags: Datum = 0) -> int:
    outlet = _Outlet()
    processor.memory.store(numbers, _open(processor, outlet, flags), I32)
    processor.memory.store(numbers + 4, _open(processor, _Inlet(outlet), flags), I32)
    return 0


def _close(processor: Processor, number: Datum) -> int:
    file, files = _file(processor, number, _File), processor.state_of(_Files)
    del files[number]
    for other in files.values():
        if isinstance(other, _Poller):
            other.interests.pop(file, None)
    if isinstance(file, _Inlet):
        file.outlet.is_fed = False
        file.outlet.changes += 1
        processor.scheduler.wake(_ANY_CHANGE)
    return 0


def _read(processor: Processor, number: Datum, target: Datum, size: Datum) -> int:
    file, scheduler = _file(processor, number, _File), processor.scheduler
    while not file.events(scheduler.now) & (_READABLE | _HUNG_UP):
        if file.flags & _NONBLOCKING:
            scheduler.poll(_ANY_CHANGE)
            return fail_with(processor, EAGAIN)
        scheduler.wait(_ANY_CHANGE, file.deadline)
    data = file.read(known(size, "takes for a length"), scheduler.now)
    processor.memory.write(target, data)
    return len(data)


def _write(processor: Processor, number: Datum, start: Datum, size: Datum) -> Datum:
    file = None if number in _TERMINALS else _file(processor, number, _File)
    data = processor.memory.defined_bytes(start, known(size, "takes for a length"))
    if file is None:
        processor.world.output(_TERMINALS[number], data)
    else:
        file.write(data)
        processor.scheduler.wake(_ANY_CHANGE)
    return size


def _fcntl(processor: Processor, number: Datum, command: Datum, *arguments: Datum) -> int:
    file = _file(processor, number, _File)
    if command == _SET_FLAGS:
        file.flags = file.flags & ~_NONBLOCKING | arguments[0] & _NONBLOCKING
    elif not 0 < command <= _GET_FLAGS:
        raise NotModelled(f"the command {command} of fcntl")
    return file.flags & _NONBLOCKING if command == _GET_FLAGS else 0


def _set_timer(processor: Processor, number: Datum, flags: Datum, setting: Datum, earlier: Datum) -> int:
    timer, now = _file(processor, number, _Timer), processor.scheduler.now
    if earlier:
        left = max((timer.deadline or now) - now, 0)
        processor.memory.write(earlier, image(processor, [*divmod(timer.interval, SECOND), *divmod(left, SECOND)]))
    timer.interval, time = read_timespec(processor, setting), read_timespec(processor, setting + 16)
    timer.deadline = time + (0 if flags & _ABSOLUTE else now) if time else None
    timer.changes += 1
    processor.scheduler.wake(_ANY_CHANGE)
    return 0


def _data_offset(processor: Processor) -> int:
    """An epoll_event is packed on x86 alone."""
    return 4 if processor.program.original.triple.startswith("x86") else 8


def _control(processor: Processor, number: Datum, operation: Datum, watched: Datum, event: Datum) -> int:
    poller = _file(processor, number, _Poller)
    poller.has_unknown |= watched not in processor.state_of(_Files)
    file = _file(processor, watched, _File)
    if operation == _REMOVE:
        poller.interests.pop(file, None)
        return 0
    events = known(processor.memory.load(event, I32), "waits for")
    poller.interests[file] = _Interest(events, processor.memory.read(event + _data_offset(processor), 8))
    processor.scheduler.wake(_ANY_CHANGE)
    return 0


def _wait(processor: Processor, number: Datum, target: Datum, most: Datum, timeout: Datum, *ignored: Datum) -> int:
    poller, scheduler = _file(processor, number, _Poller), processor.scheduler
    if poller.has_unknown:
        raise NotModelled("waiting for a socket or a file")
    milliseconds = number_from(timeout, 32)
    ends = [scheduler.now + milliseconds * SECOND // 1000] if milliseconds >= 0 else []
    if not milliseconds:
        scheduler.poll(_ANY_CHANGE)
    while not (ready := poller.ready(scheduler.now, most)) and all(scheduler.now < end for end in ends):
        coming = [file.deadline for file in poller.interests if file.deadline and file.deadline > scheduler.now]
        scheduler.wait(_ANY_CHANGE, min(coming + ends, default=None))
    offset = _data_offset(processor)
    for index, (events, interest) in enumerate(ready):
        processor.memory.store(target + index * (offset + 8), events, I32)
        processor.memory.write(target + index * (offset + 8) + offset, *interest.data)
    return len(ready)


MODELS: dict[str, Model] = {
    **dict.fromkeys(("epoll_create", "epoll_create1"), lambda processor, flags: _open(processor, _Poller())),
    "eventfd": lambda processor, count, flags: _open(processor, _Counter(count), flags),
    "timerfd_create": lambda processor, clock, flags: _open(processor, _Timer(), flags),
    **dict.fromkeys(("pipe", "pipe2"), _pipe),
    "close": _close,
    "read": _read,
    "write": _write,
    **dict.fromkeys(("fcntl", "fcntl64"), _fcntl),
    "timerfd_settime": _set_timer,
    "epoll_ctl": _control,
    **dict.fromkeys(("epoll_wait", "epoll_pwait"), _wait),
    "isatty": succeed,
}
