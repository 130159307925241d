"""Tries one generated program on a campaign's implementations. It reads and writes nothing in the store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from triage.cases.history.toolchains import Capabilities
from triage.cases.models import Implementation
from triage.generate import Program, Variant, generate
from triage.judging import Judgement, Subject
from triage.running.pipelines import STANDARD_PIPELINE
from triage.running.results import Signature

# Dating a failure costs a run on each older release. So a signature's first failures are dated, and then a sample.
ALWAYS_DATED = 12
DATED_ONE_IN = 11


class DatedFailure(NamedTuple):
    implementation: Implementation
    signature: Signature
    is_dated: bool
    last_good: int | None


class SeedResult(NamedTuple):
    program: Program
    failures: list[DatedFailure]
    is_undecided: bool


@dataclass(frozen=True)
class Hunter:
    """`releases` are the worker's, oldest first. `hits` says how often each signature has been seen so far."""

    capabilities: Capabilities
    implementations: Sequence[Implementation]
    variants: Sequence[str]
    releases: Sequence[Implementation]
    hits: Mapping[str, int]

    def try_seed(self, seed: int) -> SeedResult:
        program = generate(seed, Variant(self.variants[seed % len(self.variants)]))
        results: dict[Implementation, Judgement] = {}

        def result_on(row: Implementation) -> Judgement:
            if row not in results:
                subject = Subject(
                    self.capabilities.implementations[row.pk], STANDARD_PIPELINE, None, self.capabilities.limits
                )
                results[row] = subject.run(program.text, with_oracle=True)
            return results[row]

        def dated(failing: Implementation, signature: Signature) -> DatedFailure:
            older = [row for row in self.releases if row.major < failing.major and failing.traits.is_toolchain]
            if older and self.hits.get(signature.key, 0) >= ALWAYS_DATED and seed % DATED_ONE_IN:
                return DatedFailure(failing, signature, is_dated=False, last_good=None)
            last_good = next((row.major for row in reversed(older) if result_on(row).is_right), None)
            return DatedFailure(failing, signature, is_dated=True, last_good=last_good)

        # Of several opts that fail alike, the newest speaks for all.
        speakers = {
            (row.kind, signature): row
            for row in sorted(self.implementations, key=lambda row: row.column)
            for signature in result_on(row).signatures
        }
        failures = [dated(row, signature) for (_, signature), row in speakers.items()]
        is_undecided = not failures and not all(result_on(row).is_right for row in self.implementations)
        return SeedResult(program, failures, is_undecided)
