"""Says in a sentence what a case's runs amount to, and groups those that came out alike. Pure functions."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from triage.cases.history.timeline import Event
from triage.cases.models import Fault, Implementation, Run
from triage.cases.programs import Programs
from triage.running.results import Outcome, Stage
from triage.sentences import joined

# As said of one implementation and of several. The most telling outcome comes first.
PREDICATES: dict[str, tuple[str, str]] = {
    Outcome.MISCOMPILE: ("miscompiles it", "miscompile it"),
    Outcome.INVALID_OUTPUT: ("breaks the module", "break the module"),
    Outcome.CRASH: ("crashes", "crash"),
    Outcome.FATAL_ERROR: ("stops with a fatal error", "stop with a fatal error"),
    Outcome.TIMEOUT: ("runs out of time", "run out of time"),
    Outcome.OUT_OF_MEMORY: ("runs out of memory", "run out of memory"),
    Outcome.OK: ("gives valid output", "give valid output"),
}
ORDER = [*PREDICATES, Outcome.UNSUPPORTED, Outcome.UNREADABLE, Outcome.PENDING]

STAGES: dict[str, str] = {
    Stage.FRONT_END: "in the front end",
    Stage.BEFORE: "before splitting",
    Stage.IN: "in splitting",
    Stage.AFTER: "after splitting",
    Stage.BACK_END: "in the back end",
}


@dataclass(frozen=True)
class Headline:
    tone: str
    sentence: str
    caveat: str = ""


@dataclass(frozen=True)
class Group:
    """Runs with one outcome for one reason, in column order."""

    runs: list[Run]
    speaker: Run  # its evidence stands for all
    message: str
    faults: Sequence[Fault]

    @property
    def names(self) -> str:
        return names(run.implementation for run in self.runs)


def groups(runs: Iterable[Run], faults: Mapping[int, Sequence[Fault]], obstacles: Mapping[int, str]) -> list[Group]:
    """Both mappings are by run id. Failures come first, and among them that of the newest version."""
    alike: defaultdict[Hashable, list[Run]] = defaultdict(list)
    for run in runs:
        shown = frozenset(fault.identity for fault in faults.get(run.pk, ()))
        reason = shown or obstacles.get(run.pk) or _reason_of_several(run)
        alike[run.outcome, run.verdict, run.stage, reason].append(run)

    found = []
    for members in alike.values():
        # The newest opt, and for C++ one with a clang, since that is what a report will cite.
        opts = [run for run in reversed(members) if run.implementation.traits.is_toolchain]
        speaker = min(opts, key=lambda run: run.is_borrowed, default=members[0])
        message = obstacles.get(speaker.pk) or _shared_message(members, speaker)
        found.append(Group(members, speaker, message, faults.get(speaker.pk, ())))
    return sorted(found, key=_rank)


def _reason_of_several(run: Run) -> str:
    """Versions that cannot take a case for one reason each put their own number in it. This leaves it out."""
    return re.sub(rf"\bLLVM {run.implementation.major}(?= )", "their LLVM", run.message)


def _shared_message(members: Sequence[Run], speaker: Run) -> str:
    is_common = all(run.message == speaker.message for run in members)
    return speaker.message if is_common else _reason_of_several(speaker)


def _rank(group: Group) -> tuple[int, bool, int, int]:
    run = group.speaker
    standing = 0 if run.is_failure else ORDER.index(run.outcome)
    return (
        standing,
        run.is_borrowed or not run.implementation.traits.is_toolchain,
        -run.implementation.major,
        ORDER.index(run.outcome),
    )


def suggested_pair(groups: list[Group]) -> list[str]:
    """The two outputs most worth comparing: the first that fails, against the splitter's or else any other."""
    candidates = [run for group in groups for run in [group.speaker, *reversed(group.runs)] if run.output_id]
    first = next((run for run in candidates if run.is_failure or run.implementation.traits.is_toolchain), None)
    others = [run for run in candidates if run is not first]
    second = min(others, key=lambda run: (run.is_failure, not run.implementation.traits.is_ours), default=None)
    return [run.implementation.name for run in (first, second) if run]


def of_programs(programs: Programs, done: bool) -> Headline | None:
    """What has to be said before any outcome: that the program itself is wrong, or that the versions disagree."""
    runs = list(programs.runs)
    failing = [run for run in runs if run.is_failure]
    besides = f" Besides, {_who_does_what(failing)}" if failing else ""
    if (fault := programs.input_fault) and fault.at:
        sentence = f"Your program is wrong, at {fault.at}: {fault.remarks[0].note}."
        return Headline("warn", sentence, (fault.cause + besides).strip())
    if not programs.is_changed:
        return None
    change = programs.case.events.get(Event.CHANGED, "behaviour differs")
    groups = [names(run.implementation for run in members) for _, members in programs.groups]
    sentence = f"{change.capitalize() if done else f'So far: {change}'}."
    advice = "Nothing says which is right: choose below, or give the expected output."
    detail = f"The program does one thing with {', and another with '.join(groups)}. {advice}"
    return Headline("bad" if failing else "warn", sentence, detail + besides)


def verdict(runs: Sequence[Run], done: bool) -> Headline:
    if any(run.is_failure for run in runs):
        # A toolchain's name is spelt as it is, even at the start of a sentence.
        return Headline("bad", re.sub("^the ", "The ", _who_does_what(runs)))
    valid = [run for run in runs if run.outcome == Outcome.OK]
    if not done or not runs:
        return Headline("quiet", "No fault so far." if valid else "Waiting for the first result.")
    if not valid:
        return Headline(
            "warn", "No verdict: no implementation here can split this file.", "Each one's reason is below."
        )

    # The splitter and llvmlite run only the coroutine passes, so they cannot speak for an opt that ran nothing.
    opts = [run for run in runs if run.implementation.traits.is_toolchain]
    gaps = [run for run in opts if run.outcome != Outcome.OK]
    if opts and gaps == opts:
        return Headline("warn", "No verdict on LLVM: no opt here can take this case.", _why_not(gaps))
    splitter = next((run for run in valid if run.implementation.traits.is_ours), None)
    if splitter and splitter.message and not splitter.details.explanations:
        sentence = f"Nothing was split: {_who_does_what(runs)}"
        return Headline("warn", sentence, f"The splitter {splitter.message}.")

    sentence = f"No fault found: {_who_does_what(runs)}"
    caveats = [_why_not(gaps)] if gaps else []
    if unchecked := [run.implementation for run in runs if run.is_unconfirmed]:
        whose = "" if len(unchecked) == len(valid) else f" on {names(unchecked)}"
        caveats.append(f"The oracle has not confirmed its behaviour{whose}: a miscompile is possible.")
    if caveats:
        return Headline("warn", sentence, " ".join(reversed(caveats)))
    return Headline("good", sentence, "In all that the oracle tried, the output behaves like the input.")


def _why_not(gaps: Sequence[Run]) -> str:
    who = names(run.implementation for run in gaps)
    if len({_reason_of_several(run) for run in gaps}) > 1:
        return f"Nothing is known of {who}. Each one's reason is below."
    return f"Nothing is known of {who}: {_shared_message(gaps, gaps[-1])}"


def _who_does_what(runs: Sequence[Run]) -> str:
    clauses = []
    for outcome, (one, several) in PREDICATES.items():
        if who := [run.implementation for run in runs if run.outcome == outcome]:
            clauses.append(f"{names(who)} {one if len(who) == 1 else several}")
    return "; ".join(clauses) + "."


def names(implementations: Iterable[Implementation]) -> str:
    """Reads like "the splitter, opt-15 to opt-18 and opt-22"."""

    def stretch(numbered: tuple[int, Implementation]) -> Hashable:
        position, row = numbered
        return row.major - position if row.is_release else row.name

    parts = []
    for _, members in groupby(enumerate(implementations), stretch):
        spelt = ["the splitter" if row.traits.is_ours else row.name for _, row in members]
        parts += spelt if len(spelt) < 3 else [f"{spelt[0]} to {spelt[-1]}"]
    return joined(parts)
