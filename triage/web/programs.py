"""What a case's page shows of its programs: the groups' outputs side by side, or the program's own fault."""

from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from django.urls import reverse

from triage.cases.models import Blob, Case
from triage.cases.programs import Programs
from triage.judging.behaviours import Group
from triage.oracle.behaviour.values import Remark, SourceLine
from triage.web import listing, verdict

MOST_LINES, LINES_BEFORE = 40, 8


class Excerpt(NamedTuple):
    """A line of the user's, and what happens there. One that the store does not have has no code and no address."""

    at: SourceLine
    note: str
    code: str = ""
    url: str = ""
    language: str = "cpp"


class Column(NamedTuple):
    group: Group
    names: str
    lines: list[tuple[int, str, bool]]  # each with its number, and whether another group prints something else there
    lines_left_out: int
    errors: str
    excerpts: list[Excerpt]


@dataclass(frozen=True)
class Shown:
    programs: Programs

    @cached_property
    def fault(self) -> list[Excerpt]:
        misuse = self.programs.input_fault
        return excerpts(self.programs.case, misuse.remarks) if misuse else []

    @cached_property
    def columns(self) -> list[Column]:
        groups = self.programs.groups
        outputs = [group.behaviour.printed().splitlines() for group, _ in groups]
        differing = {number for number, row in enumerate(zip_longest(*outputs), 1) if len(set(row)) > 1}
        start = (
            max(min(differing, default=0) - LINES_BEFORE, 0) if max(map(len, outputs), default=0) > MOST_LINES else 0
        )
        return [
            Column(
                group,
                verdict.names(run.implementation.name for run in members),
                [(number, line, number in differing) for number, line in enumerate(lines, 1)][start:][:MOST_LINES],
                len(lines[start + MOST_LINES :]),
                group.behaviour.printed(errors=True),
                excerpts(self.programs.case, _remarks_on(group)),
            )
            for (group, members), lines in zip(groups, outputs, strict=True)
        ]


def _remarks_on(group: Group) -> tuple[Remark, ...]:
    parting, misuse = group.parting, group.behaviour.misuse
    first = (Remark(parting.at, f"it first differs where it {parting.deed}"),) if parting and parting.at else ()
    if misuse is None:
        return first
    return misuse.remarks if parting and parting.deed == misuse.deed else first + misuse.remarks


def excerpts(case: Case, remarks: tuple[Remark, ...]) -> list[Excerpt]:
    return [excerpt(case, remark.at, remark.note) for remark in remarks]


def excerpt(case: Case, at: SourceLine, note: str) -> Excerpt:
    blob, page = _file_of(case, at)
    if blob is None or at.line > blob.lines:
        return Excerpt(at, note)
    code = b"".join(listing.raw_lines(blob, range(at.line, at.line + 1))).decode(errors="replace").strip()
    return Excerpt(at, note, code, f"{page}?line={at.line}#L{at.line}", "cpp" if at.file else "llvm")


def _file_of(case: Case, at: SourceLine) -> tuple[Blob | None, str]:
    """The lines of preprocessed source are those of the files that it was made from."""
    if not at.file:
        return case.input, reverse("case-input", args=[case.pk])
    if case.is_preprocessed:
        return None, ""
    if at.file == case.source_path:
        return case.source, reverse("case-source", args=[case.pk])
    header = case.headers.filter(path=at.file).first()
    return (header.blob, reverse("case-header", args=[case.pk, header.pk])) if header else (None, "")
