"""Who is alive. A worker's leases last as long as it does, so no row needs renewing, however long its work takes.

Any worker is dead once its row has not been touched for LEASE_SECONDS. One that shares our home also holds a lock on
a file there, which the kernel drops when it dies: a restarted server need not wait for its predecessor to time out.
"""

import fcntl
import os
import socket
import uuid
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from triage.cases.models import Incident, Worker


class Presence:
    def __init__(self, *, takes_all_work: bool) -> None:
        self.id = uuid.uuid4()
        self._takes_all_work = takes_all_work
        self._path = _lock_path(self.id)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = self._path.open("w")
        fcntl.flock(self._lock, fcntl.LOCK_EX)

    def beat(self) -> None:
        """Also brings back a worker that was taken for dead, as after a laptop's sleep."""
        if not Worker.objects.filter(pk=self.id).update(seen_at=Now()):
            Worker.objects.create(
                id=self.id,
                host=socket.gethostname(),
                pid=os.getpid(),
                jobs=settings.JOBS,
                takes_all_work=self._takes_all_work,
            )
            if self._takes_all_work:
                self._replace_a_lost_one()

    def _replace_a_lost_one(self) -> None:
        bury_the_dead(self.id)
        lost = Incident.objects.filter(kind=Incident.Kind.WORKER, host=socket.gethostname())
        if replaced := lost.filter(subject=str(self.id)).first() or lost.first():
            replaced.delete()

    def close(self) -> None:
        try:
            Worker.objects.filter(pk=self.id).delete()
        finally:
            self._lock.close()
        self._path.unlink(missing_ok=True)


def bury_the_dead(survivor: uuid.UUID | None = None) -> None:
    """Deletes their rows. The work that they held then belongs to no one, and any sweep takes it back."""
    others = list(Worker.objects.exclude(Q(pk=survivor)))
    for worker in others:
        if _has_exited(worker.pk):
            _bury(worker, Worker.objects.all())
            _lock_path(worker.pk).unlink(missing_ok=True)
    for worker in Worker.objects.silent() if others else ():
        _bury(worker, Worker.objects.silent())


def _bury(worker: Worker, dead: QuerySet[Worker]) -> None:
    with transaction.atomic():
        is_deleted, _ = dead.filter(pk=worker.pk).delete()
        if is_deleted and worker.takes_all_work:
            message = f"The worker on {worker} has stopped without a word. Start it again; its work is not lost."
            Incident.note(Incident.Kind.WORKER, message, subject=str(worker.pk), host=worker.host, since=worker.seen_at)


def _lock_path(worker: uuid.UUID) -> Path:
    return settings.HOME / "workers" / f"{worker}.lock"


def _has_exited(worker: uuid.UUID) -> bool:
    try:
        with _lock_path(worker).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError:  # still locked, or on another machine
        return False
    return True
