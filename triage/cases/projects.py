"""Keeps a project's cases in step with its files."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import count

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from splitter.ir.errors import IRError
from triage import intake
from triage.projects import units

from . import submission
from .history import toolchains
from .models import Bucket, Case, Implementation, Priority, Project, ProjectFile, Reduction
from .storage import deletion
from .storage.chunks import chunks
from .storage.storable import storable
from .submission import Draft

NAME = re.compile(r"[\w.+][\w.+ /-]{0,99}")


class ProjectError(Exception):
    """There is no such project. The message is meant for the user."""


def named(name: str) -> Project:
    if project := Project.objects.filter(name=storable(name)).first():
        return project
    known = ", ".join(Project.objects.order_by("name").values_list("name", flat=True)[:50])
    raise ProjectError(f"There is no project called {name!r}. {f'There are: {known}.' if known else 'There is none.'}")


def with_counts() -> QuerySet[Project]:
    return Project.objects.order_by("name").annotate(
        file_count=Count("files"),
        case_count=Count("files__case", distinct=True),
        failing_count=Count("files__case", distinct=True, filter=Q(files__case__failing=True)),
        error_count=Count("files", filter=~Q(files__error="")),
    )


def opened(name: str, location: str, folder: str) -> Project:
    """The project that is about to be read. Without a name it is the one at this location, or a new one.

    Raises ValidationError.
    """
    location = storable(location)
    if name and not NAME.fullmatch(name):
        raise ValidationError("A project's name has at most 100 letters, digits, spaces and characters of . + / _ -")
    if name:
        project, _ = Project.objects.get_or_create(name=name, defaults={"location": location})
    elif found := Project.objects.filter(location=location).first():
        project = found
    else:
        stem = re.sub(r"^-|[^\w.+ -]", "_", storable(folder)[:90]) or "project"
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        tries = (Project.objects.get_or_create(name=each, defaults={"location": location})[0] for each in names)
        project = next(each for each in tries if each.location == location)
    Project.objects.filter(pk=project.pk).update(read_at=timezone.now())
    return project


def draft_of(name: str, report: intake.Report) -> Draft | None:
    """None if the file has no coroutine. Raises IRError. It takes a compiler's time."""
    screened = units.screened(report, toolchains.registry(), settings.LIMITS)
    if screened is None:
        return None
    draft = Draft.of(name, screened)
    if Case.objects.filter(digest=draft.digest).exists():
        return draft
    draft = draft.admitted()
    return draft if units.has_coroutines(draft.report) else None


def record(
    project: Project,
    name: str,
    fingerprint: str,
    found: Draft | IRError | None,
    implementations: Collection[Implementation] | None = None,
    *,
    oracle: bool = True,
) -> ProjectFile:
    """Notes what one file has turned out to be, and lets go of the case that it was before."""
    with transaction.atomic():
        case = None
        if isinstance(found, Draft):
            case = submission.store(
                [found],
                origin=Case.Origin.PROJECT,
                implementations=implementations,
                priority=Priority.BATCH,
                oracle=oracle,
            )[0].case
        error = storable(found.diagnostic(name) if found.line else found.message) if isinstance(found, IRError) else ""
        earlier = list(project.files.filter(name=storable(name)).values_list("case", flat=True))
        file, _ = project.files.update_or_create(
            name=storable(name), defaults={"fingerprint": "" if error else fingerprint, "case": case, "error": error}
        )
    _release(earlier, keep_worked_on=True)
    return file


def keep_only(project: Project, names: Iterable[str]) -> None:
    """Forgets the files that the project no longer has."""
    kept = set(map(storable, names))
    gone = [file for file in project.files.values_list("id", "case", "name") if file[2] not in kept]
    for some in chunks(gone):
        project.files.filter(pk__in=[file[0] for file in some]).delete()
    _release([file[1] for file in gone], keep_worked_on=True)


def delete(project: Project) -> int:
    """Returns how many cases went with it. Those stay that another project has, or that came in by themselves."""
    case_ids = list(project.files.values_list("case", flat=True))
    with transaction.atomic():
        project.delete()
        deleted = _release(case_ids, keep_worked_on=False)
    deletion.empty_the_log()
    return deleted


def _release(case_ids: Sequence[int | None], *, keep_worked_on: bool) -> int:
    """A case that people have reduced or reported outlives an edit of its file, which may well be the work-around."""
    is_reported = Q(faults__bucket__in=Bucket.objects.exclude(status=Bucket.Status.OPEN, upstream_url=""))
    worked_on = is_reported | Q(children__isnull=False) | Q(pk__in=Reduction.objects.values("case"))
    deleted = 0
    for ids in chunks([case_id for case_id in case_ids if case_id]):
        loose = Case.objects.filter(pk__in=ids, origin=Case.Origin.PROJECT, project_files=None)
        deleted += deletion.delete_cases(loose.exclude(pk__in=loose.filter(worked_on)) if keep_worked_on else loose)
    return deleted
