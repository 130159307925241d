"""Asks the oracle whether a valid output behaves like its input."""

from django.db import transaction

from triage.cases.history.toolchains import Capabilities
from triage.cases.models import OracleCheck
from triage.cases.storage.storable import storable
from triage.cases.work import queue, verdicts


def perform(check: OracleCheck, capabilities: Capabilities) -> None:
    def show(progress: str) -> None:
        OracleCheck.objects.filter(pk=check.pk, lease=check.lease).update(progress=storable(progress))

    answer = verdicts.work_out(list(check.pairs.all()), capabilities.limits, show)
    with transaction.atomic():
        queue.finish(check, **answer)
        verdicts.spread(check)
