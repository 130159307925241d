"""The few statements that every run needs. Django takes longer to write one than to have it done.

Values are plain ones, never expressions. The models' fields still prepare them for the database.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models

TEXT_FIELDS = (models.CharField, models.TextField)


class Table:
    """A model's, on this thread's connection."""

    def __init__(self, model: type[models.Model]) -> None:
        self._connection = connections[DEFAULT_DB_ALIAS]
        self._model = model
        self._name = f'"{model._meta.db_table}"'

    def update(self, values: Mapping[str, Any], where: Mapping[str, Any]) -> int:
        """How many rows it has changed."""
        statement = f"UPDATE {self._name} SET {self._equal(values, ', ')} WHERE {self._equal(where, ' AND ')}"
        with self._connection.cursor() as cursor:
            cursor.execute(statement, self._prepared(values) + self._prepared(where))
            return int(cursor.rowcount)

    def lock(self, name: str, where: Mapping[str, Any]) -> Any:
        """That field of one row, as the database gives it, or None. Its writers then wait for this transaction."""
        statement = f"SELECT {self._column(name)} FROM {self._name} WHERE {self._equal(where, ' AND ')}"
        if self._connection.features.has_select_for_update:
            statement += f" {self._connection.ops.for_update_sql(no_key=True)}"
        with self._connection.cursor() as cursor:
            cursor.execute(statement, self._prepared(where))
            row = cursor.fetchone()
        return row and row[0]

    def insert_missing(self, rows: Sequence[models.Model]) -> None:
        """In their order, without those that are there already. The rows do not learn their ids."""
        if not rows:
            return
        names = [field.attname for field in self._model._meta.concrete_fields if not field.auto_created]
        columns, places = ", ".join(map(self._column, names)), ", ".join("%s" for _ in names)
        statement = f"INSERT INTO {self._name} ({columns}) VALUES ({places}) ON CONFLICT DO NOTHING"
        with self._connection.cursor() as cursor:
            cursor.executemany(
                statement, [self._prepared({name: getattr(row, name) for name in names}) for row in rows]
            )

    def _equal(self, values: Mapping[str, Any], between: str) -> str:
        return between.join(f"{self._column(name)} = %s" for name in values)

    def _prepared(self, values: Mapping[str, Any]) -> list[Any]:
        prepared = []
        for name, value in values.items():
            field = _field(self._model, name)
            is_ready = value is None or (isinstance(value, str) and isinstance(field, TEXT_FIELDS))
            prepared.append(value if is_ready else field.get_db_prep_save(value, self._connection))
        return prepared

    def _column(self, name: str) -> str:
        return f'"{_field(self._model, name).column}"'


@cache
def _field(model: type[models.Model], name: str) -> "models.Field[Any, Any]":
    field = model._meta.get_field(name)
    assert isinstance(field, models.Field)
    return field
