"""Tells the workers that there is work. The database says which, so a ring that is lost or doubled does no harm."""

import logging
import time
from contextlib import suppress

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import transaction

from triage.cases.models import Incident

TASK = "corotriage.work"
MOST_RINGS = 64  # a task goes on for as long as it finds work, so more would only crowd the broker
PAUSE_SECONDS = 3  # after a ring has failed, which may take seconds. The workers' sweeps ring for what is missed

log = logging.getLogger(__name__)

_worker_in_process = False
_paused_until = 0.0


def connect() -> None:
    """Without a broker, only a worker in this very process can hear a ring. It says so here."""
    global _worker_in_process
    _worker_in_process = True


def ring(rows: int = 1) -> None:
    """Sends one Celery task for each new row, once the current transaction has committed."""
    if rows and (settings.BROKER_URL or _worker_in_process):
        transaction.on_commit(lambda: _publish(min(rows, MOST_RINGS)))


def _publish(count: int) -> None:
    from triage.site.celery import BELL, app

    global _paused_until
    if time.monotonic() < _paused_until:
        return
    try:
        for _ in range(count):
            # Celery declares no broadcast by itself, and Redis would get the message as if for one worker.
            app.send_task(TASK, ignore_result=True, retry=False, declare=[BELL.exchange])
    except Exception as error:  # each transport raises its own
        _paused_until = time.monotonic() + PAUSE_SECONDS
        log.warning("The broker is away (%s). The work is stored, and starts when it is back.", error)
        _note(is_away=True)
    else:
        if _paused_until:
            _paused_until = 0.0
            _note(is_away=False)


def try_the_bell() -> None:
    """Sees whether the broker answers, without a ring."""
    if not settings.BROKER_URL:
        return _note(is_away=False)
    from triage.site.celery import app

    try:
        with app.connection_for_write() as broker:
            broker.connect()
    except Exception:  # each transport raises its own
        _note(is_away=True)
    else:
        _note(is_away=False)


def _note(*, is_away: bool) -> None:
    """The broker's own words may name hosts and passwords, so they go only to the log."""
    with suppress(DatabaseError):
        if is_away:
            Incident.note(Incident.Kind.BROKER, "The broker does not answer, so no work starts until it is back.")
        elif mended := Incident.objects.filter(kind=Incident.Kind.BROKER).first():
            mended.delete()
