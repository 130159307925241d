"""Brings Django up, and the database to the current schema."""

import logging.config
import os
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django
from django.apps import apps
from django.conf import settings
from django.db import connection

from . import allocator, home

MIGRATION_LOCK = 0x636F726F  # any number that other users of the PostgreSQL database are unlikely to pick


def start(*, pages: bool) -> None:
    """Makes the store usable. Without `pages`, the apps that only pages need are left out."""
    allocator.keep_no_large_blocks()
    _choose_settings()
    if not apps.ready:
        if pages:
            django.setup()
        else:
            _set_up_without_pages()
    home.create(settings.HOME)
    migrate()


def manage(arguments: list[str]) -> None:
    from django.core.management import execute_from_command_line

    _choose_settings()
    home.create(settings.HOME)
    if {"help", "check", "makemigrations", "migrate", "showmigrations"}.isdisjoint(arguments[1:2] or ["help"]):
        start(pages=True)
    execute_from_command_line(arguments)


def migrate() -> None:
    """Costs a few queries when there is nothing to do, and is safe when several processes start at once."""
    with _only_migrator():
        if not _is_migrated():
            from django.core.management import call_command

            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _set_up_without_pages() -> None:
    """As `django.setup`, which would also load URLs, HTTP and mail, for a tenth of a command's start."""
    settings.INSTALLED_APPS = settings.STORE_APPS
    logging.config.dictConfig(settings.LOGGING)
    apps.populate(settings.INSTALLED_APPS)


def _choose_settings() -> None:
    # Not setdefault: the variable may be left over from another Django project, whose database is not ours.
    os.environ["DJANGO_SETTINGS_MODULE"] = "triage.site.settings"


def _is_migrated() -> bool:
    """Compares file names, since importing the migrations takes longer than most commands do."""
    if "django_migrations" not in connection.introspection.table_names():
        return False
    with connection.cursor() as cursor:
        cursor.execute("SELECT app, name FROM django_migrations")
        applied = set(cursor.fetchall())
    return all(
        (app.label, module.name) in applied
        for app in apps.get_app_configs()
        for module in pkgutil.iter_modules([str(Path(app.path, "migrations"))])
    )


@contextmanager
def _only_migrator() -> Iterator[None]:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
            try:
                yield
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
    else:
        with home.exclusively(settings.HOME, "migrate"):
            with connection.cursor() as cursor:
                cursor.execute("PRAGMA journal_mode = WAL")  # the file remembers it: readers never wait for a writer
            yield
