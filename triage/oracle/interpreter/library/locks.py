"""Mutexes, condition variables, semaphores, futexes and things that are done once.

Their state is kept here, by address, and not in their bytes. Each use checks that the object still exists.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial

from splitter.ir.types import I8, I32

from ..data import Datum, known, ones
from ..processor import Processor
from ..scheduling import SECOND, Task
from ..threads import Thrown
from .clocks import read_timespec
from .model import EAGAIN, EBUSY, ETIMEDOUT, Declined, Model, succeed
from .objects import address_of, call
from .threads import fail_with

_RECURSIVE = 1
_FUTEX_CALLS = {"x86_64": 202, "i386": 240, "i686": 240, "arm": 240, "aarch64": 98, "riscv64": 98}
_FUTEX_WAIT, _FUTEX_WAKE, _FUTEX_WAIT_BITSET, _FUTEX_WAKE_BITSET, _FUTEX_COMMAND = 0, 1, 9, 10, 0x7F


class _Locks:
    def __init__(self) -> None:
        #: The thread that holds each alone, and how many holds there are, shared ones too.
        self.owners: dict[int, Task] = {}
        self.holds: Counter[int] = Counter()
        #: The value of each semaphore.
        self.permits: Counter[int] = Counter()
        #: For each barrier, how many threads it takes and how many have come.
        self.barriers: dict[int, tuple[int, int]] = {}


def _existing(processor: Processor, address: Datum) -> int:
    processor.memory.reach(address, 1)
    return int(address)


def _deadline(processor: Processor, clock_and_time: tuple[Datum, ...]) -> int | None:
    return read_timespec(processor, clock_and_time[-1]) if clock_and_time else None


def _await(processor: Processor, address: Datum, is_free: Callable[[], bool], deadline: int | None) -> bool:
    scheduler = processor.scheduler
    scheduler.poll(_existing(processor, address))
    while not is_free():
        if deadline == 0 or not scheduler.wait(address, deadline):
            return False
        _existing(processor, address)
    return True


def _expect_waker(processor: Processor, deadline: int | None) -> None:
    """If the module has started no thread, only unknown code can end the wait."""
    if deadline is None and not processor.scheduler.started:
        raise Declined


# Mutexes and read-write locks


def _take(processor: Processor, lock: Datum, deadline: int | None = None, is_shared: bool = False) -> bool:
    """A deadline of 0 only tries. Without one, a thread gets a lock that it would otherwise wait for in vain."""
    locks, task = processor.state_of(_Locks), processor.scheduler.current

    def is_free() -> bool:
        if lock in locks.owners:
            return locks.owners[lock] is task and deadline is None
        return is_shared or not locks.holds[lock] or (deadline is None and not processor.scheduler.started)

    if not _await(processor, lock, is_free, deadline):
        return False
    locks.holds[lock] += 1
    if not is_shared:
        locks.owners[lock] = task
    return True


def _let_go(processor: Processor, lock: Datum) -> None:
    locks = processor.state_of(_Locks)
    locks.holds[_existing(processor, lock)] -= 1
    if locks.holds[lock] <= 0:
        del locks.holds[lock]
        locks.owners.pop(lock, None)


def _locking(stem: str, verb: str, take: Callable[[Processor, Datum, int | None], bool]) -> dict[str, Model]:
    """The functions that wait for a lock, that wait until a time, and that only try."""

    def lock(processor: Processor, address: Datum, *limit: Datum) -> int:
        return 0 if take(processor, address, _deadline(processor, limit)) else ETIMEDOUT

    models: dict[str, Model] = {f"{stem}_{limit}{verb}": lock for limit in _LIMITS}
    return models | {f"{stem}_try{verb}": lambda processor, address: 0 if take(processor, address, 0) else EBUSY}


def _unlock(processor: Processor, lock: Datum) -> int:
    _let_go(processor, lock)
    processor.scheduler.wake(lock)
    return 0


def _kind_of(processor: Processor, mutex: Datum) -> int:
    """Its address. glibc's static initializers write it."""
    return known(mutex, "locks") + 8 + processor.memory.pointer_size


def _init_mutex(processor: Processor, mutex: Datum, attributes: Datum) -> int:
    processor.memory.store(_kind_of(processor, mutex), processor.memory.load(attributes, I32) if attributes else 0, I32)
    return 0


def _set_kind(processor: Processor, attributes: Datum, kind: Datum = 0) -> int:
    processor.memory.store(attributes, kind, I32)
    return 0


def _take_mutex(processor: Processor, mutex: Datum, deadline: int | None) -> bool:
    is_own = processor.state_of(_Locks).owners.get(mutex) is processor.scheduler.current
    if is_own and deadline is not None and processor.memory.load(_kind_of(processor, mutex), I32) == _RECURSIVE:
        deadline = None
    return _take(processor, mutex, deadline)


# Condition variables


def _wait(processor: Processor, condition: Datum, mutex: Datum, *limit: Datum) -> int:
    deadline = _deadline(processor, limit)
    _expect_waker(processor, deadline)
    _let_go(processor, mutex)
    is_woken = processor.scheduler.wake_and_wait(mutex, _existing(processor, condition), deadline)
    _take(processor, mutex)
    return 0 if is_woken else ETIMEDOUT


def _notifying(most: int | None) -> Model:
    def notify(processor: Processor, condition: Datum) -> int:
        processor.scheduler.wake(_existing(processor, condition), most)
        return 0

    return notify


# Semaphores and barriers


def _init_semaphore(processor: Processor, semaphore: Datum, is_shared: Datum, value: Datum) -> int:
    processor.state_of(_Locks).permits[_existing(processor, semaphore)] = known(value, "counts from")
    return 0


def _acquire(processor: Processor, semaphore: Datum, deadline: int | None) -> int:
    permits = processor.state_of(_Locks).permits
    if not permits[semaphore]:
        _expect_waker(processor, deadline)
    if not _await(processor, semaphore, lambda: permits[semaphore] > 0, deadline):
        return fail_with(processor, ETIMEDOUT if deadline else EAGAIN)
    permits[semaphore] -= 1
    return 0


def _post(processor: Processor, semaphore: Datum) -> int:
    processor.state_of(_Locks).permits[_existing(processor, semaphore)] += 1
    processor.scheduler.wake(semaphore)
    return 0


def _init_barrier(processor: Processor, barrier: Datum, attributes: Datum, count: Datum) -> int:
    processor.state_of(_Locks).barriers[_existing(processor, barrier)] = (known(count, "counts to"), 0)
    return 0


def _arrive(processor: Processor, barrier: Datum) -> int:
    barriers = processor.state_of(_Locks).barriers
    if _existing(processor, barrier) not in barriers:
        raise Declined
    needed, arrived = barriers[barrier]
    barriers[barrier] = (needed, (arrived + 1) % needed)
    if arrived + 1 < needed:
        processor.scheduler.wait(barrier)
        return 0
    processor.scheduler.wake(barrier)
    return -1  # PTHREAD_BARRIER_SERIAL_THREAD


# Futexes


def _futex_wait(processor: Processor, word: Datum, expected: Datum, deadline: int | None) -> int:
    """Returns the error, or 0."""
    if known(processor.memory.load(word, I32), "waits on") != known(expected, "waits for") & ones(32):
        return EAGAIN
    _expect_waker(processor, deadline)
    return 0 if processor.scheduler.wait(word, deadline) else ETIMEDOUT


def _syscall(processor: Processor, number: Datum, *arguments: Datum) -> int:
    architecture = processor.program.module.triple.partition("-")[0]
    if number != _FUTEX_CALLS.get(architecture) or len(arguments) < 3:
        raise Declined
    word, operation, value, time, *_ = (*arguments, 0)
    command = known(operation, "asks the kernel for") & _FUTEX_COMMAND
    if command in (_FUTEX_WAKE, _FUTEX_WAKE_BITSET):
        return processor.scheduler.wake(known(word, "wakes"), known(value, "wakes") & ones(32))
    if command not in (_FUTEX_WAIT, _FUTEX_WAIT_BITSET):
        raise Declined
    start = processor.scheduler.now if command == _FUTEX_WAIT else 0
    error = _futex_wait(processor, word, value, start + read_timespec(processor, time) if time else None)
    return error and fail_with(processor, error)


def _await_future(
    processor: Processor, base: Datum, word: Datum, expected: Datum, is_timed: Datum, *time: Datum
) -> int:
    deadline = known(time[0], "waits for") * SECOND + known(time[1], "waits for") if is_timed else None
    return int(_futex_wait(processor, word, expected, deadline) != ETIMEDOUT)


# Once


def _acquire_guard(processor: Processor, guard: Datum) -> int:
    """Of a local static. Whoever gets 1 makes the object, and holds the guard meanwhile."""
    _take(processor, guard)
    if not processor.memory.load(guard, I8):
        return 1
    return _unlock(processor, guard)


def _release_guard(processor: Processor, guard: Datum) -> None:
    processor.memory.store(guard, 1, I8)
    _unlock(processor, guard)


def _once(processor: Processor, flag: Datum, function: Datum) -> int:
    if _acquire_guard(processor, flag):
        try:
            call(processor, function)
        except Thrown:
            _unlock(processor, flag)
            raise
        _release_guard(processor, flag)
    return 0


def _once_proxy(processor: Processor) -> None:
    """std::call_once leaves what is to be called in a thread-local variable."""
    place = processor.program.on_thread(address_of(processor, "_ZSt11__once_call"), processor.identity)
    call(processor, processor.memory.load(place))


_CONDITION, _FUTURE = "_ZNSt18condition_variable", "_ZNSt28__atomic_futex_unsigned_base"
_UNTIL = "EPjjbNSt6chrono8durationIlSt5ratioILl1ELl1EEEENS2_IlS3_ILl1ELl1000000000EEEE"
_LIMITS = ("", "timed", "clock")

MODELS: dict[str, Model] = {
    "pthread_mutex_init": _init_mutex,
    "pthread_mutexattr_init": _set_kind,
    "pthread_mutexattr_settype": _set_kind,
    **_locking("pthread_mutex", "lock", _take_mutex),
    **_locking("pthread_spin", "lock", _take),
    **_locking("pthread_rwlock", "wrlock", _take),
    **_locking("pthread_rwlock", "rdlock", partial(_take, is_shared=True)),
    **{f"pthread_{kind}_unlock": _unlock for kind in ("mutex", "rwlock", "spin")},
    **{f"pthread_{kind}_init": succeed for kind in ("rwlock", "spin", "cond", "condattr")},
    **{f"pthread_{kind}_destroy": succeed for kind in ("mutex", "mutexattr", "rwlock", "spin", "cond", "condattr")},
    **dict.fromkeys(("pthread_condattr_setclock", "pthread_barrier_destroy", "sem_destroy"), succeed),
    **{f"pthread_cond_{limit}wait": _wait for limit in _LIMITS},
    "pthread_cond_signal": _notifying(1),
    "pthread_cond_broadcast": _notifying(None),
    **{f"{_CONDITION}{member}Ev": succeed for member in ("C1", "C2", "D1", "D2")},
    f"{_CONDITION}10notify_oneEv": _notifying(1),
    f"{_CONDITION}10notify_allEv": _notifying(None),
    f"{_CONDITION}4waitERSt11unique_lockISt5mutexE": (
        lambda processor, condition, lock: _wait(processor, condition, processor.memory.load(lock))
    ),
    "sem_init": _init_semaphore,
    "sem_post": _post,
    "sem_trywait": lambda processor, semaphore: _acquire(processor, semaphore, 0),
    **dict.fromkeys(
        (f"sem_{limit}wait" for limit in _LIMITS),
        lambda processor, semaphore, *limit: _acquire(processor, semaphore, _deadline(processor, limit)),
    ),
    "pthread_barrier_init": _init_barrier,
    "pthread_barrier_wait": _arrive,
    "syscall": _syscall,
    f"{_FUTURE}19_M_futex_wait_until{_UNTIL}": _await_future,
    f"{_FUTURE}26_M_futex_wait_until_steady{_UNTIL}": _await_future,
    f"{_FUTURE}19_M_futex_notify_allEPj": lambda processor, word: processor.scheduler.wake(known(word, "wakes")),
    "__cxa_guard_acquire": _acquire_guard,
    "__cxa_guard_release": _release_guard,
    "__cxa_guard_abort": _unlock,
    "pthread_once": _once,
    "__once_proxy": _once_proxy,
}
