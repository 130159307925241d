"""Tries one generated program on a campaign's implementations. It reads and writes nothing in the store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from triage import intake
from triage.cases import submission
from triage.cases.history.toolchains import Capabilities
from triage.cases.models import Campaign, Implementation
from triage.generate import Program, Variant, cpp, generate
from triage.generate.cpp.builds import Build, builds
from triage.generate.cpp.features import favouring
from triage.judging import Judgement, Subject
from triage.judging.compilations import held_to, subject_of
from triage.running.pipelines import STANDARD_PIPELINE
from triage.running.results import Outcome, Signature

# Dating a failure costs a run on each older release. So a signature's first failures are dated, and then a sample.
ALWAYS_DATED = 12
ALWAYS_DATED_IN_CPP = 3
DATED_ONE_IN = 11


class DatedFailure(NamedTuple):
    implementation: Implementation
    signature: Signature
    is_dated: bool
    last_good: int | None
    draft: submission.Draft | None = None  # of C++ that is dated
    expected: str | None = None


class SeedResult(NamedTuple):
    program: Program | cpp.Program
    failures: list[DatedFailure]
    is_undecided: bool


@dataclass(frozen=True)
class Hunter:
    """`releases` are the worker's, oldest first."""

    capabilities: Capabilities
    campaign: Campaign
    implementations: Sequence[Implementation]
    releases: Sequence[Implementation]

    def try_seed(self, seed: int) -> SeedResult:
        if self.campaign.is_of_cpp:
            return self._try_cpp(seed)
        variants = self.campaign.variants
        program = generate(seed, Variant(variants[seed % len(variants)]))
        result_on = cache(partial(self._split, program))
        failures = [self._dated(seed, row, signature, result_on) for row, signature in self._failures(result_on)]
        is_undecided = not failures and not all(result_on(row).is_right for row in self.implementations)
        return SeedResult(program, failures, is_undecided)

    def _try_cpp(self, seed: int) -> SeedResult:
        yields = {cpp.Feature(name): (tried, worth) for name, (tried, _, worth) in self.campaign.features.items()}
        program = cpp.generate(seed, weights=favouring(yields))
        failures: dict[Signature, DatedFailure] = {}
        is_cleared = True
        for build in builds(program, seed):
            result_on = cache(partial(self._compile, build))
            for row, signature in self._failures(result_on):
                if signature not in failures:
                    failures[signature] = self._dated(seed, row, signature, result_on, build)
            is_cleared &= all(_is_good(result_on(row), build) for row in self.implementations)
        return SeedResult(program, list(failures.values()), not failures and not is_cleared)

    def _split(self, program: Program, row: Implementation) -> Judgement:
        subject = Subject(self.capabilities.implementations[row.pk], STANDARD_PIPELINE, None, self.capabilities.limits)
        return subject.run(program.text, with_oracle=True)

    def _compile(self, build: Build, row: Implementation) -> Judgement:
        limits = self.capabilities.limits
        subject = subject_of(build.unit, self.capabilities.implementations[row.pk], limits)
        judgement = subject.run("", with_oracle=build.expected is not None)
        return judgement if build.expected is None else held_to(build.expected, judgement, limits)

    def _failures(self, result_on: Callable[[Implementation], Judgement]) -> list[tuple[Implementation, Signature]]:
        """Of several opts that fail alike, the newest speaks for all."""
        speakers = {
            (row.kind, signature): row
            for row in sorted(self.implementations, key=lambda row: row.column)
            for signature in result_on(row).signatures
        }
        return [(row, signature) for (_, signature), row in speakers.items()]

    def _dated(
        self,
        seed: int,
        failing: Implementation,
        signature: Signature,
        result_on: Callable[[Implementation], Judgement],
        build: Build | None = None,
    ) -> DatedFailure:
        older = [row for row in self.releases if row.major < failing.major and failing.traits.is_toolchain]
        if build:
            older = [row for row in older if self.capabilities.implementations[row.pk].compiler]
        always_dated = ALWAYS_DATED_IN_CPP if build else ALWAYS_DATED
        if older and self.campaign.hits.get(signature.key, 0) >= always_dated and seed % DATED_ONE_IN:
            return DatedFailure(failing, signature, is_dated=False, last_good=None)
        last_good = next((row.major for row in reversed(older) if _is_good(result_on(row), build)), None)
        failure = DatedFailure(failing, signature, is_dated=True, last_good=last_good)
        if build is None:
            return failure
        draft = submission.Draft.of(build.unit.path, intake.Report("", build.unit.flags.pipeline, unit=build.unit))
        return failure._replace(draft=draft.admitted(), expected=build.expected)


def _is_good(result: Judgement, build: Build | None) -> bool:
    is_only_compiled = build is not None and build.expected is None
    return result.outcome is Outcome.OK if is_only_compiled else result.is_right
