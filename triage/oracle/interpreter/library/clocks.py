"""Clocks and sleeps. All clocks show the scheduler's time, so a sleep takes no steps."""

from splitter.ir.types import IntType

from ..data import Datum, known, signed
from ..freedoms import THE_MACHINE
from ..processor import Processor
from ..scheduling import SECOND
from .model import Model

CLOCK = "the clock"
_MICROSECOND = 1000
#: Shows in a count of milliseconds, and is short for a timeout.
_OTHER_TICK = 1111 * _MICROSECOND


def _long(processor: Processor) -> IntType:
    return IntType(8 * processor.memory.pointer_size)


def read_timespec(processor: Processor, address: Datum) -> int:
    long, memory = _long(processor), processor.memory
    seconds, nanoseconds = (
        signed(known(memory.load(known(address, "reads") + offset, long), "waits for"), long.bits)
        for offset in (0, memory.pointer_size)
    )
    return seconds * SECOND + nanoseconds


def _now(processor: Processor) -> int:
    scheduler = processor.scheduler
    scheduler.poll(CLOCK)
    scheduler.now += int(processor.freedoms.choose(THE_MACHINE, _MICROSECOND, _OTHER_TICK))
    return scheduler.now


def _write_time(processor: Processor, address: Datum, unit: int) -> int:
    seconds, rest = divmod(_now(processor), SECOND)
    processor.memory.store(address, seconds, _long(processor))
    processor.memory.store(address + processor.memory.pointer_size, rest // unit, _long(processor))
    return 0


def _time(processor: Processor, address: Datum) -> int:
    seconds: int = _now(processor) // SECOND + processor.freedoms.choose(THE_MACHINE, 0, 1)
    if address:
        processor.memory.store(address, seconds, _long(processor))
    return seconds


def _sleep(processor: Processor, duration: int) -> int:
    """Among threads a wrong duration shows in their order. A single thread's has to be told."""
    scheduler = processor.scheduler
    if not scheduler.started:
        processor.world.output(CLOCK, b"%d ns" % duration)
    scheduler.wait(CLOCK, scheduler.now + duration)
    return 0


def _clock_nanosleep(processor: Processor, clock: Datum, is_absolute: Datum, time: Datum, left: Datum) -> int:
    return _sleep(processor, read_timespec(processor, time) - (processor.scheduler.now if is_absolute else 0))


MODELS: dict[str, Model] = {
    "_ZNSt6chrono3_V212steady_clock3nowEv": _now,
    "_ZNSt6chrono3_V212system_clock3nowEv": _now,
    "clock_gettime": lambda processor, clock, address: _write_time(processor, address, 1),
    "gettimeofday": lambda processor, address, zone: _write_time(processor, address, _MICROSECOND),
    "time": _time,
    "sleep": lambda processor, seconds: _sleep(processor, known(seconds, "sleeps for") * SECOND),
    "usleep": lambda processor, count: _sleep(processor, known(count, "sleeps for") * _MICROSECOND),
    "nanosleep": lambda processor, duration, left: _sleep(processor, read_timespec(processor, duration)),
    "clock_nanosleep": _clock_nanosleep,
}
