"""The kinds of work. Each module here says how one `Work` model's rows are done.

Its `perform` does a claimed row, and ends with `queue.finish` or `queue.release`. Whatever it raises is a failure of
ours, and is retried. Keep the module quick to import: every command that runs a case loads it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.db.models import QuerySet

from triage.cases.history.toolchains import Capabilities
from triage.cases.models import Execution, Inspection, OracleCheck, Reduction, Review, Run, Slice, Work

from . import campaign, execution, inspection, oracle, reduction, review, run


class Task(NamedTuple):
    name: str  # of its rows, for people
    perform: Callable[[Any, Capabilities], None]
    doable: Callable[[Capabilities], QuerySet[Any]]  # the rows that a worker has the toolchains for


TASKS: dict[type[Work], Task] = {
    Slice: Task("campaign slices", campaign.perform, campaign.doable),
    Execution: Task("executions", execution.perform, execution.doable),
    Inspection: Task("rule checks", inspection.perform, lambda _: Inspection.objects.all()),
    OracleCheck: Task("oracle checks", oracle.perform, lambda _: OracleCheck.objects.all()),
    Reduction: Task("reductions", reduction.perform, reduction.doable),
    Review: Task("reviews", review.perform, lambda _: Review.objects.all()),
    Run: Task("runs", run.perform, run.doable),
}
