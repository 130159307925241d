"""Since when is a case broken, and is it fixed? Pure functions over its outcomes, oldest version first.

A version that cannot read the case, or has not run it, is a gap and no evidence. Any failure counts as broken, so
one that merely changes its signature is not a fix. Next to a miscompile, only what found it can vouch for a version:
the oracle, or a native run. Next to a failure of the back end, a version must have generated code.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby, pairwise
from typing import NamedTuple

from triage.running.results import Outcome, Stage
from triage.sentences import joined

FAILURES = tuple(outcome for outcome in Outcome if outcome.is_failure)


class Observation(NamedTuple):
    """What one implementation made of a case."""

    outcome: str
    verdict: str = ""  # the oracle's
    output_hash: str = ""
    frame_sizes: dict[str, int] | None = None
    major: int = 0  # of its LLVM
    is_outdated: bool = False  # an older corotriage judged it
    was_given: bool = False  # so if it is unreadable, the implementation has said so itself, and not our translator
    is_lost: bool = False  # it is pending on a build that is gone
    is_borrowed: bool = False  # it has no clang, and was given the IR of another
    emitted: str = ""  # for C++, the digest of its IR
    stage: str = ""  # of a failure
    behaviour: str = ""  # the label of what its program does, if that is known
    group: str = ""  # the letter of that, once versions are known to differ
    native: str = ""  # "right" if its program was run and is; "wrong" if only that run shows the failure
    generated_code: bool = False  # its back end has taken its output
    is_unsplit: bool = False  # it fails by leaving a coroutine as it was

    @property
    def is_too_new(self) -> bool:
        """Whether an LLVM printed what we cannot read."""
        return self.outcome == Outcome.UNSUPPORTED and self.major > 0

    def in_the_light_of(self, other: "Observation") -> "Observation":
        """Of two verdicts on one output the newer holds: only the judge has changed. Their back ends are their own."""
        if any(side.stage == Stage.BACK_END or side.native == "wrong" for side in (self, other)):
            return self
        is_overruled = self.is_outdated and not other.is_outdated and self.output_hash == other.output_hash != ""
        return other if is_overruled else self

    @property
    def fails(self) -> bool:
        return self.outcome in FAILURES

    def clears(self, failure: "Observation") -> bool:
        """Whether this shows that the failure is absent here."""
        if failure.native == "wrong":
            return self.outcome == Outcome.OK and self.native == "right"
        if failure.stage == Stage.BACK_END:
            return self.outcome == Outcome.OK and self.generated_code
        if failure.outcome == Outcome.MISCOMPILE and failure.stage == Stage.FRONT_END:
            return self.outcome == Outcome.OK and self.behaviour != ""
        return self.outcome == Outcome.OK and (failure.outcome != Outcome.MISCOMPILE or self.verdict == "same")


#: The columns of a run that an Observation takes as they are.
OBSERVED = ("outcome", "verdict", "output_hash", "stage", "behaviour", "group", "native", "generated_code")


class Trend(StrEnum):
    NONE = "none"  # no version fails
    ALWAYS_BROKEN = "always-broken"
    REGRESSED = "regressed"  # broken in the newest version that tells, and right in an older one
    FIXED = "fixed"
    CHANGED = "changed"  # no version fails, but their programs differ, and nothing says which are right
    INPUT_FAULT = "input-fault"  # no version fails, and the report's own program has undefined behaviour


class Event(StrEnum):
    """What a timeline can tell of. Code asks for these ids, so its words are free to change."""

    REGRESSED = "regressed"  # even if it has been fixed since
    FIXED = "fixed"
    BROKEN = "broken"  # in one version and no other
    CHANGED = "changed"
    INPUT_FAULT = "input-fault"

    def at(self, version: int) -> str:
        """The id that it also has if it is known to have come with this very version."""
        return f"{self}@{version}"


@dataclass(frozen=True)
class Timeline:
    trend: Trend
    sentence: str
    events: tuple[tuple[str, str], ...] = ()  # the id of each, and its words


class _Stretch(NamedTuple):
    """Versions that agree, with nothing but gaps between them."""

    broken: bool
    versions: list[int]


def timeline(observations: Sequence[tuple[int, Observation]]) -> Timeline:
    """Takes one observation for each major version, oldest first."""
    agreeing = groupby(evidence(observations), lambda pair: pair[1])
    stretches = [_Stretch(broken, [version for version, _ in group]) for broken, group in agreeing]
    if not any(stretch.broken for stretch in stretches):
        return Timeline(Trend.NONE, "")

    if len(stretches) == 1:
        versions = stretches[0].versions
        if len(versions) > 1:
            return Timeline(Trend.ALWAYS_BROKEN, f"always broken ({ranges(versions)})")
        sentence = f"broken in {versions[0]}"
        return Timeline(Trend.ALWAYS_BROKEN, sentence, ((Event.BROKEN.at(versions[0]), sentence),))

    turns, events = [], {}
    for earlier, later in pairwise(stretches):
        event, last, first = Event.REGRESSED if later.broken else Event.FIXED, earlier.versions[-1], later.versions[0]
        turns.append(f"{event} {_when(last, first)}")
        events[event.value] = turns[-1]
        if first == last + 1:
            events[event.at(first)] = turns[-1]

    trend, sentence = Trend.REGRESSED if stretches[-1].broken else Trend.FIXED, ", ".join(turns)
    if len(stretches) == 3 and trend is Trend.FIXED:
        before, broken, after = (stretch.versions for stretch in stretches)
        if before[-1] + 1 == broken[0] == after[0] - 1:
            sentence = events[Event.BROKEN.at(broken[0])] = f"broken only in {broken[0]}"
    return Timeline(trend, sentence, tuple(events.items()))


def _when(last: int, first: int) -> str:
    return f"in {first}" if first == last + 1 else f"after {last}, by {first}"


def with_programs(
    story: Timeline, by_version: Sequence[tuple[int, Observation]], seen: Iterable[Observation], fault_line: int | None
) -> Timeline:
    """Puts first what is known of the programs. `seen` has all implementations, also those that are no version."""
    groups = [(version, each.group) for version, each in by_version if each.group and not each.fails]
    turns = [_when(last, first) for (last, earlier), (first, later) in pairwise(groups) if earlier != later]
    if fault_line is not None:
        trend, event, words = Trend.INPUT_FAULT, Event.INPUT_FAULT, f"the program is wrong, at line {fault_line}"
    elif len({each.group for each in seen if each.group and not each.fails}) > 1:
        trend, event = Trend.CHANGED, Event.CHANGED
        words = f"behaviour changes {' and '.join(turns)}" if turns else "behaviour differs"
    else:
        return story

    events = ((event, words), *story.events)
    if story.trend is Trend.NONE:
        return Timeline(trend, words, events)
    return Timeline(story.trend, f"{words}; {story.sentence}", events)


def evidence(observations: Sequence[tuple[int, Observation]]) -> list[tuple[int, bool]]:
    """For each version or build that tells, oldest first: whether it is broken."""
    return sorted(_evidence(observations) & _evidence(reversed(observations)))


def _evidence(observations: Iterable[tuple[int, Observation]]) -> set[tuple[int, bool]]:
    """For each version that tells, given the failure met last: whether it is broken."""
    found = set()
    open_failure = None
    for version, seen in observations:
        if seen.fails:
            found.add((version, True))
            open_failure = seen
        elif seen.clears(open_failure or seen):
            found.add((version, False))
            open_failure = None
    return found


def ranges(versions: Iterable[int]) -> str:
    """[15, 16, 17, 19] reads "15-17 and 19"."""
    spans = []
    for _, group in groupby(enumerate(sorted(set(versions))), lambda pair: pair[1] - pair[0]):
        first, *rest = (version for _, version in group)
        spans.append(f"{first}\N{EN DASH}{rest[-1]}" if rest else str(first))
    return joined(spans)
