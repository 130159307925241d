"""One reproducer and the pipeline to run on it."""

from django.db import models
from django.utils import timezone

from triage.cases.history.timeline import Trend

from .blob import Blob

NEWEST_FIRST = ["-created_at", "id"]  # a folder, or the samples, keep their own order


class Case(models.Model):
    class Origin(models.TextChoices):
        UPLOADED = "uploaded"
        SAMPLE = "sample"
        CAPTURED = "captured"  # from its parent, just before coro-split
        REDUCED = "reduced"
        GENERATED = "generated"

    digest = models.CharField(max_length=64, unique=True)  # of the text and the pipeline
    name = models.TextField()
    passes = models.TextField()
    input = models.ForeignKey(Blob, models.PROTECT, related_name="+")
    source = models.ForeignKey(Blob, models.PROTECT, null=True, blank=True, related_name="+")  # the C++, if any
    notes = models.JSONField(default=list, blank=True)  # what was done to the file on its way in, in words
    origin = models.CharField(max_length=16, choices=Origin, default=Origin.UPLOADED)
    parent = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="children")
    created_at = models.DateTimeField(default=timezone.now)  # the same for cases that came together

    # These follow from the runs, and are kept here so that a list can filter on them.
    failing = models.BooleanField(default=False)  # on any implementation
    trend = models.CharField(max_length=16, default=Trend.NONE)
    timeline = models.TextField(blank=True)  # "regressed in 19"; empty unless some release fails

    class Meta:
        indexes = [models.Index(fields=["trend"]), models.Index(fields=["failing"]), models.Index(fields=NEWEST_FIRST)]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        # Not reverse(): commands print this too, and do not load the pages.
        return f"/cases/{self.pk}/"
