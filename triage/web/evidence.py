"""What a page shows of one run's failure."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from triage.cases.models import Fault, Run, Sighting
from triage.toolchains.results import VerifierFailure


class Place(NamedTuple):
    """One function in which the verifier complained."""

    failure: VerifierFailure
    values: list[tuple[int, str]]  # what the verifier printed, each with its line in the output or 0


class Complaint(NamedTuple):
    """One message of the verifier, with its repeats folded."""

    message: str
    times: int
    places: list[Place]
    places_left_out: int


@dataclass(frozen=True)
class Evidence:
    run: Run
    faults: Sequence[Fault]
    most_places: int

    @cached_property
    def complaints(self) -> list[Complaint]:
        by_message = defaultdict(list)
        for failure in self.run.details.failures:
            by_message[failure.message].append(failure)
        return [
            Complaint(
                message,
                sum(failure.count for failure in failures),
                [_place(failure) for failure in failures[: self.most_places]],
                len(failures[self.most_places :]),
            )
            for message, failures in by_message.items()
        ]


def _place(failure: VerifierFailure) -> Place:
    lines = failure.lines or (0,) * len(failure.values)
    return Place(failure, [(line, value.strip()) for line, value in zip(lines, failure.values, strict=False)])


def faults_by_run(runs: Iterable[Run]) -> defaultdict[int, list[Fault]]:
    """By run id, in the order reported, each with its signature and bucket. One query."""
    found = defaultdict(list)
    for sighting in Sighting.objects.filter(run__in=runs).select_related("fault__signature", "fault__bucket"):
        found[sighting.run_id].append(sighting.fault)
    return found
