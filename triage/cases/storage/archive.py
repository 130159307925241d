"""The whole store as one stream, which is the same for SQLite and PostgreSQL.

It is gzipped JSON, a value on each line: a head that names the migrations and each table's columns, then for each
table its name and a list for each row, then `null`. Tables are found through Django's models, so a new model needs
nothing here. Nor does a new migration: an older archive is upgraded in a scratch database, just as its store would be.
"""

import gzip
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import msgspec
from django.apps import apps
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, DataError, IntegrityError, connection, connections, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.utils import ConnectionHandler

from triage.cases.history import toolchains
from triage.cases.models import CachedAnswer, Case, Implementation, Incident, SentForm, Worker

FORMAT = "corotriage archive 1"
APPS = ("cases", "accounts")
LEFT_OUT = (Worker, Incident, CachedAnswer, SentForm)  # the state of an installation, and caches
LONGEST_HEAD = 1 << 20
BATCH_BYTES = 1 << 20

Table = type[models.Model]


class ArchiveError(Exception):
    """Nothing was changed. The message is meant for the user."""


class Head(msgspec.Struct):
    format: str
    tables: dict[str, list[str]]
    # The last one of each app. The first release did not name them.
    migrations: dict[str, str] = msgspec.field(default_factory=lambda: dict.fromkeys(APPS, "0001_initial"))


def write(target: IO[bytes]) -> int:
    """Writes the store as it is at one moment, while others go on using it. Returns the number of cases."""
    encoder = msgspec.json.Encoder()
    with _snapshot(), gzip.GzipFile("", "wb", compresslevel=1, fileobj=target, mtime=0) as archive:
        for value in _values():
            archive.write(encoder.encode(value) + b"\n")
        return Case.objects.count()


def read(source: IO[bytes]) -> int:
    """Fills an empty store, wholly or not at all. Returns the number of cases. Raises ArchiveError."""
    try:
        with gzip.GzipFile("", "rb", fileobj=source) as archive:
            head = _read_head(archive)
            if head.migrations != _last_migrations():
                with _upgraded(archive, head) as upgraded:
                    return read(upgraded)
            with transaction.atomic():
                toolchains.lock_columns(to_change=True)  # uploads and new workers wait
                _fill(archive, head)
                return Case.objects.count()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ArchiveError(f"the archive is damaged or cut short ({error})") from error
    except (ValueError, TypeError, OverflowError, ValidationError, IntegrityError, DataError) as error:
        raise ArchiveError(f"the archive is damaged: a row does not fit ({str(error)[:200]})") from error


def _tables() -> dict[str, Table]:
    found = (model for app in APPS for model in apps.get_app_config(app).get_models(include_auto_created=True))
    return {model._meta.db_table: model for model in found if model not in LEFT_OUT}


def _last_migrations() -> dict[str, str]:
    return {app: name for app, name in MigrationLoader(None).graph.leaf_nodes() if app in APPS}


def _values() -> Iterator[object]:
    columns = {name: [str(field.column) for field in model._meta.fields] for name, model in _tables().items()}
    yield Head(FORMAT, columns, _last_migrations())
    for name, model in _tables().items():
        yield name
        fields = model._meta.fields
        may_be_large = any(isinstance(field, models.BinaryField) for field in fields)
        rows = model._base_manager.order_by("pk").values_list(*(field.attname for field in fields))
        yield from rows.iterator(chunk_size=1 if may_be_large else 500)
    yield None


@contextmanager
def _snapshot() -> Iterator[None]:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                yield
        else:
            cursor.execute("BEGIN DEFERRED")  # `atomic` would keep every writer waiting
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")


def _read_head(archive: gzip.GzipFile) -> Head:
    try:
        head = msgspec.json.decode(archive.readline(LONGEST_HEAD), type=Head)
    except (gzip.BadGzipFile, ValueError):
        raise ArchiveError("this is not an archive that `corotriage export` wrote") from None
    if head.format != FORMAT or not head.migrations.items() <= MigrationLoader(None).graph.nodes.keys():
        raise ArchiveError("a newer version of corotriage wrote this archive: upgrade, then import it")
    return head


@contextmanager
def _upgraded(archive: gzip.GzipFile, head: Head) -> Iterator[IO[bytes]]:
    """The archive that its store would give after an upgrade to this version."""
    with tempfile.TemporaryDirectory(dir=settings.HOME) as folder, Path(folder, "archive").open("w+b") as upgraded:
        with _scratch_database(Path(folder, "store.sqlite3")):
            _fill_at_its_age(archive, head)
            MigrationExecutor(connection).migrate(list(_last_migrations().items()))
            write(upgraded)
        upgraded.seek(0)
        yield upgraded


def _fill_at_its_age(archive: gzip.GzipFile, head: Head) -> None:
    """Gives a blank database the tables that the archive was written from, and its rows."""
    then = MigrationExecutor(connection).migrate(list(head.migrations.items())).apps
    tables = {model._meta.db_table: model for model in then.get_models(include_auto_created=True)}
    with transaction.atomic():
        for model, columns, rows in _batches(archive, head, tables):
            _insert(model, columns, rows)


@contextmanager
def _scratch_database(path: Path) -> Iterator[None]:
    """It takes the store's place in this thread, so that a data migration need not ask which database is meant."""
    options = {"init_command": "PRAGMA synchronous = OFF"}
    scratch = ConnectionHandler(
        {DEFAULT_DB_ALIAS: {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": options}}
    )
    store, connections[DEFAULT_DB_ALIAS] = connections[DEFAULT_DB_ALIAS], scratch[DEFAULT_DB_ALIAS]
    try:
        yield
    finally:
        scratch.close_all()
        connections[DEFAULT_DB_ALIAS] = store


def _fill(archive: gzip.GzipFile, head: Head) -> None:
    tables = _tables()
    if missing := tables.keys() - head.tables.keys():
        raise ArchiveError(f"the archive is damaged: it lacks the table {min(missing)}")
    # What workers have announced is no one's data, and they will announce it again.
    occupied = {
        model._meta.app_label
        for model in tables.values()
        if model is not Implementation and model._base_manager.exists()
    }
    if "cases" in occupied:
        raise ArchiveError("this store is not empty: import into a new COROTRIAGE_HOME, or a new database")
    Implementation.builds.all().delete()

    for model, columns, rows in _batches(archive, head, tables):
        if model._meta.app_label in occupied:
            raise ArchiveError("both the archive and this store have accounts: remove those of this store first")
        _insert(model, columns, rows)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)


def _batches(
    archive: gzip.GzipFile, head: Head, tables: dict[str, Table]
) -> Iterator[tuple[Table, list[str], list[Any]]]:
    line = archive.readline()
    for name, columns in head.tables.items():
        model = tables.get(name)
        if model is None or sorted(columns) != sorted(str(field.column) for field in model._meta.fields):
            raise ArchiveError(f"the archive is damaged: the table {name} does not have the columns that it should")
        if msgspec.json.decode(line) != name:
            raise ArchiveError(f"the archive is damaged: it lacks the table {name}")
        rows, size = [], 0
        while (line := archive.readline()).startswith(b"["):
            rows.append(msgspec.json.decode(line))
            size += len(line)
            if size >= BATCH_BYTES:
                yield model, columns, rows
                rows, size = [], 0
        if rows:
            yield model, columns, rows
    if line != b"null\n" or archive.read(1):  # reading to the end is what checks gzip's sum
        raise ArchiveError("the archive is damaged: it does not end where it should")


def _insert(model: Table, columns: list[str], rows: list[Any]) -> None:
    """Plain SQL, since saving a model would set its dates to now."""
    fields = sorted(model._meta.fields, key=lambda field: columns.index(str(field.column)))
    database = transaction.get_connection()  # not the proxy, which would cost more than the conversions do
    prepared = [
        [field.get_db_prep_save(field.to_python(value), database) for field, value in zip(fields, row, strict=True)]
        for row in rows
    ]
    names, places = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    with database.cursor() as cursor:
        cursor.executemany(f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({places})", prepared)
