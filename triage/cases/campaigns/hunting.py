"""Works on a campaign here and now, for a command that waits for it. Any other workers of the store join in."""

import time
from collections.abc import Iterator

from django.db.models import Q

from triage.cases.models import Campaign
from triage.cases.work import queue
from triage.cases.work.foreground import MOST_FAILURES, PROGRESS_SECONDS, work_on
from triage.cases.work.tasks import TASKS
from triage.cases.work.worker import LocalWorker

from . import discoveries, lifecycle

IDLE_POLLS = 6  # one is no proof: work may move from one table to another between two queries


def follow(worker: LocalWorker, campaign: Campaign) -> Iterator[list[discoveries.DiscoveryStatus]]:
    """Yields the finds, with `campaign` refreshed, until it has ended and they are all done or something is stuck."""
    idle_polls = 0
    # Whatever is most urgent in the store, so an upload comes before the campaign here too.
    for _ in work_on(worker, lambda: filter(None, [worker.most_urgent()])):
        campaign.refresh_from_db()
        found = discoveries.statuses(campaign)
        yield found
        is_running = campaign.status == Campaign.Status.RUNNING
        if not is_running and all(each.done for each in found):
            return
        is_alive = (is_running and not lifecycle.obstacle(campaign)) or _has_work(worker)
        idle_polls = 0 if is_alive else idle_polls + 1
        if idle_polls == IDLE_POLLS:
            return
        time.sleep(PROGRESS_SECONDS)


def _has_work(worker: LocalWorker) -> bool:
    unfinished = queue.UNFINISHED & Q(failed_attempts__lt=MOST_FAILURES)
    return any(task.doable(worker.capabilities).filter(unfinished).exists() for task in TASKS.values())
