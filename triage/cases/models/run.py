"""One case on one implementation."""

from functools import cached_property

from django.db import models

from triage.cases.history import code
from triage.cases.history.timeline import OBSERVED, Observation
from triage.running.results import Outcome, Result, Stage, decode

from .blob import Blob
from .case import Case
from .implementation import Implementation
from .oracle import OracleCheck
from .work import Work


class Run(Work):
    """Its own columns are light enough for a matrix. All that is long is in blobs."""

    class Native(models.TextChoices):
        RIGHT = "right"  # its program was run, and did what it should
        WRONG = "wrong"  # it is a miscompile, and only that run shows it

    case = models.ForeignKey(Case, models.CASCADE, related_name="runs", db_index=False)
    implementation = models.ForeignKey(Implementation, models.PROTECT, related_name="runs", db_index=False)
    wants_oracle = models.BooleanField(default=True)
    wants_costs = models.BooleanField(default=True)  # not until something can show them: see `runs.measure`

    outcome = models.CharField(max_length=16, default=Outcome.PENDING)
    message = models.TextField(blank=True)
    stage = models.CharField(max_length=16, blank=True)  # of a failure
    compiled_by = models.TextField(blank=True, default="")  # for C++, the version of the clang that was given it
    is_borrowed = models.BooleanField(default=False)  # a toolchain without a clang, on the IR of another
    generated_code = models.BooleanField(default=False)  # whether its back end has taken its output
    seconds = models.FloatField(null=True, blank=True)
    output_hash = models.CharField(max_length=64, blank=True)  # equal for outputs that differ only in spelling
    frame_sizes = models.JSONField(default=dict, blank=True)
    frame_bytes = models.BigIntegerField(default=0)  # their sum
    reuse_key = models.TextField(blank=True)
    judged_by = models.CharField(max_length=32, blank=True)  # the fingerprint of our code
    finished_at = models.DateTimeField(null=True, blank=True)  # an outdated result stays while the run waits again

    emitted = models.ForeignKey(Blob, models.PROTECT, null=True, blank=True, related_name="+")  # with line tables
    input = models.ForeignKey(Blob, models.PROTECT, null=True, blank=True, related_name="+")  # in its own spelling
    output = models.ForeignKey(Blob, models.PROTECT, null=True, blank=True, related_name="+")
    captured = models.ForeignKey(Blob, models.PROTECT, null=True, blank=True, related_name="+")
    costs = models.ForeignKey(Blob, models.PROTECT, null=True, blank=True, related_name="+")  # of C++ on a toolchain
    evidence = models.ForeignKey(Blob, models.PROTECT, null=True, blank=True, related_name="+")

    oracle = models.ForeignKey(OracleCheck, models.PROTECT, null=True, blank=True, related_name="runs")
    verdict = models.CharField(max_length=16, blank=True)  # the oracle's; empty if it was not asked
    reason = models.TextField(blank=True)  # why the oracle is inconclusive
    behaviour = models.CharField(max_length=16, blank=True, default="")  # a label; empty if it is not known
    group = models.CharField(max_length=1, blank=True, default="")  # its letter, if versions behave differently
    native = models.CharField(max_length=8, choices=Native, blank=True, default="")

    class Meta(Work.Meta):
        constraints = [models.UniqueConstraint(fields=["case", "implementation"], name="one_run_each")]
        indexes = [*Work.Meta.indexes, models.Index(fields=["implementation", "outcome", "case"])]

    def __str__(self) -> str:
        return f"case {self.case_id} on {self.implementation}"

    @property
    def is_failure(self) -> bool:
        return Outcome(self.outcome).is_failure

    @property
    def has_own_front_end(self) -> bool:
        """Only such a run is evidence about a clang."""
        return bool(self.compiled_by) and not self.is_borrowed and self.implementation.traits.is_toolchain

    @property
    def is_wrong_at_source(self) -> bool:
        """Whether the IR that its clang emitted does the wrong thing, whatever the passes then make of it."""
        return self.outcome == Outcome.MISCOMPILE and self.stage == Stage.FRONT_END

    @property
    def awaits_oracle(self) -> bool:
        return self.verdict == OracleCheck.Verdict.PENDING

    @property
    def awaits_news(self) -> bool:
        """Whether a worker or the oracle has more to say."""
        return not self.done or self.awaits_oracle

    @property
    def is_explained_failure(self) -> bool:
        """On a fresh upload, a failure's outcome is stored before its evidence and signatures."""
        return self.is_failure and self.finished_at is not None

    @property
    def is_outdated(self) -> bool:
        """Whether an older corotriage judged it."""
        return self.finished_at is not None and self.judged_by not in code.current()

    @property
    def observation(self) -> Observation:
        columns = {name: getattr(self, name) for name in (*OBSERVED, "frame_sizes")}
        return Observation(**columns, major=self.implementation.major, is_outdated=self.is_outdated)

    @property
    def is_unconfirmed(self) -> bool:
        """Valid output, for which the oracle does not vouch."""
        return self.outcome == Outcome.OK and self.verdict != OracleCheck.Verdict.SAME

    def signature_keys(self) -> list[str]:
        """Of its faults, in the order in which it reported them."""
        sightings = self.sightings.select_related("fault__signature")
        return list(dict.fromkeys(sighting.fault.signature.key for sighting in sightings))

    @cached_property
    def details(self) -> Result:
        """What the runner said: command, rewrites, stderr, failures, stack, failing_pass and explanations.

        The modules are left out, since they are blobs, and the outcome is the one from before the oracle spoke.
        """
        if self.evidence is None:
            return Result(Outcome.PENDING)
        return decode(self.evidence.text)
