"""One reproducer and the pipeline to run on it."""

from functools import cached_property

from django.db import models
from django.utils import timezone

from triage.cases.history.timeline import Trend
from triage.clang.flags import Flags
from triage.clang.unit import Unit
from triage.running.source import CppSource

from .blob import Blob

NEWEST_FIRST = ["-created_at", "id"]  # a folder, or the samples, keep their own order


class Case(models.Model):
    class Origin(models.TextChoices):
        UPLOADED = "uploaded"
        SAMPLE = "sample"
        CAPTURED = "captured"  # from its parent, just before coro-split
        REDUCED = "reduced"
        GENERATED = "generated"
        VARIED = "varied"  # its parent, with other flags or passes
        PROJECT = "project"

    digest = models.CharField(max_length=64, unique=True)  # of the IR or the unit, and the pipeline
    name = models.TextField()
    passes = models.TextField()
    input = models.ForeignKey(Blob, models.PROTECT, related_name="+")
    source = models.ForeignKey(Blob, models.PROTECT, null=True, blank=True, related_name="+")  # the C++, if any
    # The rest of the translation unit. The first release kept none of it: there the IR is the case, and the path empty.
    source_path = models.TextField(blank=True, default="")
    flags = models.JSONField(default=list, blank=True)
    is_preprocessed = models.BooleanField(default=False)
    # What one clang emitted when the case came in, and `input` is made from. Both are empty if none got as far.
    emitted = models.ForeignKey(Blob, models.PROTECT, null=True, blank=True, related_name="+")
    compiler_identity = models.TextField(blank=True, default="")
    compiler_version = models.TextField(blank=True, default="")
    notes = models.JSONField(default=list, blank=True)  # what was done to the file on its way in, in words
    origin = models.CharField(max_length=16, choices=Origin, default=Origin.UPLOADED)
    parent = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="children")
    created_at = models.DateTimeField(default=timezone.now)  # the same for cases that came together

    # These follow from the runs, and are kept here so that a list can filter on them.
    failing = models.BooleanField(default=False)  # on any implementation
    trend = models.CharField(max_length=16, default=Trend.NONE)
    timeline = models.TextField(blank=True)  # "regressed in 19"; empty unless some release fails
    events = models.JSONField(default=dict, blank=True)  # of the timeline: the words of each, by its id

    class Meta:
        indexes = [models.Index(fields=["trend"]), models.Index(fields=["failing"]), models.Index(fields=NEWEST_FIRST)]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        # Not reverse(): commands print this too, and do not load the pages.
        return f"/cases/{self.pk}/"

    @property
    def has_unit(self) -> bool:
        return bool(self.source_path)

    @property
    def clang_flags(self) -> Flags:
        return Flags(tuple(self.flags))

    @cached_property
    def unit(self) -> Unit | None:
        """It loads every header: `has_unit` and `clang_flags` cost no query."""
        if not (self.has_unit and self.source):
            return None
        headers = {header.path: header.blob.text for header in self.headers.select_related("blob")}
        return Unit(self.source_path, self.source.text, self.clang_flags, headers, self.is_preprocessed)

    def file(self, path: str) -> Blob:
        """Its source, or one of its headers."""
        return self.source if self.source and path == self.source_path else self.headers.get(path=path).blob

    def source_to_run(self) -> CppSource | None:
        emitted = self.emitted.text if self.emitted else ""
        return CppSource(self.unit, emitted, self.compiler_identity, self.compiler_version) if self.unit else None


class Header(models.Model):
    """One of a source's own headers. Cases that have the same one share its text."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="headers")
    path = models.TextField()
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["path"]

    def __str__(self) -> str:
        return self.path
