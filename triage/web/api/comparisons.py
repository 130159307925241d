"""Two outputs of a case, compared."""

from http import HTTPStatus
from typing import Any

import msgspec
from django.http import HttpRequest
from ninja import Router

from splitter.ir.errors import IRError
from triage.cases.comparing import comparisons
from triage.cases.models import Run
from triage.sandbox.errors import ChildError
from triage.web.api.runs import run_of
from triage.web.api.shapes import ERRORS, Error
from triage.web.errors import Refusal, failures_of_ours, missing

router = Router(tags=["Runs"])


@router.get("/cases/{int:case_id}/comparison", response={200: dict[str, Any], **ERRORS, frozenset({422, 503}): Error})
def compare_outputs(request: HttpRequest, case_id: int, a: str, b: str) -> Any:
    """What `corotriage diff --json` prints for the outputs of the implementations `a` and `b`."""
    runs = [_run_with_output(case_id, name) for name in (a, b)]
    try:
        with failures_of_ours():
            return msgspec.to_builtins(comparisons.comparison(*runs).answer())
    except (IRError, ChildError) as error:
        raise Refusal(HTTPStatus.UNPROCESSABLE_ENTITY, "not-comparable", str(error)) from error


def _run_with_output(case_id: int, implementation: str) -> Run:
    run = run_of(case_id, implementation)
    if run.output_id is None:
        raise missing(f"{implementation} has no output for this case.")
    return run
