"""One case on one implementation: its evidence and its modules."""

from typing import Any, Literal

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import reverse
from ninja import Field, Router, Schema, Status

from splitter.explanation import Explanation
from triage.cases import overview, submission
from triage.cases.history import toolchains
from triage.cases.models import Case, Run
from triage.judging import wording
from triage.running.results import SourceRemark, StackFrame, VerifierFailure
from triage.web import downloads
from triage.web.api.cases import STORED, Result, stored
from triage.web.api.shapes import ERRORS, TEXT
from triage.web.errors import missing
from triage.web.evidence import faults_by_run

router = Router(tags=["Runs"])

RUN = "/cases/{int:case_id}/runs/{implementation}"


class Fault(Schema):
    signature: str
    key: str = Field(description="Stays the same when the signature is reworded.")
    bucket: int


class RunDetails(Result):
    url: str
    command: str = Field(description="Repeats the run in a shell. It reads this run's `input` from input.ll.")
    rewrites: list[str] = Field(description="How this run's input differs from the case.")
    stderr: str
    failing_pass: str
    failures: list[VerifierFailure]
    stack: list[StackFrame]
    in_source: list[SourceRemark] = Field(description="For C++: the lines that the oracle's counterexample comes to.")
    faults: list[Fault]
    frame_sizes: dict[str, int]
    explanations: list[dict[str, Any]] = Field(description="The splitter's frames and decisions.")
    oracle_answer: dict[str, Any] | None = Field(description="As `corotriage equiv --json` prints it.")


def run_of(case_id: int, implementation: str) -> Run:
    case = get_object_or_404(Case, pk=case_id)
    return get_object_or_404(case.runs, implementation=toolchains.named(implementation))


def _with_names(explanation: Explanation) -> dict[str, Any]:
    """JSON would turn each NamedTuple into a list."""
    return {
        **explanation._asdict(),
        "slots": [slot._asdict() for slot in explanation.slots],
        "decisions": [decision._asdict() for decision in explanation.decisions],
    }


@router.get(RUN, response={200: RunDetails, **ERRORS})
def get_run(request: HttpRequest, case_id: int, implementation: str) -> dict[str, Any]:
    run = run_of(case_id, implementation)
    row = overview.CaseRow(run.case, {implementation: run}, run.done, executions=list(run.case.executions.all()))
    (case,) = overview.as_json([row])
    told = ("command", "rewrites", "stderr", "failing_pass", "failures", "stack", "in_source")
    return {
        **case["results"][implementation],
        **{name: getattr(run.details, name) for name in told},
        "url": reverse("run", args=[run.pk]),
        "faults": [
            {"signature": wording.in_words(each.signature.key), "key": each.signature.key, "bucket": each.bucket_id}
            for each in faults_by_run([run])[run.pk]
        ],
        "explanations": [_with_names(explanation) for explanation in run.details.explanations],
        "frame_sizes": run.frame_sizes,
        "oracle_answer": run.oracle.answer if run.oracle else None,
    }


@router.post(RUN + "/open-captured", response=STORED)
def open_captured(request: HttpRequest, case_id: int, implementation: str) -> Status[dict[str, Any]]:
    """Makes a case of the module as it stood just before coro-split."""
    run = run_of(case_id, implementation)
    if run.captured_id is None:
        raise missing("This run has no captured module.")
    return stored(submission.submit_captured(run))


@router.get(RUN + "/{module}", response=ERRORS, openapi_extra=TEXT)
def get_module(
    request: HttpRequest, case_id: int, implementation: str, module: Literal["input", "output", "captured"]
) -> HttpResponseBase:
    """What the implementation got, what it gave (even if that is invalid), or what its coro-split got."""
    blob = getattr(run_of(case_id, implementation), module)
    if blob is None:
        raise missing(f"This run has no {module} module.")
    return downloads.blob_attachment(blob, f"{module}.ll")
