"""The one way in which a command opens the store."""

import click


class StoreUnavailable(click.ClickException):
    exit_code = 2


def open_store(*, pages: bool = False) -> None:
    """Sets the store up on first use. Import from `triage.cases` only after this."""
    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError

    from triage.site import startup

    try:
        startup.start(pages=pages)
    except (DatabaseError, ImproperlyConfigured, OSError) as error:
        raise StoreUnavailable(f"cannot open the store: {error}") from error


def stored_case(case_id: int) -> tuple[str, str, list[str]]:
    """A case's text and pipeline, and the keys of the signatures that its newest failing opt shows."""
    open_store()
    from triage.cases import overview
    from triage.cases.models import Case
    from triage.toolchains.implementations import Kind

    case = Case.objects.filter(pk=case_id).first()
    if case is None:
        raise click.UsageError(f"there is no case {case_id}")
    (row,) = overview.rows([case])
    failing = [run for run in row.runs.values() if run.is_failure and run.implementation.kind == Kind.OPT]
    if not failing:
        raise click.UsageError(f"case {case_id} fails on no opt, so there is no fault to look for")
    sightings = failing[-1].sightings.select_related("fault__signature")
    return case.input.text, case.passes, [sighting.fault.signature.key for sighting in sightings]
