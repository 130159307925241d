"""`corotriage worker`."""

import click

from ._store import open_store, say_what_is_disputed, say_what_is_missing


@click.command()
def command() -> None:
    """Run a Celery worker on the broker at CELERY_BROKER_URL."""
    open_store(pages=True)
    from django.conf import settings

    from triage.accounts.models import Account
    from triage.cases.work.worker import LocalWorker
    from triage.sandbox import processes
    from triage.serving import background

    if not settings.BROKER_URL:
        raise click.UsageError("CELERY_BROKER_URL is not set. Without a broker, `corotriage serve` is its own worker.")
    if not processes.is_confining() and Account.objects.exists():
        raise click.UsageError("this system lacks Landlock or seccomp to confine uploads, so it cannot work for a team")

    worker = LocalWorker()
    worker.sweep()
    say_what_is_missing()
    say_what_is_disputed(worker.capabilities, worker.capabilities.disputed)
    background.start(worker)
    names = ", ".join(implementation.name for implementation in worker.capabilities.implementations.values())
    click.echo(f"Working, {settings.JOBS} at a time, with: {names}", err=True)
    background.wait_for_the_end(worker)
