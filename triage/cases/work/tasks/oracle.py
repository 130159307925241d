"""Asks the oracle whether a valid output behaves like its input."""

from django.db import transaction

from triage.cases.history.toolchains import Capabilities
from triage.cases.models import OracleCheck
from triage.cases.work import queue, verdicts

from . import performs


@performs(OracleCheck)
def perform(check: OracleCheck, capabilities: Capabilities) -> None:
    answer = verdicts.work_out(list(check.pairs.all()), capabilities.limits)
    with transaction.atomic():
        queue.finish(check, **answer)
        verdicts.spread(check)
