"""The whole store as one stream, which is the same for SQLite and PostgreSQL.

It is gzipped JSON, a value on each line: a head that names each table's columns, then for each table its name and a
list for each row, then `null`. Tables are found through Django's models, so a new model needs nothing here.
"""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import msgspec
from django.apps import apps
from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, models, transaction

from triage.cases.history import toolchains
from triage.cases.models import Case, Implementation, KeptAnswer, Worker

FORMAT = "corotriage archive 1"
APPS = ("cases", "accounts")
LEFT_OUT = (Worker, KeptAnswer)  # running processes, and a cache
LONGEST_HEAD = 1 << 20
BATCH_BYTES = 1 << 20

Table = type[models.Model]


class ArchiveError(Exception):
    """Nothing was changed. The message is meant for the user."""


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
            _check_head(archive)
            with transaction.atomic():
                toolchains.lock_columns(to_change=True)  # uploads and new workers wait
                _fill(archive)
                return Case.objects.count()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ArchiveError(f"the archive is damaged or cut short ({error})") from error
    except (ValueError, TypeError, OverflowError, ValidationError, IntegrityError, DataError) as error:
        raise ArchiveError(f"the archive is damaged: a row does not fit ({str(error)[:200]})") from error


def _tables() -> dict[str, Table]:
    found = (model for app in APPS for model in apps.get_app_config(app).get_models(include_auto_created=True))
    return {model._meta.db_table: model for model in found if model not in LEFT_OUT}


def _head() -> dict[str, Any]:
    columns = {name: [field.column for field in model._meta.fields] for name, model in _tables().items()}
    return {"format": FORMAT, "tables": columns}


def _values() -> Iterator[object]:
    yield _head()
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


def _check_head(archive: gzip.GzipFile) -> None:
    try:
        head = msgspec.json.decode(archive.readline(LONGEST_HEAD))
    except (gzip.BadGzipFile, ValueError):
        head = None
    if not isinstance(head, dict) or "format" not in head:
        raise ArchiveError("this is not an archive that `corotriage export` wrote")
    if head != _head():
        raise ArchiveError("another version of corotriage wrote this archive: import it with that one, then upgrade")


def _fill(archive: gzip.GzipFile) -> None:
    tables = _tables()
    # What workers have announced is no one's data, and they will announce it again.
    occupied = {
        model._meta.app_label
        for model in tables.values()
        if model is not Implementation and model._base_manager.exists()
    }
    if "cases" in occupied:
        raise ArchiveError("this store is not empty: import into a new COROTRIAGE_HOME, or a new database")
    Implementation.objects.all().delete()

    for model, rows in _batches(archive, tables):
        if model._meta.app_label in occupied:
            raise ArchiveError("both the archive and this store have accounts: remove those of this store first")
        _insert(model, rows)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)


def _batches(archive: gzip.GzipFile, tables: dict[str, Table]) -> Iterator[tuple[Table, list[Any]]]:
    line = archive.readline()
    for name, model in tables.items():
        if msgspec.json.decode(line) != name:
            raise ArchiveError(f"the archive is damaged: it lacks the table {name}")
        rows, size = [], 0
        while (line := archive.readline()).startswith(b"["):
            rows.append(msgspec.json.decode(line))
            size += len(line)
            if size >= BATCH_BYTES:
                yield model, rows
                rows, size = [], 0
        if rows:
            yield model, rows
    if line != b"null\n" or archive.read(1):  # reading to the end is what checks gzip's sum
        raise ArchiveError("the archive is damaged: it does not end where it should")


def _insert(model: Table, rows: list[Any]) -> None:
    """Plain SQL, since saving a model would set its dates to now."""
    fields = model._meta.fields
    database = transaction.get_connection()  # not the proxy, which would cost more than the conversions do
    prepared = [
        [field.get_db_prep_save(field.to_python(value), database) for field, value in zip(fields, row, strict=True)]
        for row in rows
    ]
    columns, places = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    with database.cursor() as cursor:
        cursor.executemany(f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({places})", prepared)
