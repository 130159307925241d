"""How a case gets into the store."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from triage import intake
from triage.toolchains.arrivals import ARRIVALS

from . import runs, typed_passes
from .history import toolchains
from .models import Blob, Case, Header, Implementation, Inspection, Priority, Run
from .storage.storable import storable
from .work import doorbell

LONGEST_NAME = 255
FIRST_CLANG_SECONDS = 240


@dataclass(frozen=True)
class Draft:
    """A report that has been read and not stored yet."""

    name: str
    digest: str
    report: intake.Report
    input: Blob
    files: dict[str, Blob]  # of the unit, by path
    emitted: Blob | None = None

    @classmethod
    def of(cls, name: str, report: intake.Report) -> "Draft":
        text, unit = Blob.of(report.text), report.unit
        digest = hashlib.sha256(f"{unit.digest if unit else text.digest} {report.passes}".encode()).hexdigest()
        files = {path: Blob.of(content) for path, content in unit.files.items()} if unit else {}
        return cls(storable(name)[:LONGEST_NAME] or "unnamed.ll", digest, report, text, files)

    def admitted(self) -> "Draft":
        """Raises IRError. It takes a child's time, so it is only for content that is not stored yet."""
        report = intake.admitted(self.report, toolchains.registry(), settings.LIMITS)
        if report.source is None:
            return self
        emitted = Blob.of(report.source.emitted) if report.source.emitted else None
        return replace(self, report=report, input=Blob.of(report.text), emitted=emitted)


class Submitted(NamedTuple):
    case: Case
    is_new: bool  # the same content twice is one case, and keeps its first name


def submit(
    name: str, data: bytes, options: intake.Options | None = None, neighbours: intake.Neighbours | None = None
) -> Submitted:
    """Stores a file as someone sent it, and has it run everywhere. Raises IRError, with the cause and the line."""
    report = intake.read(
        data, name, options, registry=toolchains.registry(), limits=settings.LIMITS, neighbours=neighbours
    )
    return submit_report(name, report, options or intake.Options())


def submit_report(
    name: str,
    report: intake.Report,
    options: intake.Options,
    origin: Case.Origin = Case.Origin.UPLOADED,
    parent: Case | None = None,
) -> Submitted:
    """The same for a report that has been read with these options."""
    draft = Draft.of(name, report)
    if not Case.objects.filter(digest=draft.digest).exists():
        typed_passes.check(options.passes)
        if report.unit:
            ARRIVALS.wait_for_a_clang(toolchains.registry(), FIRST_CLANG_SECONDS)
        draft = draft.admitted()
    with _durably():
        return store([draft], origin=origin, parent=parent)[0]


@contextmanager
def _durably() -> Iterator[None]:
    """What is committed in the block outlasts a power cut, as it always does in PostgreSQL."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA synchronous = FULL")
        try:
            yield
        finally:
            cursor.execute("PRAGMA synchronous = NORMAL")


def submit_captured(run: Run) -> Submitted:
    """Makes a case of the module that this run's coro-split was given. The run must have captured one."""
    assert run.captured is not None
    name = f"{intake.stem_of(run.case.name)}.{run.implementation.name}.before-split.ll"
    draft = Draft.of(name, intake.Report(run.captured.text, run.details.captured_passes))
    return store([draft], origin=Case.Origin.CAPTURED, parent=run.case)[0]


def store(
    drafts: Sequence[Draft],
    *,
    origin: Case.Origin = Case.Origin.UPLOADED,
    parent: Case | None = None,
    implementations: Collection[Implementation] | None = None,
    priority: int = Priority.VERDICT,
    oracle: bool = True,
    costs: bool = True,
) -> list[Submitted]:
    """Stores a few hundred drafts at most, with their runs, in one transaction and a fixed number of queries."""
    stored = Case.objects.filter(digest__in=[draft.digest for draft in drafts])
    with transaction.atomic():
        toolchains.lock_columns()
        cases = {case.digest: case for case in stored.all()}
        new = {draft.digest: draft for draft in reversed(drafts) if draft.digest not in cases}
        if new:
            _create([draft for draft in drafts if new.get(draft.digest) is draft], origin, parent)
            cases = {case.digest: case for case in stored.all()}
            inspections = [Inspection(case=cases[digest], priority=runs.follow_up(priority)) for digest in new]
            Inspection.objects.bulk_create(reversed(inspections), ignore_conflicts=True)

        chosen = toolchains.columns() if implementations is None else implementations
        runs.schedule(sorted(case.pk for case in cases.values()), chosen, priority, oracle=oracle, costs=costs)
        doorbell.ring(len(new))
    return [Submitted(cases[draft.digest], new.get(draft.digest) is draft) for draft in drafts]


def _create(drafts: list[Draft], origin: Case.Origin, parent: Case | None) -> None:
    Blob.store(blob for draft in drafts for blob in (draft.input, draft.emitted, *draft.files.values()))
    now = timezone.now()
    cases = [_case_of(draft, origin, parent, now) for draft in drafts]
    Case.objects.bulk_create(cases, ignore_conflicts=True)  # someone else may be storing the same this moment

    if with_headers := {draft.digest: draft for draft in drafts if len(draft.files) > 1}:
        Header.objects.bulk_create(
            Header(case=case, path=path, blob_id=blob.digest)
            for case in Case.objects.filter(digest__in=with_headers, headers=None)
            for path, blob in with_headers[case.digest].files.items()
            if path != case.source_path
        )


def _case_of(draft: Draft, origin: Case.Origin, parent: Case | None, now: datetime) -> Case:
    case = Case(
        digest=draft.digest,
        name=draft.name,
        passes=draft.report.passes,
        input_id=draft.input.digest,
        notes=storable(draft.report.notes),
        origin=origin,
        parent=parent,
        created_at=now,
    )
    if unit := draft.report.unit:
        case.source_id, case.source_path = draft.files[unit.path].digest, unit.path
        case.flags, case.is_preprocessed = list(unit.flags.words), unit.is_preprocessed
    if draft.emitted and (source := draft.report.source):
        case.emitted_id = draft.emitted.digest
        case.compiler_identity, case.compiler_version = source.identity, source.version
    return case
