"""Which of the program's threads runs, and what time it is.

Both modules must get the same schedule, though an optimiser changes how many instructions lie between two points. So
no decision rests on a count of steps. A thread loses its turn only where it waits, keeps looking at something that
does not change, or does something that another thread can notice: no pass may remove or reorder those.

Each thread runs in a greenlet, so a model that waits is an ordinary function that returns late.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Hashable
from random import Random
from typing import TYPE_CHECKING

from greenlet import getcurrent, greenlet

from .halts import Deadlock, NotModelled

if TYPE_CHECKING:
    from .processor import Processor

#: A thread that is started or woken runs at once, and its waker only when nobody else can. So a coroutine is resumed,
#: or destroyed, as soon as its handle is published.
EAGER = 0
#: Each thread runs until it has to wait.
LAZY = 1
#: Any other number is the seed of a random schedule.
SCHEDULES = (EAGER, LAZY, 2, 3, 4, 5)

SECOND = 10**9
_START_OF_TIME = 1_000_000_000 * SECOND
#: Time passes while threads only poll, and ever faster, so that a long sleep ends in few steps.
_SHORTEST_TICK, _TICK_GROWTH = 1000, 1.1
#: How often a thread may find one thing unchanged before it counts as spinning.
_MOST_POLLS = 24
#: One turn in so many goes to the thread that has waited longest.
_FAIR_TURN = 50
_CHANCE_OF_SWITCH = 0.4
_MOST_THREADS = 1000
#: The driver has the lower numbers.
_FIRST_NUMBER = 2


class Task:
    """A thread as the scheduler sees it. Whoever joins it waits on this object."""

    def __init__(self, number: int, runner: greenlet) -> None:
        self.number = number
        self.runner = runner
        self.has_ended = False
        self.has_timed_out = False
        #: What it has looked at in this turn, and how often it has found each unchanged.
        self.polls: Counter[Hashable] = Counter()


class Scheduler:
    """Threads wait on keys, which are mostly addresses. Times are in nanoseconds."""

    def __init__(self, processor: Processor, schedule: int) -> None:
        self._processor = processor
        self._schedule = schedule
        self._random = Random(schedule) if schedule > LAZY else None
        self.now = _START_OF_TIME
        self._tick: float = _SHORTEST_TICK
        self.current = self._first = Task(0, getcurrent())
        self.started: dict[int, Task] = {}
        #: The number of each thread that was given a turn.
        self.switches: list[int] = []
        self._turns = 0
        self._ready: deque[Task] = deque()
        #: Those that could go on, but would only look at the same things again.
        self._spinning: list[Task] = []
        self._waiting: dict[Task, Hashable] = {}
        self._deadlines: dict[Task, int] = {}
        #: For each atomic, its last value and the one thread that has used it; None once there are several.
        self._atomics: dict[int, tuple[bytearray, Task | None]] = {}

    def add(self, body: Callable[[int], None]) -> Task:
        """Makes a thread, which calls `body` with its number. It does not run before `start`."""
        if len(self.started) >= _MOST_THREADS:
            raise NotModelled(f"a run with more than {_MOST_THREADS} threads")

        def live() -> None:
            body(task.number)
            task.has_ended = True
            self._ready.extendleft(self._released(task))
            self._switch(self._next())

        # A halt in any thread is raised in its parent, where the run began.
        task = Task(_FIRST_NUMBER + len(self.started), greenlet(live, self._first.runner))
        self.started[task.number] = task
        return task

    def start(self, task: Task) -> None:
        self._offer([task])

    def stop(self) -> None:
        """Ends the threads that are left. Python cannot collect them by itself."""
        for task in self.started.values():
            if task.runner:
                task.runner.parent = getcurrent()
                task.runner.throw()

    def wait(self, key: Hashable, deadline: int | None = None) -> bool:
        """Returns whether the running thread was woken before the deadline."""
        task = self.current
        task.has_timed_out, self._waiting[task] = False, key
        if deadline is not None:
            self._deadlines[task] = deadline
        self._switch(self._next())
        return not task.has_timed_out

    def wake(self, key: Hashable, most: int | None = None) -> int:
        """Returns how many threads were waiting on the key and are woken. They may have run by then."""
        if not self.started:
            return 0
        woken = self._released(key, most)
        self._offer(woken + self._watching(key))
        return len(woken)

    def wake_and_wait(self, woken: Hashable, key: Hashable, deadline: int | None) -> bool:
        """Both as one step, so that no wake of `key` is missed."""
        self._ready.extend(self._released(woken) + self._watching(woken))
        return self.wait(key, deadline)

    def poll(self, key: Hashable) -> None:
        """The running thread looks at something that another would have to change."""
        polls = self.current.polls
        polls[key] += 1
        if polls[key] >= _MOST_POLLS:
            self.give_way()

    def give_way(self) -> None:
        """Lets the others run, until one of them changes what this one has looked at."""
        self._pass_time()
        self._spinning.append(self.current)
        self._switch(self._next())

    def note_atomic(self, address: int, value: bytearray) -> None:
        """Only the value that the access leaves counts, since passes turn one kind of access into another."""
        earlier, user = self._atomics.get(address, (value, self.current))
        is_shared = user is not self.current
        self._atomics[address] = (value, None if is_shared else user)
        if value == earlier:
            self.poll(address)
            return
        self.current.polls[address] = 0
        if is_shared:
            self._tick = _SHORTEST_TICK
            self._offer(self._watching(address))

    def _released(self, key: Hashable, most: int | None = None) -> list[Task]:
        tasks = [task for task, awaited in self._waiting.items() if awaited == key][:most]
        for task in tasks:
            del self._waiting[task]
            self._deadlines.pop(task, None)
        return tasks

    def _watching(self, key: Hashable) -> list[Task]:
        tasks = [task for task in self._spinning if key in task.polls]
        for task in tasks:
            self._spinning.remove(task)
        return tasks

    def _offer(self, woken: list[Task]) -> None:
        """The running thread could go on, and so could these from now on."""
        if self._schedule == EAGER and woken:
            self._ready.extendleft([self.current, *reversed(woken)])
            self._switch(self._ready.popleft())
            return
        self._ready.extend(woken)
        if self._random and self._ready and self._random.random() < _CHANCE_OF_SWITCH:
            chosen = self._next()
            self._ready.append(self.current)
            self._switch(chosen)

    def _next(self) -> Task:
        self._turns += 1
        is_fair_turn = self._turns % _FAIR_TURN == 0
        if is_fair_turn:
            self._pass_time()
            self._ready.extend(self._spinning)
            self._spinning.clear()
        if not self._ready and not self._spinning:
            if not self._deadlines:
                raise Deadlock("waits forever in every thread")
            self.now = max(self.now, min(self._deadlines.values()))
        self._end_due_waits()
        if not self._ready:
            return self._spinning.pop(0)
        if self._random:
            self._ready.rotate(self._random.randrange(len(self._ready)))
        return self._ready.pop() if is_fair_turn and self._schedule == EAGER else self._ready.popleft()

    def _pass_time(self) -> None:
        self.now += int(self._tick)
        self._tick = min(self._tick * _TICK_GROWTH, SECOND)

    def _end_due_waits(self) -> None:
        for task in sorted(self._deadlines, key=self._deadlines.__getitem__):
            if self._deadlines[task] <= self.now:
                del self._deadlines[task], self._waiting[task]
                task.has_timed_out, self._tick = True, _SHORTEST_TICK
                self._ready.append(task)

    def _switch(self, task: Task) -> None:
        task.polls.clear()
        if task is not self.current:
            number, self.current = self._processor.thread.number, task
            self.switches.append(task.number)
            task.runner.switch()
            self._processor.switch_to(number)
