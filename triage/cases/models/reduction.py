"""The shrinking of one case, for one of its faults on one implementation."""

from django.db import models

from .blob import Blob
from .case import Case
from .implementation import Implementation
from .work import Work


class Reduction(Work):
    class Ending(models.TextChoices):
        FINISHED = "finished"
        CANCELLED = "cancelled"
        FAILED = "failed"  # the case did not show the fault

    case = models.ForeignKey(Case, models.CASCADE, related_name="reductions")
    implementation = models.ForeignKey(Implementation, models.PROTECT, related_name="+")
    signature = models.TextField()  # its key
    is_of_source = models.BooleanField(default=False)  # the C++, and not the IR
    original_lines = models.IntegerField()

    # The best so far shows the fault, so whoever takes the work up again starts from it.
    best = models.ForeignKey(Blob, models.PROTECT, null=True, blank=True, related_name="+")
    lines = models.IntegerField()
    step = models.TextField(blank=True)
    trials = models.IntegerField(default=0)
    seconds = models.FloatField(default=0)

    ending = models.CharField(max_length=16, choices=Ending, blank=True)
    message = models.TextField(blank=True)  # why it failed
    result = models.ForeignKey(Case, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta(Work.Meta):
        ordering = ["id"]

    def __str__(self) -> str:
        return f"reduction {self.pk}"

    def get_absolute_url(self) -> str:
        return f"/reductions/{self.pk}/"

    @property
    def original(self) -> Blob:
        return self.case.source if self.is_of_source and self.case.source else self.case.input

    @property
    def latest(self) -> Blob:
        return self.best or self.original

    @property
    def suffix(self) -> str:
        return ".cpp" if self.is_of_source else ".ll"

    @property
    def status(self) -> str:
        """`waiting`, `running`, or how it ended."""
        return self.ending or self.state

    @property
    def is_result_deleted(self) -> bool:
        return self.done and self.best_id is None and self.lines < self.original_lines

    @property
    def is_half_way(self) -> bool:
        """Whether its result is only what it had when it was cancelled."""
        return self.result_id is not None and self.ending != self.Ending.FINISHED

    @property
    def lines_removed(self) -> int:
        return max(self.original_lines - self.lines, 0)

    @property
    def fault(self) -> str:
        """The signature in words."""
        from triage.judging import wording

        return wording.title(self.signature)
