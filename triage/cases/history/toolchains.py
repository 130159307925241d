"""Keeps the store's implementations in step with what the workers' machines have.

A name stands for one build at a time, and a worker that has another build by that name takes none of its runs. Once
no live worker has the store's build, as after a rebuild, another takes the name over and runs every case.
"""

import socket
from dataclasses import dataclass
from functools import cache
from uuid import UUID

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Q
from django.utils import timezone

from triage.cases import runs
from triage.cases.history import code
from triage.cases.models import Case, Implementation, Incident, Inspection, Priority, Run, State, Worker
from triage.cases.storage.storable import storable
from triage.cases.work import queue
from triage.running.job import needs_reference
from triage.running.results import Outcome
from triage.sandbox.errors import ToolchainError
from triage.sandbox.limits import Limits
from triage.toolchains import implementations as local
from triage.toolchains.registry import Registry, reference_among

from . import builds

COLUMNS_LOCK = 0x636F6C73

Offers = dict[str, dict[str, str]]


@cache
def registry() -> Registry:
    """This machine's toolchains."""
    return Registry(settings.HOME / "toolchains")


@dataclass(frozen=True)
class Capabilities:
    """What a worker has to work with."""

    registry: Registry
    limits: Limits
    implementations: dict[int, local.Implementation]  # those that it may run, by the id of their row
    reference: local.Implementation | None
    disputed: tuple[str, ...]  # names under which the store has another build than this machine


def columns(*, removed: bool = False) -> list[Implementation]:
    """The splitter, each opt from oldest to newest, then llvmlite. With `removed`, those too."""
    rows = Implementation.objects.all() if removed else Implementation.objects.filter(active=True)
    return sorted(rows, key=lambda row: row.column)


def named(name: str) -> Implementation:
    """A removed one too, or a build such as `trunk@previous`. Raises ToolchainError, with the names that there are."""
    name, at, which = name.partition("@")
    known = columns(removed=True)
    for row in known:
        if row.name == name:
            return builds.find(row, which) if at else row
    raise ToolchainError(f"There is no implementation called {name!r}. There are: {', '.join(map(str, known))}.")


def runnable(name: str) -> Implementation:
    """Raises ToolchainError for a removed one too, with advice."""
    row = Implementation.objects.filter(name=name, active=True).first()
    return row or named(registry().get(name).name)


def judged_by(implementation: local.Implementation) -> str:
    return code.judging(of_splitter=implementation.traits.is_ours)


def fingerprint_of(implementation: local.Implementation) -> str:
    """The splitter is nothing but code of ours."""
    return f"{implementation.identity[:32] if implementation.version else ''}-{judged_by(implementation)}"


def reuse_key(passes: str, implementation: local.Implementation, reference: local.Implementation | None) -> str:
    """A stored result is good while this stays the same."""
    is_helped = needs_reference(implementation, passes)
    return fingerprint_of(implementation) + (f"-{reference.identity[:32]}" if reference and is_helped else "")


def announce(worker: UUID | None = None) -> Capabilities:
    """Tells the store what this machine has now. New and rebuilt toolchains get all stored cases, in the background."""
    found = registry().implementations()
    offers = {
        each.name: {"fingerprint": fingerprint_of(each), "version": each.version, "path": storable(each.path)}
        for each in found
    }
    rows = {row.name: row for row in Implementation.objects.all()}
    reference = reference_among(found)
    earlier = Worker.objects.filter(Q(pk=worker)).values_list("toolchains", flat=True).first() or {}

    if any(_plan(rows, offers, earlier, worker)):
        with transaction.atomic():
            lock_columns(to_change=True)
            rows = {row.name: row for row in Implementation.objects.all()}
            adopted, gone = _plan(rows, offers, earlier, worker)
            for each in found:
                if each.name in adopted:
                    rows[each.name] = _adopt(each)
            for name in gone:
                retire(rows[name])
                _note_if_missed(rows[name])
            _expire(_capabilities(found, rows, reference))
            for name in adopted:
                runs.schedule_everywhere(rows[name], Priority.BACKGROUND)

    if worker and offers != earlier:
        Worker.objects.filter(pk=worker).update(toolchains=offers)
    return _capabilities(found, rows, reference)


def lock_columns(*, to_change: bool = False) -> None:
    """Until the transaction ends. A new case and a new toolchain that came at once would not see each other."""
    if connection.vendor == "postgresql":  # SQLite has one writer at a time
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT pg_advisory_xact_lock{'' if to_change else '_shared'}(%s)", [COLUMNS_LOCK])


def retire(implementation: Implementation) -> None:
    """Keeps its results, and drops what it has not run yet."""
    with transaction.atomic():
        Implementation.objects.filter(pk=implementation.pk).update(active=False)
        implementation.runs.filter(finished_at=None).delete()
        queue.cancel(implementation.runs.all())
        _retell_timelines(implementation)


def _retell_timelines(changed: Implementation) -> None:
    """Someone's own build has a say in them only while it is there."""
    runs.summarize(list(runs.lock_cases(Case.objects.filter(failing=True, pk__in=changed.runs.values("case")))))


def _note_if_missed(gone: Implementation) -> None:
    """Not one that someone has removed on purpose."""
    if gone.origin == local.Origin.PATH or registry().is_registered(gone.name):
        host = socket.gethostname()
        message = (
            f"{gone.name} is gone from {host}, or no longer starts there, so no case runs on it. "
            "Its results stay, and it catches up when it is back."
        )
        Incident.note(Incident.Kind.TOOLCHAIN, message, subject=gone.name, host=host)


def forget_missing(name: str) -> None:
    Incident.objects.filter(kind=Incident.Kind.TOOLCHAIN, subject=name).delete()


def takers() -> dict[int, list[Worker]]:
    """For the id of each implementation, the live workers that take its runs."""
    workers = list(Worker.objects.alive().filter(takes_all_work=True))
    return {row.pk: [worker for worker in workers if worker.can_run(row)] for row in Implementation.objects.all()}


def _capabilities(
    found: list[local.Implementation], rows: dict[str, Implementation], reference: local.Implementation | None
) -> Capabilities:
    usable = {rows[each.name].pk: each for each in found if rows[each.name].fingerprint == fingerprint_of(each)}
    disputed = tuple(each.name for each in found if rows[each.name].pk not in usable)
    return Capabilities(registry(), settings.LIMITS, usable, reference, disputed)


def _plan(
    rows: dict[str, Implementation], offers: Offers, earlier: Offers, worker: UUID | None
) -> tuple[list[str], list[str]]:
    """The names that this machine's builds take over, and those that have left it and that no one else has."""
    differing = [
        name
        for name, offer in offers.items()
        if name not in rows or not rows[name].active or rows[name].fingerprint != offer["fingerprint"]
    ]
    here = socket.gethostname(), storable(str(settings.HOME))
    was_here = {*earlier, *(name for name, row in rows.items() if (row.host, row.home) == here)}
    missing = [name for name, row in rows.items() if row.active and name in was_here and name not in offers]
    if not differing and not missing:
        return [], []

    held = {
        name
        for other in Worker.objects.alive().exclude(Q(pk=worker))
        for name, offer in other.toolchains.items()
        if name in rows and rows[name].active and rows[name].fingerprint == offer.get("fingerprint")
    }
    return [name for name in differing if name not in held], [name for name in missing if name not in held]


def _adopt(found: local.Implementation) -> Implementation:
    row = Implementation.objects.filter(name=found.name).first() or Implementation(name=found.name)
    is_rebuilt = row.identity != found.identity if row.identity else row.version != found.version
    if row.pk and found.version and is_rebuilt:
        builds.supersede(row)
        runs.reset(row.runs.exclude(outcome=Outcome.PENDING), Priority.VERDICT)  # those that were half done
    is_back = not row.active
    row.kind, row.origin, row.version, row.active = found.kind, found.origin, found.version, True
    row.identity, row.fingerprint = found.identity, fingerprint_of(found)
    row.host, row.home = socket.gethostname(), storable(str(settings.HOME))
    row.first_seen = row.first_seen or timezone.now()
    row.revision = row.revision or builds.revision_of(found.path)
    row.save()
    if is_back:
        forget_missing(row.name)
        _retell_timelines(row)
    # Whoever has read one of these already would run it on the old build.
    queue.requeue(row.runs.exclude(state=State.DONE))
    if found.traits.is_ours:  # the rules are part of it
        queue.requeue(Inspection.objects.filter(state=State.DONE), priority=Priority.BACKGROUND)
    return row


def _expire(capabilities: Capabilities) -> None:
    """Runs again all that this worker would now judge differently. A new reference opt is a reason, too."""
    finished = Run.objects.filter(state=State.DONE, implementation__in=capabilities.implementations)
    for row, passes, key in list(finished.values_list("implementation", "case__passes", "reuse_key").distinct()):
        if key != reuse_key(passes, capabilities.implementations[row], capabilities.reference):
            cases = Case.objects.filter(passes=passes)
            runs.reset(finished.filter(implementation=row, reuse_key=key, case__in=cases), Priority.BACKGROUND)
