"""What a page shows of one run's failure."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from triage.cases.models import Fault, Run, Sighting
from triage.oracle.behaviour.values import SourceLine
from triage.oracle.verdicts import Counterexample
from triage.running.results import VerifierFailure
from triage.web import listing, symbols
from triage.web.programs import Excerpt, excerpt


class Occurrence(NamedTuple):
    """One function in which the verifier complained."""

    failure: VerifierFailure
    function: str  # demangled
    values: list[tuple[int, str]]  # what the verifier printed, each with its line in the output or 0


class FoldedMessage(NamedTuple):
    """One message of the verifier, with its repeats folded."""

    message: str
    times: int
    places: list[Occurrence]
    places_left_out: int


class Quotation(NamedTuple):
    """A line that the oracle points to."""

    module: str  # in words
    url: str
    line: int
    code: str
    note: str


@dataclass(frozen=True)
class Evidence:
    run: Run
    faults: Sequence[Fault]
    most_places: int

    @cached_property
    def complaints(self) -> list[FoldedMessage]:
        by_message = defaultdict(list)
        for failure in self.run.details.failures:
            by_message[failure.message].append(failure)
        return [
            FoldedMessage(
                message,
                sum(failure.count for failure in failures),
                _places(failures[: self.most_places]),
                len(failures[self.most_places :]),
            )
            for message, failures in by_message.items()
        ]

    @property
    def counterexample(self) -> Counterexample | None:
        return self.run.oracle.counterexample if self.run.oracle else None

    @cached_property
    def excerpts(self) -> list[Excerpt]:
        """The lines of C++ that the counterexample comes to."""
        remarks = self.run.details.in_source
        return [excerpt(self.run.case, SourceLine(each.file, each.line, ""), each.note) for each in remarks]

    @cached_property
    def quotations(self) -> list[Quotation]:
        if not self.counterexample or not self.run.oracle:
            return []
        pair = self.run.oracle.pair
        found = []
        for place in self.counterexample.places:
            side, line = place.side, place.line
            blob = getattr(pair, side)
            module, name, pk = self._listing_of(blob.digest, side)
            url = listing.line_url(name, pk, line)
            found.append(Quotation(module, url, line, listing.code_on(blob, line), place.note))
        return found

    def _listing_of(self, digest: str, side: str) -> tuple[str, str, int]:
        """Under a longer pipeline the oracle also judges modules from its middle, which have no other name."""
        run = self.run
        known = {
            run.captured_id: ("the module before coro-split", "run-captured", run.pk),
            run.output_id: ("the output", "run-output", run.pk),
            run.input_id: ("the input", "run-input", run.pk),
            run.case.input_id: ("the input", "case-input", run.case_id),
        }
        return known.get(digest, (f"the module {side}", f"run-{side}", run.pk))


def _places(failures: list[VerifierFailure]) -> list[Occurrence]:
    functions = symbols.readable([failure.function for failure in failures])
    return [
        Occurrence(failure, function, _values(failure)) for failure, function in zip(failures, functions, strict=True)
    ]


def _values(failure: VerifierFailure) -> list[tuple[int, str]]:
    lines = failure.lines or (0,) * len(failure.values)
    return [(line, value.strip()) for line, value in zip(lines, failure.values, strict=False)]


def faults_by_run(runs: Iterable[Run]) -> defaultdict[int, list[Fault]]:
    """By run id, in the order reported, each with its signature and bucket. One query."""
    found = defaultdict(list)
    for sighting in Sighting.objects.filter(run__in=runs).select_related("fault__signature", "fault__bucket"):
        found[sighting.run_id].append(sighting.fault)
    return found
