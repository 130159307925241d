"""`corotriage manage`."""

import click


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    """Run one of Django's commands, as manage.py does."""
    from triage.site.startup import manage

    manage(["corotriage manage", *arguments])
