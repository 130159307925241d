"""A process's part in the queue: it claims the most urgent work that it can do, does it, and looks after leases."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import QuerySet

from triage.cases.history import toolchains
from triage.cases.history.toolchains import Capabilities
from triage.cases.models import State, Work, Worker
from triage.sandbox.errors import InfrastructureError

from . import connections, doorbell, queue
from .presence import Presence, bury_the_dead
from .tasks import TASKS

LANE_WIDTH = 100  # priorities
LANES = 4

log = logging.getLogger(__name__)


class LocalWorker:
    """Thread-safe. Call `sweep` first: that is how it joins."""

    capabilities: Capabilities

    def __init__(self, *, takes_all_work: bool = True) -> None:
        self.presence = Presence(takes_all_work=takes_all_work)
        self.stopping = threading.Event()
        self._held: dict[str, Work] = {}  # by lease
        self._claiming = threading.Lock()
        self._sweeping = threading.Lock()  # a sweep that overlapped `leave` would bring the worker back

    def leave(self) -> None:
        """Hands back what is being worked on. That is no failure, and whatever the threads still find is dropped."""
        self.stopping.set()
        with self._sweeping, self._claiming, suppress(DatabaseError):
            for model in TASKS:
                queue.requeue(model._base_manager.filter(state=State.RUNNING, worker=self.presence.id))
            self.presence.close()

    def drain(self) -> None:
        """Works until nothing is left that this worker can do and has a slot for."""
        with connections.turn():
            while work := self._claim(self._take_most_urgent):
                self._perform(work)

    def answer_the_door(self) -> None:
        """The body of the Celery task. If the database is away, a sweep rings again once it is back."""
        try:
            self.drain()
        except DatabaseError as error:
            _report("Looking for work", error)

    def attempt(self, work: Work) -> None:
        """Does this very row, unless someone else has taken it since it was read."""
        with connections.turn():
            if self._claim(lambda: work if queue.claim(work, self.presence.id) else None):
                self._perform(work)

    def sweep(self) -> bool:
        """Announces this worker and its toolchains, and takes back abandoned work. Says if there is any it could do."""
        self.presence.beat()
        bury_the_dead(self.presence.id)
        self.capabilities = toolchains.announce(self.presence.id)
        has_work = False
        for model, task in TASKS.items():
            if model._base_manager.filter(queue.UNFINISHED).exists():
                self._take_back(model._base_manager.filter(state=State.RUNNING))
                has_work = has_work or queue.due(task.doable(self.capabilities)).exists()
        return has_work

    def keep_sweeping(self, *, ring: bool) -> None:
        """A thread's whole job, until `leave`."""
        while not self.stopping.wait(settings.SWEEP_SECONDS):
            try:
                with self._sweeping:
                    has_work = not self.stopping.is_set() and self.sweep()
                if has_work and ring:
                    doorbell.ring(settings.JOBS)
            except Exception as error:
                _report("The sweep", error)
        connection.close()

    def _claim(self, choose: Callable[[], Work | None]) -> Work | None:
        with self._claiming:
            work = None if self.stopping.is_set() else choose()
            if work:
                self._held[work.lease] = work
            return work

    def most_urgent(self, below: int = LANES * LANE_WIDTH) -> Work | None:
        """Of the rows that are due and that this worker can do, whichever their table. It is not claimed."""
        best: Work | None = None
        for task in TASKS.values():
            if found := queue.due(task.doable(self.capabilities).filter(priority__lt=below)).first():
                best, below = found, found.priority
        return best

    def _take_most_urgent(self) -> Work | None:
        """Work may start while fewer than JOBS run in its own lane and the earlier ones together.

        So an upload never waits for a reduction or a campaign to end, and those start only on an idle core.
        """
        running = sorted(work.priority // LANE_WIDTH for work in self._held.values())
        open_lanes = running[settings.JOBS - 1] if len(running) >= settings.JOBS else LANES
        while open_lanes and (work := self.most_urgent(open_lanes * LANE_WIDTH)):
            if queue.claim(work, self.presence.id):
                return work
        return None

    def _perform(self, work: Work) -> None:
        lease = work.lease
        try:
            TASKS[type(work)].perform(work, self.capabilities)
        except queue.LeaseLost:
            pass
        except Exception as error:
            if not self.stopping.is_set():
                _report(f"{type(work).__name__} {work.pk}", error)
                # If even this cannot be written, a sweep finds the row held by no thread.
                with suppress(queue.LeaseLost, DatabaseError):
                    queue.fail(work, _in_words(error))
        finally:
            with self._claiming:
                del self._held[lease]

    def _take_back(self, running: QuerySet[Any]) -> None:
        with self._claiming:
            ours = running.filter(worker=self.presence.id).exclude(lease__in=list(self._held))
            abandoned = [(work, "Its result could not be stored.") for work in ours]
        for work in running.exclude(worker__in=Worker.objects.all()):
            abandoned.append((work, "The worker that had it stopped."))
        for work, why in abandoned:
            with suppress(queue.LeaseLost):
                queue.fail(work, why)


def _in_words(error: Exception) -> str:
    words = str(error) if isinstance(error, InfrastructureError) else f"{type(error).__name__}: {error}"
    return " ".join(words.split())[:1000].rstrip(".") + "."


def _report(what: str, error: Exception) -> None:
    """Logs a failure of ours, with a traceback if it looks like a bug, and drops a connection that may be broken."""
    is_expected = isinstance(error, InfrastructureError | DatabaseError)
    log.warning("%s failed, and will be tried again: %s", what, _in_words(error), exc_info=not is_expected)
    if not connection.in_atomic_block:
        connection.close()
