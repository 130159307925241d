"""Does a case fare better or worse on one toolchain than on another? Pure functions."""

from enum import StrEnum

from triage.running.results import Outcome

from .timeline import Observation


class Change(StrEnum):
    """How a case fares on a candidate toolchain, against its base. Most serious first."""

    NEWLY_BROKEN = "newly-broken"
    FIXED = "fixed"
    FRAME_GREW = "frame-grew"
    OUTPUT_CHANGED = "output-changed"
    STILL_BROKEN = "still-broken"
    NO_EVIDENCE = "no-evidence"  # one of the two cannot read it, or the oracle cannot tell
    PENDING = "pending"
    UNCHANGED = "unchanged"

    @property
    def label(self) -> str:
        return self.replace("-", " ")


def change(base: Observation, candidate: Observation) -> Change:
    """Only `NEWLY_BROKEN` is a regression."""
    if "pending" in (base.outcome, candidate.outcome, base.verdict, candidate.verdict):
        return Change.PENDING
    if candidate.fails:
        if base.fails:
            return Change.STILL_BROKEN
        return Change.NEWLY_BROKEN if base.outcome == Outcome.OK else Change.NO_EVIDENCE
    if base.fails:
        return Change.FIXED if candidate.clears(base) else Change.NO_EVIDENCE
    if not base.outcome == candidate.outcome == Outcome.OK:
        return Change.NO_EVIDENCE
    if grown_frames(base, candidate):
        return Change.FRAME_GREW
    return Change.UNCHANGED if base.output_hash == candidate.output_hash else Change.OUTPUT_CHANGED


def grown_frames(base: Observation, candidate: Observation) -> dict[str, tuple[int, int]]:
    """The sizes before and after, by coroutine."""
    before, after = base.frame_sizes or {}, candidate.frame_sizes or {}
    return {name: (before[name], size) for name, size in after.items() if size > before.get(name, size)}
