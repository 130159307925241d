"""The kinds of work. Each module here says how one `Work` model's rows are done, and is found by being here."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from django.db.models import QuerySet

from triage.cases.history.toolchains import Capabilities
from triage.cases.models import Work

W = TypeVar("W", bound=Work)


@dataclass(frozen=True)
class Task:
    perform: Callable[[Any, Capabilities], None]
    doable: Callable[[Capabilities], QuerySet[Any]]


_tasks: dict[type[Work], Task] = {}


def performs(
    model: type[W], doable: Callable[[Capabilities], QuerySet[W]] | None = None
) -> Callable[[Callable[[W, Capabilities], None]], Callable[[W, Capabilities], None]]:
    """Marks the function that does a claimed row. `doable` gives the rows that a worker has the toolchains for.

    The function ends with `queue.finish` or `queue.release`. Whatever it raises is a failure of ours, and is retried.
    Keep the module quick to import: every command that runs a case loads it.
    """

    def register(perform: Callable[[W, Capabilities], None]) -> Callable[[W, Capabilities], None]:
        _tasks[model] = Task(perform, doable or (lambda capabilities: model._default_manager.all()))
        return perform

    return register


@cache
def all_tasks() -> dict[type[Work], Task]:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return _tasks
