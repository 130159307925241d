"""What all of the API's answers share: errors and paging."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from django.db.models import QuerySet
from ninja import Field, Schema

T = TypeVar("T")


class Problem(Schema):
    code: str = Field(description="Stable: match on this.", examples=["unusable-file"])
    message: str = Field(description="For people; it may change.")
    line: int | None
    column: int | None


class Error(Schema):
    error: Problem


ERRORS = {frozenset({400, 401, 403, 404}): Error}
TEXT = {"responses": {200: {"description": "The file", "content": {"text/plain": {"schema": {"type": "string"}}}}}}


class Page(Schema, Generic[T]):
    count: int = Field(description="Of all pages together.")
    next_page: int | None
    items: list[T]


class Paging(Schema):
    page: int = Field(1, ge=1, le=10**9)
    page_size: int = Field(50, ge=1, le=200)

    def cut(self, items: QuerySet[Any] | Sequence[Any], describe: Callable[[list[Any]], Any] = list) -> dict[str, Any]:
        """This page of the items. `describe` gets the whole page, so that it needs no query for each item."""
        count = items.count() if isinstance(items, QuerySet) else len(items)
        end = self.page * self.page_size
        shown = list(items[end - self.page_size : end])
        return {"count": count, "next_page": self.page + 1 if end < count else None, "items": describe(shown)}
