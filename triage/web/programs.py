"""What a case's page shows of its programs: the groups' outputs side by side, or the program's own fault."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from django.urls import reverse

from triage.cases.models import Case, Run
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
    lines: list[tuple[int, str, bool]]  # each with its number, and whether another group lacks it
    lines_left_out: int
    errors: str
    excerpts: list[Excerpt]
    newest: Run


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
        first = next((number for number, row in enumerate(zip_longest(*outputs)) if len(set(row)) > 1), 0)
        start = max(first - LINES_BEFORE, 0) if any(lines[MOST_LINES:] for lines in outputs) else 0
        windows = [lines[start : start + MOST_LINES] for lines in outputs]
        return [
            Column(
                group,
                verdict.names(run.implementation for run in members),
                _marked(lines[start : start + MOST_LINES], windows, start + 1),
                len(lines[start + MOST_LINES :]),
                group.behaviour.printed(errors=True),
                excerpts(self.programs.case, _remarks_on(group)),
                members[-1],
            )
            for (group, members), lines in zip(groups, outputs, strict=True)
        ]


def _marked(window: list[str], windows: list[list[str]], first_number: int) -> list[tuple[int, str, bool]]:
    shared = set(range(len(window)))
    for other in windows:
        blocks = SequenceMatcher(None, window, other, autojunk=False).get_matching_blocks()
        shared &= {index for block in blocks for index in range(block.a, block.a + block.size)}
    return [(first_number + index, line, index not in shared) for index, line in enumerate(window)]


def _remarks_on(group: Group) -> tuple[Remark, ...]:
    parting, misuse = group.parting, group.behaviour.misuse
    first = (Remark(parting.at, f"It first differs where it {parting.deed}"),) if parting and parting.at else ()
    if misuse is None:
        return first
    return misuse.remarks if parting and parting.deed == misuse.deed else first + misuse.remarks


def excerpts(case: Case, remarks: tuple[Remark, ...]) -> list[Excerpt]:
    return [excerpt(case, remark.at, remark.note) for remark in remarks]


def excerpt(case: Case, at: SourceLine, note: str) -> Excerpt:
    page = listing.source_pages(case).get(at.file) if at.file else reverse("case-input", args=[case.pk])
    if page is None:
        return Excerpt(at, note)
    blob = case.file(at.file) if at.file else case.input
    if at.line > blob.lines:
        return Excerpt(at, note)
    language = "cpp" if at.file else "llvm"
    return Excerpt(at, note, listing.code_on(blob, at.line), listing.at_line(page, at.line), language)
