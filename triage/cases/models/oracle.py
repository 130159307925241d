"""Questions for the oracle. Runs that ask the same one share it, so equal outputs are checked once."""

from functools import cached_property
from typing import TYPE_CHECKING

import msgspec
from django.db import models

from .blob import Blob
from .work import State, Work

if TYPE_CHECKING:
    from triage.oracle.verdicts import Counterexample


class OracleCheck(Work):
    class Verdict(models.TextChoices):
        PENDING = "pending"
        SAME = "same"
        DIFFERENT = "different"
        INCONCLUSIVE = "inconclusive"

    digest = models.CharField(max_length=64, unique=True)  # of its pairs and the oracle's code
    verdict = models.CharField(max_length=16, choices=Verdict, default=Verdict.PENDING)
    message = models.TextField(blank=True)  # one line: what was covered, what differs, or why it cannot tell
    signature = models.TextField(blank=True)  # of a difference
    answer = models.JSONField(null=True, blank=True)  # the oracle's whole Verdict
    position = models.SmallIntegerField(default=0)  # of the pair that the answer is about
    progress = models.TextField(blank=True)  # how far a long run has come, while it lasts
    seconds = models.FloatField(null=True, blank=True)

    @staticmethod
    def progress_in(checks: "models.QuerySet[OracleCheck]") -> str:
        """Of the oldest one that is in a long run."""
        running = checks.filter(state=State.RUNNING).exclude(progress="").order_by("pk")
        return running.values_list("progress", flat=True).first() or ""

    @property
    def reason(self) -> str:
        """Why it is inconclusive, or empty."""
        return self.message if self.verdict == self.Verdict.INCONCLUSIVE else ""

    @property
    def behaviour(self) -> str:
        """A label for what the input's `main` did, or empty."""
        return str(self.answer.get("behaviour", "")) if self.answer else ""

    @property
    def has_undefined_main(self) -> bool:
        if not self.behaviour:
            return False
        from triage.oracle.behaviour.values import UNDEFINED

        return self.behaviour.startswith(UNDEFINED)

    @cached_property
    def counterexample(self) -> "Counterexample | None":
        from triage.oracle import verdicts

        return msgspec.convert(self.answer, verdicts.Verdict).counterexample if self.answer else None

    @property
    def pair(self) -> "OraclePair":
        """The two modules whose lines the answer names."""
        return self.pairs.get(position=self.position)


class OraclePair(models.Model):
    """Two modules that must behave alike. If they do not, the fault lies at `stage`."""

    question = models.ForeignKey(OracleCheck, models.CASCADE, related_name="pairs")
    position = models.SmallIntegerField()
    before = models.ForeignKey(Blob, models.PROTECT, related_name="+")
    after = models.ForeignKey(Blob, models.PROTECT, related_name="+")
    stage = models.CharField(max_length=8)

    class Meta:
        ordering = ["position"]
