"""Works here and now, for a command that waits for the result.

It needs no broker: it knows its rows, and claims each like any worker. So a server on the same store may take some.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import Q, QuerySet

from triage.cases.history import toolchains
from triage.cases.models import Execution, Implementation, Inspection, OracleCheck, Review, Run, State, Work
from triage.cases.storage.chunks import chunks

from . import queue
from .tasks import TASKS
from .tasks.run import RELATED, fetch_small_inputs
from .worker import LocalWorker

MOST_FAILURES = 3  # of ours on one row; after that a command stops waiting, and leaves the row to a server
POLL_SECONDS, LONGEST_POLL_SECONDS = 0.05, 1.0  # asking the database takes time from those who work
PROGRESS_SECONDS = 1.0
SHORT_ROW_SECONDS = 0.3

# Told what is being done, how many rows of it are finished, and how many there are.
Progress = Callable[[str, int, int], None]


@contextmanager
def joined() -> Iterator[LocalWorker]:
    """Makes this process a worker for a while. However the block ends, what it had begun waits for the next one."""
    worker = LocalWorker(takes_all_work=False)
    worker.sweep()
    # Just after a rebuild, a server on this machine vouches for the old build until its next sweep.
    deadline = time.monotonic() + 2 * settings.SWEEP_SECONDS
    while worker.capabilities.disputed and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        worker.sweep()
    threading.Thread(target=worker.keep_sweeping, kwargs={"ring": False}, daemon=True).start()
    try:
        yield worker
    finally:
        worker.leave()


def work_on(worker: LocalWorker, due_rows: Callable[[], Iterable[Work]]) -> Iterator[None]:
    """Does the rows on all cores, and asks for more when none is left, for as long as the caller goes on iterating.

    Yields whenever a core has nothing to do, and once a second.
    """
    ready: deque[Work] = deque()  # rows are dropped as they are done, and with them the texts that they have loaded
    errors: list[Exception] = []
    fetching, has_news, is_over = threading.Lock(), threading.Event(), threading.Event()
    row_is_done = threading.Condition()
    are_rows_short = False

    def next_row() -> Work | None:
        with fetching:
            if not ready:
                ready.extend(due_rows())
            return ready.popleft() if ready else None

    def work(is_spare: bool) -> None:
        nonlocal are_rows_short
        pause = POLL_SECONDS
        try:
            while not is_over.is_set():
                if (are_rows_short or not is_spare) and (row := next_row()):
                    started = time.monotonic()
                    worker.attempt(row)
                    pause, are_rows_short = POLL_SECONDS, time.monotonic() - started < SHORT_ROW_SECONDS
                    with row_is_done:
                        row_is_done.notify_all()
                else:
                    if not is_spare:
                        has_news.set()
                    with row_is_done:
                        row_is_done.wait(pause)  # or for another worker, or for the end of a back-off
                    pause = min(2 * pause, LONGEST_POLL_SECONDS)
        except Exception as error:
            errors.append(error)
        finally:
            connection.close()

    # One more than there are cores fills the moments in which another waits for the database or the GIL. Beside long
    # rows it would only push their data out of the processor's caches.
    for number in range(settings.JOBS + (settings.JOBS == settings.CORES)):
        # Daemons, so that Ctrl-C need not wait for a run to end.
        threading.Thread(target=work, args=[number == settings.JOBS], daemon=True).start()
    try:
        while not errors:
            has_news.wait(PROGRESS_SECONDS)
            has_news.clear()
            yield
        raise errors[0]
    finally:
        is_over.set()
        with row_is_done:
            row_is_done.notify_all()


def finish(
    worker: LocalWorker,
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
        elsewhere = [row for row, workers in toolchains.takers().items() if workers]
        takeable = {*elsewhere, *worker.capabilities.implementations}
        return their_runs(ids).filter(implementation__in=takeable).prefetch_related(*RELATED)

    def checks(ids: Sequence[int]) -> QuerySet[OracleCheck]:
        return OracleCheck.objects.filter(pk__in=their_runs(ids).values("oracle"))

    def executions(ids: Sequence[int]) -> QuerySet[Execution]:
        ours = Q(run=None) | Q(run__implementation__in=implementations)
        return TASKS[Execution].doable(worker.capabilities).filter(ours, case__in=ids)

    def reviews(ids: Sequence[int]) -> QuerySet[Review]:
        return Review.objects.filter(case__in=ids)

    def inspections(ids: Sequence[int]) -> QuerySet[Inspection]:
        return Inspection.objects.filter(case__in=ids)

    def asking(finished: int, total: int) -> None:
        detail = OracleCheck.progress_in(OracleCheck.objects.filter(worker=worker.presence.id))
        progress(f"Asking the oracle ({detail})" if detail else "Asking the oracle", finished, total)

    _complete(worker, takeable_runs, case_ids, partial(progress, "Running"))
    if oracle:
        _complete(worker, checks, case_ids, asking)
        _complete(worker, takeable_runs, case_ids, partial(progress, "Placing the miscompiles"))
        _complete(worker, executions, case_ids, partial(progress, "Running the programs"))
        _complete(worker, reviews, case_ids, partial(progress, "Comparing the programs"))
    if rules:
        _complete(worker, inspections, case_ids, partial(progress, "Checking the rules"))


def _complete(
    worker: LocalWorker,
    rows_of: Callable[[Sequence[int]], QuerySet[Any]],
    case_ids: Sequence[int],
    progress: Callable[[int, int], None],
) -> None:
    """One kind of work."""

    def outstanding(ids: Sequence[int]) -> QuerySet[Any]:
        return rows_of(ids).exclude(state=State.DONE).filter(failed_attempts__lt=MOST_FAILURES)

    def due_rows(ids: Sequence[int]) -> list[Work]:
        here = worker.capabilities.implementations
        rows = [row for row in queue.due(outstanding(ids)) if not isinstance(row, Run) or row.implementation_id in here]
        fetch_small_inputs([row for row in rows if isinstance(row, Run)])
        return rows

    counted = [(ids, count) for ids in chunks(case_ids) if (count := outstanding(ids).count())]
    finished, total = 0, sum(count for _, count in counted)
    for ids, count in counted:
        finished += count
        for _ in work_on(worker, partial(due_rows, ids)):
            left = outstanding(ids).count()
            progress(finished - left, total)
            if not left:
                break
