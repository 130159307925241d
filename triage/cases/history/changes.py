"""Does a case fare better or worse on one toolchain than on another? Pure functions."""

from enum import StrEnum

from splitter.releases import NEWEST_SPELLING
from triage.running.results import Outcome, Stage

from .timeline import Observation


class Change(StrEnum):
    """How a case fares on a candidate toolchain, against its base. Most serious first."""

    NEWLY_BROKEN = "newly-broken"
    BEHAVIOUR_CHANGED = "behaviour-changed"  # their programs differ, and nothing says which is right
    CANNOT_TELL = "cannot-tell"  # it may be a regression, so no gate passes
    FIXED = "fixed"
    FRAME_GREW = "frame-grew"
    OUTPUT_CHANGED = "output-changed"
    STILL_OK = "still-ok"  # a project's file, of which only the costs are compared
    STILL_BROKEN = "still-broken"
    NO_EVIDENCE = "no-evidence"  # one of the two cannot read it, or the oracle cannot tell
    PENDING = "pending"
    UNCHANGED = "unchanged"

    @property
    def label(self) -> str:
        return self.replace("-", " ")


def change(base: Observation, candidate: Observation) -> Change:
    """`NEWLY_BROKEN` is a regression, and `BEHAVIOUR_CHANGED` counts as one until someone decides it."""
    base, candidate = base.in_the_light_of(candidate), candidate.in_the_light_of(base)
    if any("pending" in (side.outcome, side.verdict) and not side.is_lost for side in (base, candidate)):
        return Change.PENDING
    if candidate.is_too_new or (candidate.fails and (base.is_too_new or base.is_lost)):
        return Change.CANNOT_TELL
    if candidate.is_unsplit and not base.is_unsplit and (base.fails or base.outcome == Outcome.OK):
        return Change.NEWLY_BROKEN  # that hides whatever fault the base has
    if (base.is_borrowed or candidate.is_borrowed) and base.emitted != candidate.emitted:
        # Any difference may be the front ends', and one of those is not the toolchain's own.
        if base.fails and candidate.fails:
            return Change.STILL_BROKEN
        return Change.CANNOT_TELL if candidate.fails and base.outcome == Outcome.OK else Change.NO_EVIDENCE
    is_rejected = candidate.outcome == Outcome.UNREADABLE and candidate.was_given
    was_compiled = base.outcome in (Outcome.OK, Outcome.MISCOMPILE)
    is_one_version = 0 < base.major == candidate.major
    is_unreleased = candidate.major > NEWEST_SPELLING  # so its spelling may change any night
    if is_rejected and is_one_version and (was_compiled or base.fails):
        # One version gets one text. Rejecting what used to crash may be the fix, or may hide the fault.
        return Change.NEWLY_BROKEN if was_compiled and not is_unreleased else Change.CANNOT_TELL
    if is_rejected and was_compiled and 0 < base.major < candidate.major:
        return Change.CANNOT_TELL  # it may have dropped a spelling that we do not know to be gone
    if candidate.fails:
        if base.fails:
            return Change.STILL_BROKEN
        if base.outcome != Outcome.OK:
            return Change.NO_EVIDENCE
        needs_code = candidate.stage == Stage.BACK_END
        return Change.CANNOT_TELL if needs_code and not base.generated_code else Change.NEWLY_BROKEN
    if base.fails:
        return Change.FIXED if candidate.clears(base) else Change.NO_EVIDENCE
    if not base.outcome == candidate.outcome == Outcome.OK:
        return Change.NO_EVIDENCE
    if base.behaviour and candidate.behaviour and base.behaviour != candidate.behaviour:
        return Change.BEHAVIOUR_CHANGED if base.group and candidate.group else Change.PENDING
    is_in_doubt = (base.verdict, candidate.verdict) == ("same", "inconclusive")
    if is_in_doubt and base.output_hash != candidate.output_hash and (is_one_version or is_unreleased):
        return Change.CANNOT_TELL  # a patch that makes the output loop for ever looks like this
    if grown_frames(base, candidate):
        return Change.FRAME_GREW
    return Change.UNCHANGED if base.output_hash == candidate.output_hash else Change.OUTPUT_CHANGED


def grown_frames(base: Observation, candidate: Observation) -> dict[str, tuple[int, int]]:
    """The sizes before and after, by coroutine."""
    before, after = base.frame_sizes or {}, candidate.frame_sizes or {}
    return {name: (before[name], size) for name, size in after.items() if size > before.get(name, size)}
