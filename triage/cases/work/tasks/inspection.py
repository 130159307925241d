"""Checks a case against the coroutine rules."""

from splitter.ir.errors import IRError
from triage.cases.history.toolchains import Capabilities
from triage.cases.models import Blob, Inspection
from triage.cases.work import queue
from triage.sandbox import children
from triage.sandbox.errors import ChildError


def perform(inspection: Inspection, capabilities: Capabilities) -> None:
    from splitter.rules import check

    # Not through the case: that and its inspection refer to each other, and would keep the text until a collection.
    text = Blob.objects.get(pk=inspection.case.input_id).text
    try:
        findings = children.call(check, text, limits=capabilities.limits)
    except (IRError, ChildError) as error:
        queue.finish(inspection, findings=[], obstacle=str(error))
    else:
        queue.finish(inspection, findings=[finding._asdict() for finding in findings], obstacle="")
