"""`corotriage status`."""

import socket

import click

from triage.report.printable import printable

from ._store import open_store
from ._terminal import print_table


@click.command()
@click.option("--require-worker", is_flag=True, help="Exit with 1 unless a worker on this machine is alive.")
def command(require_worker: bool) -> None:
    """Show the workers, the queue and the toolchains."""
    open_store()
    from triage.cases.work import status

    now = status.current()
    workers = [[each.host, str(each.pid), str(each.running), ", ".join(each.implementations)] for each in now.workers]
    print_table(["WORKER", "PROCESS", "RUNNING", "TAKES"], workers)
    click.echo()
    queue = [[each.kind, str(each.waiting), str(each.running), str(each.retrying)] for each in now.queue]
    print_table(["WORK", "WAITING", "RUNNING", "RETRYING"], queue)
    for problem in (*now.warnings, *(f"Failed, to be tried again: {each.message}" for each in now.failures)):
        click.echo(printable(problem), err=True)

    if require_worker and not any(each.takes_all_work and each.host == socket.gethostname() for each in now.workers):
        raise click.ClickException("no worker on this machine is alive")
