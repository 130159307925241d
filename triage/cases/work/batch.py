"""Does the work of some cases here and now, for a command that waits for it.

It needs no broker: it knows its rows, and claims each like any worker. So a server on the same store may take some.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet

from triage.cases.history import toolchains
from triage.cases.models import Implementation, Inspection, OracleCheck, Run, State, Work
from triage.cases.storage.chunks import chunks

from . import queue
from .agent import Agent

MOST_FAILURES = 3  # of ours on one row; after that a command stops waiting, and leaves the row to a server
POLL_SECONDS = 0.05

# Told what is being done, how many rows of it are finished, and how many there are.
Progress = Callable[[str, int, int], None]


@contextmanager
def joined() -> Iterator[Agent]:
    """Makes this process a worker for a while. However the block ends, what it had begun waits for the next one."""
    agent = Agent(takes_all_work=False)
    agent.sweep()
    # Just after a rebuild, a server on this machine vouches for the old build until its next sweep.
    deadline = time.monotonic() + 2 * settings.SWEEP_SECONDS
    while agent.bench.disputed and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        agent.sweep()
    threading.Thread(target=agent.keep_sweeping, kwargs={"ring": False}, daemon=True).start()
    try:
        yield agent
    finally:
        agent.leave()


def finish(
    agent: Agent,
    case_ids: Sequence[int],
    implementations: Collection[Implementation],
    *,
    oracle: bool = True,
    rules: bool = True,
    progress: Progress = lambda what, finished, total: None,
) -> None:
    """Returns when the cases' scheduled work is done, but for what is stuck: `overview.obstacles` says why."""

    def their_runs(ids: Sequence[int]) -> QuerySet[Run]:
        return Run.objects.filter(case__in=ids, implementation__in=implementations)

    def takeable_runs(ids: Sequence[int]) -> QuerySet[Run]:
        takeable = {row for row, workers in toolchains.takers().items() if workers} | agent.bench.implementations.keys()
        return their_runs(ids).filter(implementation__in=takeable).prefetch_related("case", "implementation")

    def checks(ids: Sequence[int]) -> QuerySet[OracleCheck]:
        return OracleCheck.objects.filter(pk__in=their_runs(ids).values("oracle"))

    def inspections(ids: Sequence[int]) -> QuerySet[Inspection]:
        return Inspection.objects.filter(case__in=ids)

    _Phase(agent, "Running", takeable_runs, progress).complete(case_ids)
    if oracle:
        _Phase(agent, "Asking the oracle", checks, progress).complete(case_ids)
    if rules:
        _Phase(agent, "Checking the rules", inspections, progress).complete(case_ids)


class _Phase:
    """One kind of work."""

    def __init__(
        self, agent: Agent, name: str, rows_of: Callable[[Sequence[int]], QuerySet[Any]], progress: Progress
    ) -> None:
        self._agent, self._name, self._rows_of, self._progress = agent, name, rows_of, progress
        self._finished = self._total = 0

    def complete(self, case_ids: Sequence[int]) -> None:
        counted = [(ids, self._outstanding(ids).count()) for ids in chunks(case_ids)]
        self._total = sum(count for _, count in counted)
        for ids, count in counted:
            target = self._finished + count
            while count:
                ready = deque(filter(self._can_do, queue.due(self._outstanding(ids))))
                if ready:
                    self._in_parallel(ready)
                else:
                    time.sleep(POLL_SECONDS)  # for another worker, or for the end of a back-off
                count = self._outstanding(ids).count()
                self._report(target - count)

    def _outstanding(self, ids: Sequence[int]) -> QuerySet[Any]:
        return self._rows_of(ids).exclude(state=State.DONE).filter(failed_attempts__lt=MOST_FAILURES)

    def _can_do(self, work: Work) -> bool:
        return not isinstance(work, Run) or work.implementation_id in self._agent.bench.implementations

    def _in_parallel(self, ready: deque[Work]) -> None:
        """Rows are dropped as they are done, and with them the texts that they have loaded."""
        errors: list[Exception] = []

        def work() -> None:
            try:
                while not errors:
                    try:
                        row = ready.popleft()
                    except IndexError:
                        return
                    self._agent.attempt(row)
                    self._report(self._finished + row.done)
            except Exception as error:
                errors.append(error)
            finally:
                connection.close()

        # One more than there are cores, to fill the moments in which another waits for the database or the GIL.
        count = min(settings.JOBS + (settings.JOBS == settings.CORES), len(ready))
        # Daemons, so that Ctrl-C need not wait for a run to end.
        threads = [threading.Thread(target=work, daemon=True) for _ in range(count)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        if errors:
            raise errors[0]

    def _report(self, finished: int) -> None:
        self._finished = finished
        self._progress(self._name, finished, self._total)
