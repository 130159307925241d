"""Failures, grouped by what is wrong.

A run that fails is a `Sighting` of a `Fault`: one `Signature` in one case. A new fault goes to its signature's
`Bucket`. People move faults and signatures between buckets, and their choice outlasts any re-run.
"""

from django.db import models

from .case import Case
from .run import Run

LONGEST_TITLE = 300


class StandingBuckets(models.Manager["Bucket"]):
    def get_queryset(self) -> models.QuerySet["Bucket"]:
        return super().get_queryset().filter(merged_into=None)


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

    merged_into = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="merged")
    given = models.JSONField(default=dict, blank=True)  # what it takes to undo the merge

    with_merged = models.Manager["Bucket"]()
    objects = StandingBuckets()

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return f"/buckets/{self.pk}/"

    @staticmethod
    def tidy(title: str) -> str:
        return " ".join(title.split())[:LONGEST_TITLE]

    @property
    def heir(self) -> "Bucket":
        """The bucket that has its cases now: itself, unless it was merged."""
        return self.merged_into.heir if self.merged_into else self

    def family(self) -> list["Bucket"]:
        """Itself, then every bucket that has been merged into it, however indirectly."""
        found = generation = [self]
        while generation := list(Bucket.with_merged.filter(merged_into__in=generation).order_by("id")):
            found = found + generation
        return found


class Edit(models.Model):
    """A line of a bucket's history."""

    class Kind(models.TextChoices):
        TITLE = "title", "title"
        STATUS = "status", "status"
        FIXED_IN = "fixed_in", "version of the fix"
        UPSTREAM_URL = "upstream_url", "link"
        NOTE_EDITED = "note-edited", "edited a note"
        NOTE_DELETED = "note-deleted", "deleted a note"
        MERGED = "merged", "merged in"
        UNMERGED = "unmerged", "undid the merge of"
        SPLIT = "split", "split off"
        SPLIT_FROM = "split-from", "parted it from"

    bucket = models.ForeignKey(Bucket, models.CASCADE, related_name="edits")
    author = models.TextField(blank=True)
    kind = models.CharField(max_length=16, choices=Kind)
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)
    other = models.ForeignKey(Bucket, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    @property
    def in_words(self) -> str:
        """To be followed by the other bucket, if there is one."""
        label = self.get_kind_display()
        if self.before and self.after:
            return f"changed the {label} from “{self.before}” to “{self.after}”"
        if self.before or self.after:
            return f"removed the {label}, “{self.before}”" if self.before else f"set the {label} to “{self.after}”"
        return label


class Note(models.Model):
    bucket = models.ForeignKey(Bucket, models.CASCADE, related_name="notes")
    author = models.TextField(blank=True)
    text = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
    edited_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["created_at", "id"]

    def is_open_to(self, name: str) -> bool:
        """Whether this person may edit and delete it. Without accounts, no one has a name."""
        return not name or self.author in ("", name)


class Signature(models.Model):
    digest = models.CharField(max_length=64, unique=True)  # of key and cause, which may be too long for an index
    kind = models.CharField(max_length=32)
    text = models.TextField()
    cause = models.TextField(blank=True, default="")  # an id, where the explanation tells faults with one key apart
    bucket = models.ForeignKey(Bucket, models.CASCADE, related_name="signatures")

    @property
    def key(self) -> str:
        return f"{self.kind}: {self.text}"

    @property
    def title(self) -> str:
        from triage.judging import wording

        return wording.title(self.key, self.cause)

    @property
    def bucket_title(self) -> str:
        return Bucket.tidy(self.title) or self.kind


class Fault(models.Model):
    case = models.ForeignKey(Case, models.CASCADE, related_name="faults", db_index=False)
    signature = models.ForeignKey(Signature, models.CASCADE, related_name="faults")
    bucket = models.ForeignKey(Bucket, models.CASCADE, related_name="faults")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "signature"], name="one_fault_each")]

    @property
    def identity(self) -> tuple[str, int]:
        """Equal for faults of a case that are one. A crash's signature may change with the version; its bucket not."""
        return ("bucket", self.bucket_id) if self.signature.kind == "stack" else ("fault", self.pk)


class Sighting(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="sightings")
    fault = models.ForeignKey(Fault, models.CASCADE, related_name="sightings")

    class Meta:
        ordering = ["id"]  # as the run reported them
