"""PostgreSQL takes no NUL in text or JSON, and no database takes a lone surrogate. Tools and file names have both."""

import re
from contextlib import suppress
from typing import Any, TypeVar, cast

import msgspec

T = TypeVar("T")

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(value: T) -> T:
    """The value with each such character replaced, in strings, lists and dicts at any depth."""
    cleaned: Any = value
    if isinstance(value, str):
        cleaned = _UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", value)
    elif isinstance(value, list | tuple):
        cleaned = [storable(item) for item in value]
    elif isinstance(value, dict):
        cleaned = {storable(key): storable(item) for key, item in value.items()}
    return cast(T, cleaned)


def storable_json(value: object) -> str:
    """The same, as JSON. Nearly every value has no such character, and is spared the search."""
    with suppress(UnicodeEncodeError):
        encoded = msgspec.json.encode(value).decode()
        if "\\u0000" not in encoded:
            return encoded
    return msgspec.json.encode(storable(msgspec.to_builtins(value))).decode()
