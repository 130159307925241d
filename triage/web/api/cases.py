"""Cases: upload, list, read and delete."""

from http import HTTPStatus
from typing import Any, Literal

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile

from triage import intake
from triage.cases import overview, reviews, runs, variants
from triage.cases.models import Case, Inspection
from triage.cases.storage import deletion
from triage.cases.submission import Submitted
from triage.running.results import Outcome, Stage
from triage.web import downloads, uploading
from triage.web.api.shapes import ERRORS, TEXT, Error, Page, Paging
from triage.web.errors import invalid
from triage.web.filters import STATUSES, CaseFilter

router = Router(tags=["Cases"])

NativeVerdict = Literal["same", "different", "inconclusive"]


class Result(Schema):
    outcome: Outcome
    message: str
    oracle: Literal["pending", "same", "different", "inconclusive"] | None
    reason: str = Field(description="Why the oracle is inconclusive, or empty.")
    behaviour: str | None = Field(description="Equal for versions whose programs behave alike; null if not known.")
    native: NativeVerdict | None = Field(description="On its program as it really ran; null if that was not asked for.")
    group: str | None = Field(description="A letter for that behaviour, where the versions differ.")
    outdated: bool = Field(description="An older corotriage judged it. It stays until a new result replaces it.")
    stage: Stage | None = Field(description="Where a fault lies; among the passes, seen from coro-split.")
    clang: str | None = Field(description="For C++, the version of the clang that was given the source.")
    borrowed: bool = Field(description="The toolchain has no clang, so this says nothing about its front end.")
    seconds: float | None


class Turn(Schema):
    broke: bool = Field(description="Or else it was mended.")
    before: str = Field(examples=["trunk@6"])
    after: str = Field(examples=["trunk@7"])
    before_revision: str
    after_revision: str
    sentence: str
    bisect: str = Field(description="A command for a checkout of LLVM; empty unless both revisions are known.")


class Remark(Schema):
    file: str | None
    line: int | None
    message: str


class InputFault(Remark):
    cause: str = Field(description="The usual one, if there is one.")
    history: list[Remark] = Field(description="Where the object was made, and where it died.")


class Behaviour(Schema):
    behaviour: str
    group: str
    implementations: list[str]
    output: str = Field(description="Standard output; of a long one, the start.")
    ending: str = Field(examples=["exits with status 0"])
    parting: Remark | None = Field(description="The first thing that it does and another group does not.")
    wrong: bool


class NativeRun(Schema):
    compilers: list[str] = Field(description="Toolchains whose programs did the same, or GCC.")
    behaviour: str | None
    verdict: NativeVerdict | None = Field(description="Null for GCC, which is not judged.")
    message: str = Field(description="The difference, or why none can be claimed.")
    output: str = Field(description="What is stable of standard output; of a long one, the start.")
    errors: str = Field(description="Standard error of one run, or what the compiler said.")
    ending: str = Field(description="Empty if it was not run.")
    stable: bool = Field(description="Every run printed the same, and ended alike.")


class CaseSummary(Schema):
    id: int
    name: str
    url: str
    passes: str
    flags: str = Field(description="clang's, for C++; else empty.")
    notes: list[str] = Field(description="What was taken from the file, and what was left.")
    origin: Case.Origin
    parent: int | None
    timeline: str = Field(examples=["regressed in 19"])
    turns: list[Turn] = Field(description="Between which builds of one name it broke or was mended.")
    done: bool = Field(description="Nothing more is pending, the oracle included.")
    reviewing: bool = Field(description="The programs are being compared, so the next five may change.")
    changed: bool = Field(description="The versions' programs differ, and nothing says which are right.")
    behaviours: list[Behaviour] = Field(description="Empty unless the programs differ, or one is wrong.")
    expected: str | None = Field(description="What the program should print.")
    caveat: str = Field(description="Why that is not met or not checked, where no outcome says so.")
    input_fault: InputFault | None = Field(description="Undefined behaviour of the report's own program.")
    native: list[NativeRun] = Field(description="Empty unless the operator has set COROTRIAGE_EXECUTE.")
    results: dict[str, Result] = Field(description="By implementation.")


class Upload(Schema):
    passes: str = Field("", description="Default: the file's RUN line, or the coroutine passes; for C++, clang's own.")
    flags: str = Field("", description="For C++: clang's flags, as on a command line.")
    standard: str = Field("", description="For C++. Default: c++20.")
    level: str = Field("", description="For C++: 0, 1, 2, 3, s or z. Default: 2.")
    target: str = Field("", description="For C++: a triple.")
    async_exceptions: bool = Field(False, description="For C++: /EHa.")


class Search(Paging):
    q: str = Field("", description="Words of a name, a timeline or a fault, or a case's number.")
    status: str = Field("", description=", ".join(STATUSES))
    outcome: str = Field("", description="Of some run; `failure` stands for any failure.")
    implementation: str = Field("", description="The one that has that outcome; alone, one that fails.")
    project: str = Field("", description="Its name.")
    origin: str = Field("", description=", ".join(Case.Origin.values))


class Finding(Schema):
    rule: str
    severity: Literal["error", "warning"]
    line: int
    function: str
    message: str


class Findings(Schema):
    done: bool
    obstacle: str = Field(description="Why the rules could not be checked, if they could not.")
    findings: list[Finding]


STORED = {frozenset({200, 201}): CaseSummary, **ERRORS}


def stored(submitted: Submitted) -> Status[dict[str, Any]]:
    return Status(HTTPStatus.CREATED if submitted.is_new else HTTPStatus.OK, overview.case_as_json(submitted.case))


@router.post("/cases", response={**STORED, frozenset({413, 422, 503}): Error})
def upload_case(
    request: HttpRequest,
    file: File[UploadedFile],
    options: Form[Upload],
    attachment: File[list[UploadedFile] | None] = None,
) -> Status[dict[str, Any]]:
    """Stores a file of IR, bitcode or C++ and runs it everywhere. Content that is there already answers 200.

    Each `attachment` is one of the source's own headers, or the other file of a crash of clang. `expect`, a file or
    text, is what the program should print.
    """
    if len(request.FILES.getlist("file")) > 1:
        raise invalid("file: Send one file in each request.")
    chosen, expected = intake.Options(**options.model_dump()), uploading.expected_in(request)
    return stored(uploading.accept(file.name or "", file, chosen, expected, attachment or ()))


@router.post("/cases/{int:case_id}/expected", response={200: CaseSummary, 413: Error, **ERRORS})
def decide_case(request: HttpRequest, case_id: int, behaviour: Form[str] = "") -> dict[str, Any]:
    """Says which versions are right: by the label of their `behaviour`, or by `expect`, a file or text that the program
    should print. With neither, what was said before is withdrawn. Ask for the case until it is `done` again."""
    case, expected = get_object_or_404(Case, pk=case_id), uploading.expected_in(request)
    if behaviour and expected is not None:
        raise invalid("behaviour: Send this or expect, not both.")
    if behaviour and not reviews.is_known(case, behaviour):
        raise invalid("behaviour: No well-defined group has this label.")
    reviews.decide(case, expected=expected, chosen=behaviour)
    return overview.case_as_json(case)


@router.post("/cases/{int:case_id}/variants", response={**STORED, frozenset({422, 503}): Error})
def vary_case(request: HttpRequest, case_id: int, options: Form[Upload]) -> Status[dict[str, Any]]:
    """The same input with other options, as a case of its own. Without `flags` it keeps its own."""
    case = get_object_or_404(Case, pk=case_id)
    with uploading.refusing():
        return stored(variants.submit(case, intake.Options(**options.model_dump())))


@router.get("/cases", response={200: Page[CaseSummary], **ERRORS})
def list_cases(request: HttpRequest, search: Query[Search]) -> dict[str, Any]:
    """The newest comes first."""
    chosen = CaseFilter(request.GET, Case.objects.order_by("-id"))
    for name, problems in chosen.errors.items():
        raise invalid(f"{name}: {problems[0]}")
    return search.cut(chosen.qs, lambda cases: overview.as_json(overview.rows(cases)))


@router.get("/cases/{int:case_id}", response={200: CaseSummary, **ERRORS})
def get_case(request: HttpRequest, case_id: int) -> dict[str, Any]:
    """Ask until `done` is true."""
    return overview.case_as_json(get_object_or_404(Case, pk=case_id))


@router.delete("/cases/{int:case_id}", response={204: None, **ERRORS})
def delete_case(request: HttpRequest, case_id: int) -> Status[None]:
    """Removes its files and outputs too. Cases that were made from it stay."""
    deletion.delete_case(get_object_or_404(Case, pk=case_id))
    return Status(HTTPStatus.NO_CONTENT, None)


@router.post("/cases/{int:case_id}/again", response={200: CaseSummary, **ERRORS})
def run_again(request: HttpRequest, case_id: int) -> dict[str, Any]:
    case = get_object_or_404(Case, pk=case_id)
    runs.rerun(case)
    return overview.case_as_json(case)


@router.get("/cases/{int:case_id}/input", response=ERRORS, openapi_extra=TEXT)
def get_input(request: HttpRequest, case_id: int) -> HttpResponseBase:
    case = get_object_or_404(Case, pk=case_id)
    return downloads.blob_attachment(case.input, downloads.file_name(case, ".ll"))


@router.get("/cases/{int:case_id}/findings", response={200: Findings, **ERRORS})
def get_findings(request: HttpRequest, case_id: int) -> Inspection:
    """The coroutine rules that the input breaks."""
    return get_object_or_404(Inspection, case=get_object_or_404(Case, pk=case_id))
