"""Failures, grouped by what is wrong.

A run that fails is a `Sighting` of a `Fault`: one `Signature` in one case. A new fault goes to its signature's
`Bucket`. People move faults and signatures between buckets, and their choice outlasts any re-run.
"""

from django.db import models

from .case import Case
from .run import Run


class Bucket(models.Model):
    class Status(models.TextChoices):
        OPEN = "open"
        REPORTED = "reported"
        FIXED = "fixed"
        IGNORED = "ignored"

    title = models.TextField()
    status = models.CharField(max_length=16, choices=Status, default=Status.OPEN)
    fixed_in = models.IntegerField(null=True, blank=True)  # a failure in this LLVM or a newer one reopens it
    fixed_at = models.DateTimeField(null=True, blank=True)  # and so may one in a build that came after this
    upstream_url = models.URLField(max_length=500, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return f"/buckets/{self.pk}/"


class Note(models.Model):
    bucket = models.ForeignKey(Bucket, models.CASCADE, related_name="notes")
    author = models.TextField(blank=True)
    text = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["created_at", "id"]


class Signature(models.Model):
    digest = models.CharField(max_length=64, unique=True)  # of the key, which may be too long for an index
    kind = models.CharField(max_length=32)
    text = models.TextField()
    bucket = models.ForeignKey(Bucket, models.CASCADE, related_name="signatures")

    @property
    def key(self) -> str:
        return f"{self.kind}: {self.text}"

    @property
    def title(self) -> str:
        from triage.judging import wording

        return wording.title(self.key)


class Fault(models.Model):
    case = models.ForeignKey(Case, models.CASCADE, related_name="faults", db_index=False)
    signature = models.ForeignKey(Signature, models.CASCADE, related_name="faults")
    bucket = models.ForeignKey(Bucket, models.CASCADE, related_name="faults")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "signature"], name="one_fault_each")]


class Sighting(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="sightings")
    fault = models.ForeignKey(Fault, models.CASCADE, related_name="sightings")

    class Meta:
        ordering = ["id"]  # as the run reported them
