"""Something that has gone missing from the installation. It stays until it is mended or someone dismisses it."""

from datetime import datetime

from django.db import models
from django.utils import timezone


class Incident(models.Model):
    class Kind(models.TextChoices):
        BROKER = "broker"
        WORKER = "worker"
        TOOLCHAIN = "toolchain"

    kind = models.CharField(max_length=16, choices=Kind)
    subject = models.TextField(blank=True)  # a worker's id, or a toolchain's name
    host = models.TextField(blank=True)
    message = models.TextField()
    since = models.DateTimeField()

    class Meta:
        ordering = ["since", "id"]
        constraints = [models.UniqueConstraint(fields=["kind", "subject"], name="one_incident_each")]

    def __str__(self) -> str:
        return f"Since {self.since:%Y-%m-%d %H:%M:%S} UTC: {self.message}"

    @classmethod
    def note(
        cls, kind: Kind, message: str, *, subject: str = "", host: str = "", since: datetime | None = None
    ) -> None:
        """The first word of it counts."""
        facts = {"message": message, "host": host, "since": since or timezone.now()}
        cls.objects.get_or_create(kind=kind, subject=subject, defaults=facts)
