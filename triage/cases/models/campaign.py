"""A hunt for faults in generated programs. Of the programs it keeps only counts, and one example of each fault."""

from datetime import timedelta

from django.db import models

from .case import Case
from .implementation import Implementation
from .reduction import Reduction
from .work import Work

#: In place of the IR generator's variants. The two generators' features differ, so it stands alone.
CPP = "cpp"


def clock(seconds: float) -> str:
    """`0:04:07`."""
    return str(timedelta(seconds=round(seconds)))


class Campaign(models.Model):
    class Status(models.TextChoices):
        RUNNING = "running"
        STOPPED = "stopped"
        FINISHED = "finished"

    implementations = models.ManyToManyField(Implementation, related_name="+")
    variants = models.JSONField()  # of the generator; the seeds take them in turn
    first_seed = models.BigIntegerField()
    last_seed = models.BigIntegerField(null=True, blank=True)  # it ends here or at the time limit, whichever is first
    time_limit = models.FloatField(null=True, blank=True)  # seconds
    created_at = models.DateTimeField(auto_now_add=True)

    status = models.CharField(max_length=8, choices=Status, default=Status.RUNNING)
    next_seed = models.BigIntegerField()  # the first that no slice has taken
    seconds = models.FloatField(default=0)  # for which it has been running
    counted_until = models.DateTimeField(null=True, blank=True)

    tried = models.BigIntegerField(default=0)
    failed = models.BigIntegerField(default=0)
    undecided = models.BigIntegerField(default=0)  # no failure, but unreadable, unsupported or inconclusive somewhere
    features = models.JSONField(default=dict, blank=True)  # by name: programs tried and failed; for C++, their worth
    hits = models.JSONField(default=dict, blank=True)  # by signature key: programs that showed it

    def __str__(self) -> str:
        return f"campaign {self.pk}"

    def get_absolute_url(self) -> str:
        return f"/hunt/{self.pk}/"

    @property
    def columns(self) -> list[Implementation]:
        return sorted(self.implementations.all(), key=lambda row: row.column)

    @property
    def is_of_cpp(self) -> bool:
        return CPP in self.variants

    @property
    def is_endless(self) -> bool:
        return self.last_seed is None and self.time_limit is None

    @property
    def clock(self) -> str:
        return clock(self.seconds)

    @property
    def extent(self) -> str:
        """Its seeds and its time limit, in words."""
        seeds = f"from {self.first_seed}" if self.last_seed is None else f"{self.first_seed} to {self.last_seed}"
        if self.is_endless:
            return f"seeds {seeds}, until it is stopped"
        return f"seeds {seeds}" + (f", for up to {clock(self.time_limit)}" if self.time_limit else "")

    @property
    def rate(self) -> float:
        """Programs a second."""
        return self.tried / self.seconds if self.seconds else 0.0

    @property
    def pace(self) -> str:
        """The rate in words."""
        return f"{60 * self.rate:.1f} a minute" if self.is_of_cpp else f"{self.rate:.1f} a second"

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        by_seeds = self.tried / (self.last_seed - self.first_seed + 1) if self.last_seed is not None else 0
        by_time = self.seconds / self.time_limit if self.time_limit else 0
        return min(1.0, max(by_seeds, by_time))

    @property
    def is_spent(self) -> bool:
        """Whether it has no more seeds to hand out."""
        is_late = self.time_limit is not None and self.seconds >= self.time_limit
        return is_late or (self.last_seed is not None and self.next_seed > self.last_seed)


class Slice(Work):
    """A few seconds of a campaign. It gets its seeds when it is first claimed, and is deleted once they are counted."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="slices")
    first_seed = models.BigIntegerField(null=True, blank=True)
    count = models.IntegerField(default=0)


class Discovery(models.Model):
    """The first program of a campaign to show a fault."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="discoveries")
    case = models.ForeignKey(Case, models.SET_NULL, null=True, blank=True, related_name="discoveries")
    # A deleted case takes its reduction along. This is what that had made.
    remnant = models.ForeignKey(Case, models.SET_NULL, null=True, blank=True, related_name="+")
    reduction = models.ForeignKey(Reduction, models.SET_NULL, null=True, blank=True, related_name="+")
    implementation = models.ForeignKey(Implementation, models.PROTECT, related_name="+")
    signature = models.TextField()  # its key
    # One signature can stand for an old fault and a regression. They differ in the newest release that gets them right.
    last_good = models.IntegerField(null=True, blank=True)
    command = models.TextField()  # prints the program
    seconds = models.FloatField()  # into the campaign
    is_new = models.BooleanField()  # whether the store had never seen the signature

    class Meta:
        db_table = "cases_find"
        ordering = ["id"]

    @property
    def in_words(self) -> str:
        from triage.judging import wording

        return wording.in_words(self.signature)

    @property
    def clock(self) -> str:
        return clock(self.seconds)
