"""Runs a Celery worker in the background of this process, beside the server or alone."""

import logging
import os
import signal
import threading
from collections.abc import Callable
from typing import NoReturn

from django.conf import settings
from django.db import connection

from triage.cases import runs
from triage.cases.models import Priority, Run
from triage.cases.work import doorbell
from triage.cases.work.worker import LANES, LocalWorker
from triage.sandbox import children
from triage.site.celery import app

log = logging.getLogger(__name__)

_ended = threading.Event()


def start(worker: LocalWorker) -> None:
    """The worker must have swept once."""
    children.warm_up()
    runs.measure(Run.objects.filter(implementation__in=worker.capabilities.implementations), Priority.BACKGROUND)

    @app.task(name=doorbell.TASK)
    def work() -> None:
        worker.answer_the_door()

    def ring_at_last(consumer: object) -> None:
        doorbell.ring(settings.JOBS)  # no one has heard the rings until now
        connection.close()

    controller = app.WorkController(
        hostname=f"{worker.presence.id}@corotriage",
        pool_cls="threads",  # the work is in child processes, whose limits the runner enforces
        concurrency=LANES * settings.JOBS + 1,  # the worker decides how many of them work
        ready_callback=ring_at_last,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    doorbell.connect()
    in_background("celery", controller.start)
    in_background("sweep", lambda: worker.keep_sweeping(ring=True))


def in_background(name: str, job: Callable[[], object]) -> None:
    """Starts a thread that the process is no use without: if it ends, so does the process, to be restarted."""

    def run() -> None:
        try:
            job()
        except BaseException:
            log.exception("The %s thread has failed.", name)
        _ended.set()

    threading.Thread(target=run, name=name, daemon=True).start()


def wait_for_the_end(worker: LocalWorker | None) -> NoReturn:
    """On Ctrl-C or SIGTERM, hands unfinished work back and exits at once. Children end with the process."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    connection.close()
    status = 1
    try:
        _ended.wait()
    except KeyboardInterrupt:
        status = 0
    finally:
        try:
            if worker:
                worker.leave()
        finally:
            os._exit(status)  # an orderly exit would wait for Celery's threads, and so for the longest run
