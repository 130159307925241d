"""Makes candidates. These functions read users' IR, and so are called in a child."""

import re
from collections import Counter
from dataclasses import dataclass

import splitter
from splitter import rules
from splitter.ir.errors import IRError
from splitter.ir.symbols import substituted
from splitter.releases import SPLITTER_SPELLING
from splitter.versions import name_values, translate
from triage import oracle

from .body import Declined
from .draft import Draft
from .steps import BY_NAME

_NUMBERED_GLOBAL = re.compile(r"@\d+\b")


@dataclass(frozen=True)
class Candidate:
    text: str
    #: How often the checker reports each rule; None if it cannot read the text.
    findings: dict[str, int] | None

    def adds_findings_to(self, other: "Candidate") -> bool:
        if other.findings is None:
            return False
        return self.findings is None or not Counter(self.findings) <= Counter(other.findings)


def checked(text: str) -> Candidate:
    try:
        return Candidate(text, Counter(f"{finding.severity} {finding.rule}" for finding in rules.check(text)))
    except Exception:  # the checker shares code with the splitter, whose crash may be the very fault to keep
        return Candidate(text, None)


def respelt(text: str, version: int, by_way_of_newest: bool) -> Candidate:
    """With names for what is numbered, so that it can be removed. The way of the newest ends typed pointers."""
    text = name_values(text)
    if numbered := _NUMBERED_GLOBAL.findall(text):
        text = substituted(text, {ref: f"@.unnamed{ref[1:]}" for ref in numbered})
    if by_way_of_newest:
        text = translate(text, SPLITTER_SPELLING, exact=False).text
    return checked(translate(text, version, exact=False).text)


def count_edits(text: str, step: str) -> int:
    return sum(1 for _ in BY_NAME[step].edits(Draft(text)))


def edited(text: str, step: str, start: int, stop: int) -> Candidate | None:
    """With some of a step's edits made. None if that would spoil the coroutine."""
    draft = Draft(text)
    for edit in list(BY_NAME[step].edits(draft))[start:stop]:
        edit()
    try:
        return checked(draft.finish(may_change_behaviour=not BY_NAME[step].is_safe))
    except Declined:
        return None


def objections(text: str, with_splitter: bool, is_miscompile: bool) -> list[str]:
    """Why a failure on this text might be no fault of the implementation.

    One symptom can have a cause that is a bug and another that no splitter can help. What ours gets right is the first.
    """
    found = oracle.undefined_behaviour(text)
    if not with_splitter:
        return found
    try:
        output = splitter.split(text)
    except IRError:
        return [*found, "the splitter declines it"]
    if is_miscompile and oracle.check(text, output).verdict == "different":
        return [*found, "the splitter gets it wrong too"]
    return found
