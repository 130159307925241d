"""`corotriage serve`."""

import click

from ._store import open_store, say_what_is_missing


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, type=click.IntRange(0, 65535), show_default=True, help="0 takes any free port.")
@click.option(
    "--install-newest",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Meanwhile, install those of the N newest releases that are missing, with clang.",
)
def command(host: str, port: int, install_newest: int) -> None:
    """Serve the dashboard and, unless CELERY_BROKER_URL is set, run the worker."""
    open_store(pages=True)
    from django.conf import settings

    from triage.cases import samples
    from triage.cases.history import toolchains
    from triage.cases.work.worker import LocalWorker
    from triage.serving import background, server
    from triage.toolchains.arrivals import ARRIVALS

    try:
        listener = server.listen(host, port)
    except (OSError, UnicodeError) as error:
        raise click.UsageError(f"cannot listen on {host}, port {port}: {error}") from error
    if reason := server.reason_not_to_serve(listener):
        raise click.UsageError(reason)

    web = server.create(listener)
    if install_newest:
        ARRIVALS.start(toolchains.registry(), install_newest)
    worker = None
    if not settings.BROKER_URL:
        worker = LocalWorker()
        worker.sweep()
        if settings.LOAD_SAMPLES and not settings.SHARED:
            samples.load_once()
        say_what_is_missing(is_installing=bool(ARRIVALS.progress.waiting))
        background.start(worker)
    background.in_background("server", web.run)
    public = f", and for the team at {settings.PUBLIC_URL}/" if settings.PUBLIC_URL else ""
    click.echo(f"corotriage is at {server.address_of(listener)}{public}", err=True)
    if settings.SHARED and not settings.BEHIND_TLS:
        click.echo(
            "Passwords and cases travel unencrypted: put a TLS proxy in front, and set COROTRIAGE_URL.", err=True
        )
    background.wait_for_the_end(worker)
