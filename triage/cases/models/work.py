"""What every row that waits for a worker has. `triage.cases.work.queue` moves such rows from state to state."""

from enum import IntEnum

from django.db import models

from .worker import Worker


class Priority(IntEnum):
    """Lower is sooner. Each hundred is a lane, and work never waits for a slot that a later lane holds."""

    FIRST_VERDICT = 0  # a fresh upload on the newest opt, and then on the splitter
    VERDICT = 10
    EVIDENCE = 20  # the explaining of a failure whose outcome is shown already
    ORACLE = 100  # the oracle and the rules, on a fresh upload
    BATCH = 150  # `corotriage run`, which a server on the same store helps with
    REQUESTED = 200  # slow work that someone asked for, such as a reduction
    BACKGROUND = 300  # samples, and stored cases on a new toolchain
    CAMPAIGN = 350


class State(models.TextChoices):
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"


class Work(models.Model):
    state = models.CharField(max_length=8, choices=State, default=State.WAITING)
    priority = models.SmallIntegerField(default=Priority.REQUESTED)
    # The lease: it lasts for as long as this worker is alive.
    worker = models.ForeignKey(
        Worker, models.DO_NOTHING, null=True, blank=True, related_name="+", db_index=False, db_constraint=False
    )
    lease = models.CharField(max_length=32, blank=True)  # changes with every claim, so a stale copy cannot write
    failed_attempts = models.IntegerField(default=0)
    retry_at = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True)  # our own last failure, while it waits for another try: never a verdict

    class Meta:
        abstract = True
        indexes = [models.Index(fields=["state", "priority", "id"], name="%(class)s_queue")]

    @property
    def done(self) -> bool:
        return self.state == State.DONE
