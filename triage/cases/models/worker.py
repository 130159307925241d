"""The processes that take work."""

from datetime import timedelta

from django.conf import settings
from django.db import models
from django.db.models.functions import Now

from .implementation import Implementation


def _seen_lately() -> models.Q:
    """By the database's clock: those of the workers' machines may disagree."""
    return models.Q(seen_at__gte=Now() - timedelta(seconds=settings.LEASE_SECONDS))


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> "WorkerQuerySet":
        return self.filter(_seen_lately())

    def silent(self) -> "WorkerQuerySet":
        return self.exclude(_seen_lately())


class Worker(models.Model):
    id = models.UUIDField(primary_key=True)
    host = models.TextField()
    pid = models.IntegerField()
    jobs = models.IntegerField()
    # By implementation name: its fingerprint, version and path. It runs those whose fingerprint is the store's.
    toolchains = models.JSONField(default=dict)
    # A command such as `corotriage run` takes only its own work.
    takes_all_work = models.BooleanField(default=True)
    started_at = models.DateTimeField(db_default=Now())
    seen_at = models.DateTimeField(db_default=Now())

    objects = WorkerQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.host} (process {self.pid})"

    def can_run(self, implementation: Implementation) -> bool:
        return bool(self.toolchains.get(implementation.name, {}).get("fingerprint") == implementation.fingerprint)
