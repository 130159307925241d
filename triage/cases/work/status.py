"""Who is working, what waits, and what no one can take."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from django.db import OperationalError
from django.db.models import Count, Q

from triage.cases.history import toolchains
from triage.cases.models import Incident, Run, State, Worker

from . import doorbell, presence
from .queue import UNFINISHED
from .tasks import TASKS

MOST_FAILURES = 10


@dataclass(frozen=True)
class WorkerStatus:
    host: str
    pid: int
    jobs: int
    running: int
    takes_all_work: bool
    started_at: datetime
    seen_at: datetime
    implementations: list[str]
    other_builds: list[str]  # it has these too, but not the store's build of them


@dataclass(frozen=True)
class QueueStatus:
    kind: str
    waiting: int
    running: int
    retrying: int  # of those, after a failure of ours


@dataclass(frozen=True)
class ImplementationStatus:
    name: str
    version: str
    workers: int
    waiting: int


@dataclass(frozen=True)
class Failure:
    """Of ours, on work that will be tried again."""

    kind: str
    message: str
    count: int


@dataclass(frozen=True)
class IncidentStatus:
    id: int
    kind: str
    since: datetime
    warning: str
    can_be_dismissed: bool


@dataclass(frozen=True)
class Status:
    workers: list[WorkerStatus]
    queue: list[QueueStatus]
    implementations: list[ImplementationStatus]
    failures: list[Failure]
    incidents: list[IncidentStatus]
    warnings: list[str]  # those of the incidents first


def current() -> Status:
    """Reads only unfinished rows, so it is as quick on a large store as on a small one."""
    incidents = _incidents()
    queue, failures = [], []
    held: Counter[object] = Counter()
    for model in sorted(TASKS, key=lambda model: model is not Run):
        kind = TASKS[model].name
        unfinished = model._base_manager.filter(UNFINISHED).order_by()
        counts = unfinished.aggregate(
            waiting=Count("pk", filter=~_in_hand()),
            running=Count("pk", filter=_in_hand()),
            retrying=Count("pk", filter=~Q(error="")),
        )
        queue.append(QueueStatus(kind, **counts))
        held.update(unfinished.filter(state=State.RUNNING).values_list("worker", flat=True))
        errors = unfinished.exclude(error="").values_list("error").annotate(count=Count("pk")).order_by("-count")
        failures += [Failure(kind, message, count) for message, count in errors[:MOST_FAILURES]]

    workers, implementations = _workers(held), _implementations()
    warnings = [each.warning for each in incidents] + _warnings(workers, implementations)
    return Status(workers, queue, implementations, failures, incidents, warnings)


def dismiss(incident_id: int) -> None:
    Incident.objects.filter(pk=incident_id).delete()


def _incidents() -> list[IncidentStatus]:
    """It looks for itself, since there may be no worker left to notice. An absent broker would be noted anew."""
    doorbell.try_the_bell()
    with suppress(OperationalError):  # a full disk need not stop anyone from reading
        presence.bury_the_dead()
    return [
        IncidentStatus(each.pk, each.kind, each.since, str(each), each.kind != Incident.Kind.BROKER)
        for each in Incident.objects.all()
    ]


def _in_hand() -> Q:
    """What a dead worker has left is in truth waiting."""
    return Q(state=State.RUNNING, worker__in=Worker.objects.alive())


def _workers(held: Counter[object]) -> list[WorkerStatus]:
    columns = toolchains.columns()
    found = []
    for worker in Worker.objects.alive().order_by("host", "started_at"):
        offered = [row for row in columns if row.name in worker.toolchains]
        found.append(
            WorkerStatus(
                host=worker.host,
                pid=worker.pid,
                jobs=worker.jobs,
                running=held[worker.pk],
                takes_all_work=worker.takes_all_work,
                started_at=worker.started_at,
                seen_at=worker.seen_at,
                implementations=[row.name for row in offered if worker.can_run(row)],
                other_builds=[row.name for row in offered if not worker.can_run(row)],
            )
        )
    return found


def _implementations() -> list[ImplementationStatus]:
    takers = toolchains.takers()
    runs = Run.objects.filter(UNFINISHED).exclude(_in_hand())
    waiting = dict(runs.values_list("implementation").annotate(count=Count("pk")))
    return [
        ImplementationStatus(row.name, row.version, len(takers.get(row.pk, ())), waiting.get(row.pk, 0))
        for row in toolchains.columns()
    ]


def _warnings(workers: list[WorkerStatus], implementations: list[ImplementationStatus]) -> list[str]:
    if not any(worker.takes_all_work for worker in workers):
        return ["No worker is running. Uploads are kept, and run once one has started."]
    return [
        f"No running worker has this build of {each.name}, so its runs wait. "
        f"Start one that has, or drop it with: corotriage toolchains remove {each.name}"
        for each in implementations
        if not each.workers
    ]
