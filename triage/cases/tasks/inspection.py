"""Checks a case against the coroutine rules."""

from splitter.ir.errors import IRError
from triage.cases import queue
from triage.cases.models import Inspection
from triage.cases.toolchains import Bench
from triage.toolchains import children
from triage.toolchains.errors import ChildError

from . import performs


@performs(Inspection)
def perform(inspection: Inspection, bench: Bench) -> None:
    from splitter.analysis.rules import check

    try:
        findings = children.call(check, inspection.case.input.text, limits=bench.limits)
    except (IRError, ChildError) as error:
        queue.finish(inspection, findings=[], obstacle=str(error))
    else:
        queue.finish(inspection, findings=[finding._asdict() for finding in findings], obstacle="")
