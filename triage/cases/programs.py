"""What a case's review says about its programs, as pages, commands and the API show it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .models import Case, Review, Run

if TYPE_CHECKING:
    from triage.judging.behaviours import Group
    from triage.oracle.behaviour.values import Misuse, SourceLine


@dataclass(frozen=True)
class Programs:
    case: Case
    runs: Iterable[Run]
    review: Review | None

    @cached_property
    def groups(self) -> "list[tuple[Group, list[Run]]]":
        """Each with its runs. Empty unless the runs differ, or one of them is wrong."""
        found = []
        for group in self.review.conclusion.groups if self.review else ():
            if members := [run for run in self.runs if run.behaviour == group.behaviour.label]:
                found.append((group, members))
        return found if len(found) > 1 or any(group.blame for group, _ in found) else []

    @property
    def is_changed(self) -> bool:
        """Whether versions differ, and nothing says which are right."""
        return sum(not group.blame for group, _ in self.groups) > 1

    @property
    def input_fault(self) -> "Misuse | None":
        return self.review.conclusion.input_fault if self.review else None

    @property
    def caveat(self) -> str:
        is_checked_natively = any(run.native for run in self.runs)
        return self.review.caveat if self.review and self.review.done and not is_checked_natively else ""

    def as_json(self) -> dict[str, Any]:
        return {
            "reviewing": self.review is not None and not self.review.done,
            "changed": self.is_changed,
            "behaviours": [self._group_as_json(group, members) for group, members in self.groups],
            "expected": self.review.expected if self.review else None,
            "caveat": self.caveat,
            "input_fault": self._fault_as_json(self.input_fault) if self.input_fault else None,
        }

    def _group_as_json(self, group: "Group", members: list[Run]) -> dict[str, Any]:
        behaviour, parting = group.behaviour, group.parting
        return {
            "behaviour": behaviour.label,
            "group": group.letter,
            "implementations": [run.implementation.name for run in members],
            "output": behaviour.printed(),
            "ending": behaviour.ending,
            "parting": self._remark(parting.at, parting.deed) if parting else None,
            "wrong": group.blame is not None,
        }

    def _fault_as_json(self, fault: "Misuse") -> dict[str, Any]:
        remarks = [self._remark(remark.at, remark.note) for remark in fault.remarks]
        return {**remarks[0], "cause": fault.cause, "history": remarks[1:]}

    def _remark(self, at: "SourceLine | None", message: str) -> dict[str, Any]:
        return {"file": at and (at.file or self.case.name), "line": at and at.line, "message": message}
