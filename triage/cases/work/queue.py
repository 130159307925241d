"""Moves `Work` rows between waiting, running and done.

Every move is one conditional UPDATE on the row's lease, so only one of several workers wins a claim, and a worker
that has lost its row (to a deletion, a re-run, or being thought dead) can write nothing more.
"""

import random
import secrets
from datetime import timedelta
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from triage.cases.models import State, Work
from triage.cases.storage.storable import storable

from . import doorbell

W = TypeVar("W", bound=Work)

LONGEST_BACK_OFF = 600  # seconds

# Not `exclude(state=DONE)`, which could not use the index.
UNFINISHED = Q(state__in=[State.WAITING, State.RUNNING])

_WAITING = {"state": State.WAITING, "worker_id": None}
_NO_FAILURE = {"failed_attempts": 0, "retry_at": None, "error": ""}


class LeaseLost(Exception):
    """The row is no longer this worker's. Let it pass: the transaction rolls back and the worker moves on."""


def due(rows: QuerySet[W]) -> QuerySet[W]:
    """Those that may start now, most urgent first."""
    return rows.filter(Q(retry_at=None) | Q(retry_at__lte=timezone.now()), state=State.WAITING).order_by(
        "priority", "id"
    )


def claim(work: Work, worker: UUID) -> bool:
    """Takes a waiting row. False if it has moved since it was read."""
    try:
        _move(work, State.WAITING, state=State.RUNNING, worker_id=worker, lease=_new_lease())
    except LeaseLost:
        return False
    return True


def update(work: Work, **fields: Any) -> None:
    """Saves progress on a claimed row. Raises LeaseLost if it was cancelled, as `finish` and `release` do."""
    _move(work, State.RUNNING, **fields or {"state": State.RUNNING})


def finish(work: Work, **fields: Any) -> None:
    """Saves the result. Call it in the transaction that stores whatever else the work has made."""
    _move(work, State.RUNNING, state=State.DONE, worker_id=None, **_NO_FAILURE, **fields)


def release(work: Work, **fields: Any) -> None:
    """Saves progress and lets more urgent work go first. Long work does this after every slice."""
    _move(work, State.RUNNING, **_WAITING, **_NO_FAILURE, **fields)


def fail(work: Work, error: str) -> None:
    """Records a failure of ours. The row is tried again, at once and then ever more rarely, until it succeeds."""
    pause = min(2 ** min(work.failed_attempts, 20) - 1, LONGEST_BACK_OFF) * random.uniform(0.5, 1)
    retry_at = timezone.now() + timedelta(seconds=pause) if pause else None
    _move(work, State.RUNNING, **_WAITING, failed_attempts=work.failed_attempts + 1, retry_at=retry_at, error=error)


def retry_notice(error: str) -> str:
    """What people are told of a row's `error`."""
    return f"A failure of corotriage, not a verdict: {error} It will be tried again."


def requeue(rows: QuerySet[Any], **fields: Any) -> int:
    """Makes rows wait again, whatever their state, and returns how many. Whoever is working on one loses it."""
    count = rows.update(**_WAITING, **_NO_FAILURE, lease=_new_lease(), **fields)
    doorbell.ring(count)
    return count


def cancel(rows: QuerySet[Any], **fields: Any) -> int:
    """Ends the rows that are not done, and returns how many. Whoever is working on one loses it."""
    unfinished = rows.exclude(state=State.DONE)
    return unfinished.update(state=State.DONE, worker_id=None, **_NO_FAILURE, lease=_new_lease(), **fields)


def hurry(rows: QuerySet[Any], priority: int) -> None:
    """Someone has asked for these again: none waits behind lesser work, or for the end of its back-off."""
    unfinished = rows.exclude(state=State.DONE)
    hurried = unfinished.filter(priority__gt=priority).update(priority=priority)
    hurried += unfinished.filter(failed_attempts__gt=0).update(retry_at=None, failed_attempts=0)
    doorbell.ring(hurried)


def _new_lease() -> str:
    return secrets.token_hex(8)


def _move(work: Work, expected: State, /, **fields: Any) -> None:
    fields = storable(fields)
    if not type(work)._base_manager.filter(pk=work.pk, state=expected, lease=work.lease).update(**fields):
        raise LeaseLost
    for name, value in fields.items():
        setattr(work, name, value)
