"""Projects: what `corotriage run compile_commands.json --server` sends, and their frames."""

from datetime import datetime
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile

from splitter.ir.errors import IRError
from triage import intake
from triage.cases import projects, typed_passes
from triage.cases.history import costs, toolchains
from triage.cases.models import Project, ProjectFile, Run
from triage.costs.records import Cost
from triage.intake import parcels
from triage.web import uploading
from triage.web.api.shapes import ERRORS, Error, Page, Paging

router = Router(tags=["Projects"])

LONGEST_FILE_NAME = 600  # characters; PostgreSQL indexes no more than 2,700 bytes


class ProjectSummary(Schema):
    id: int
    name: str
    read_at: datetime
    file_count: int
    case_count: int
    failing_count: int
    error_count: int = Field(description="Of files that could not be read or compiled.")


class FileSummary(Schema):
    name: str
    fingerprint: str = Field(description="As it was sent. A file that still has it need not be sent again.")
    case: int | None = Field(alias="case_id", description="Null if it has no coroutine, or an error.")
    error: str


class ProjectWithFiles(Schema):
    id: int
    name: str
    files: list[FileSummary]


class Opening(Schema):
    name: str = Field("", description="Without one, it is the project that was last sent from `location`.")
    location: str = Field(min_length=1, max_length=4096)
    folder: str = Field("", description="What a new project without a name is called after.")
    files: list[str] = Field(description="All that it now has. Others are forgotten.")


class Sending(Schema):
    name: str = Field(min_length=1, max_length=LONGEST_FILE_NAME)
    fingerprint: str = Field("", pattern=r"^[0-9a-f]{0,64}$")
    passes: str = ""
    error: str = Field("", description="Why the sender could not read it.")


class OnToolchain(Paging):
    on: str = Field(examples=["opt-22"])


class Member(Schema):
    what: str
    place: str
    offset: int | None = Field(description="Members whose lives do not overlap may have the same.")
    size: int
    why: str


class Calls(Schema):
    caller: str
    places: list[str] = Field(description="Empty if it has the calls only by inlining.")
    elided: int


class Frame(Schema):
    name: str
    symbol: str
    place: str = Field(examples=["src/server.cpp:41"])
    case: int
    files: int
    frame_size: int
    padding: int | None
    members: list[Member]
    calls: list[Calls]
    tail_calls: int | None = Field(description="In the resume function; null without symmetric transfer.")
    stack_size: int | None = Field(description="Of the resume function.")
    has_frame_type: bool | None = Field(description="In the debug info; null without -g.")
    undescribed: list[str] | None = Field(description="The frame's variables that the debug info lacks.")


@router.get("/projects", response={200: Page[ProjectSummary], **ERRORS})
def list_projects(request: HttpRequest, paging: Query[Paging]) -> dict[str, Any]:
    return paging.cut(projects.with_counts())


@router.post("/projects", response={200: ProjectWithFiles, **ERRORS})
def open_project(request: HttpRequest, opening: Opening) -> Project:
    """Finds or makes the project, and says what it has of each file."""
    project = projects.opened(opening.name, opening.location, opening.folder)
    projects.keep_only(project, opening.files)
    return project


@router.get("/projects/{int:project_id}", response={200: ProjectWithFiles, **ERRORS})
def get_project(request: HttpRequest, project_id: int) -> Project:
    return get_object_or_404(Project, pk=project_id)


@router.post(
    "/projects/{int:project_id}/files", response={200: FileSummary, **ERRORS, frozenset({413, 422, 503}): Error}
)
def send_project_file(
    request: HttpRequest, project_id: int, sending: Form[Sending], unit: File[UploadedFile | None] = None
) -> ProjectFile:
    """`unit` is the file with its flags and headers, as the command packs it. A file without coroutines needs none."""
    project = get_object_or_404(Project, pk=project_id)
    if unit is None:
        error = IRError(sending.error[:1000]) if sending.error else None
        return projects.record(project, sending.name, sending.fingerprint, error)
    uploading.check_size(unit)
    with uploading.refusing():
        report = parcels.unpack(unit.read(), intake.checked_pipeline(sending.passes))
        if report.unit and report.passes != report.unit.flags.pipeline:
            typed_passes.check(report.passes)
        return projects.record(project, sending.name, sending.fingerprint, projects.draft_of(sending.name, report))


@router.get("/projects/{int:project_id}/frames", response={200: Page[Frame], **ERRORS})
def list_frames(request: HttpRequest, project_id: int, asked: Query[OnToolchain]) -> dict[str, Any]:
    """Each coroutine with its costs, once however many files instantiate it. The largest frame comes first."""
    project = get_object_or_404(Project, pk=project_id)
    ranked = costs.largest_first(toolchains.named(asked.on).runs.filter(case__in=project.cases))
    return asked.cut(ranked, lambda page: [_frame(*each) for each in costs.records_of(page)])


def _frame(ranked: costs.Ranked, run: Run, cost: Cost) -> dict[str, Any]:
    return {
        **{name: getattr(cost, name) for name in ("name", "symbol", "frame_size", "stack_size")},
        "place": str(cost.place),
        "case": run.case_id,
        "files": ranked.files,
        "padding": cost.padding if cost.is_whole else None,
        "members": [
            {
                "what": member.what,
                "place": str(member.place),
                "offset": slot.offset if cost.is_whole else None,
                "size": member.size,
                "why": f"{member.why} {member.suspend}".strip(),
            }
            for slot in cost.slots
            for member in slot.members
        ],
        "calls": [
            {"caller": calls.caller, "places": list(map(str, calls.sites)), "elided": calls.elided}
            for calls in cost.calls
        ],
        "tail_calls": cost.transfers and cost.transfers.tail_calls,
        "has_frame_type": cost.debug_info and cost.debug_info.has_frame_type,
        "undescribed": cost.debug_info and cost.debug_info.undescribed,
    }


@router.delete("/projects/{int:project_id}", response={204: None, **ERRORS})
def delete_project(request: HttpRequest, project_id: int) -> Status[None]:
    """Its cases go too, but for those that another project has, or that came in by themselves."""
    projects.delete(get_object_or_404(Project, pk=project_id))
    return Status(HTTPStatus.NO_CONTENT, None)
