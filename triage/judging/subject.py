"""Runs a text on one implementation and asks the oracle about the output, here and now, without the store."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from splitter.ir.errors import IRError
from triage import oracle
from triage.oracle.behaviour.values import Behaviour
from triage.running import runner
from triage.running.diagnostics import placing
from triage.running.results import Outcome, Result
from triage.running.stages import front_end
from triage.sandbox import children
from triage.sandbox.errors import ChildCrash, ChildError
from triage.sandbox.limits import DEFAULT_LIMITS, Limits
from triage.toolchains.implementations import Implementation

from .folding import Judgement, judge
from .studying import study

_LARGE = 400_000  # characters


def ask_oracle(
    before: str, after: str, limits: Limits, *, optimised: bool = False, progress: Callable[[str], None] | None = None
) -> oracle.Verdict:
    """In a child. What would stop the oracle again on a second try is no reason to retry: it cannot tell.

    `optimised` says whether other than coroutine passes ran between the two.
    """
    try:
        steps, limits = limits.steps_for_main, limits.with_time_for_reruns
        question = (before, after, optimised, steps)
        return children.call(oracle.check, *question, limits=limits, in_copy=len(before) > _LARGE, progress=progress)
    except ChildCrash as error:
        return oracle.Verdict("inconclusive", f"a fault of corotriage stopped the oracle: {error}")
    except (ChildError, IRError) as error:
        return oracle.Verdict("inconclusive", f"the oracle gave up: {error}")


@dataclass(frozen=True)
class Subject:
    """What each text is run on. `reference` is the opt that runs the passes before coro-split, where one is needed."""

    implementation: Implementation
    passes: str
    reference: Implementation | None = None
    limits: Limits = DEFAULT_LIMITS
    #: Other toolchains, oldest first. For a miscompile, one that gets the case right is asked about each step.
    peers: tuple[Implementation, ...] = ()
    source: runner.CppSource | None = None  # of C++, which a toolchain with a clang compiles in place of the text
    generates_code: bool = False
    places_miscompiles: bool = True  # before, in or after splitting, which takes more runs

    def run(self, text: str, *, with_oracle: bool) -> Judgement:
        job = self._job(text)
        result = runner.run(job)
        ask = cache(lambda before, after, optimised: ask_oracle(before, after, self.limits, optimised=optimised))
        judgement = judge(result, ask if with_oracle else None)
        if judgement.outcome is Outcome.MISCOMPILE and self.places_miscompiles and placing.has_steps(job):
            judgement = judge(placing.placed(job, result), ask)
        return replace(judgement, emitted=result.emitted, generated_code=result.generated_code)

    def front_end(self, text: str) -> Result:
        """How far it gets before any pass. `original` is then the IR that it starts from."""
        return front_end.run(self._job(text), Result(Outcome.OK, original=text))

    def behaviour(self) -> Behaviour:
        """What the program of its source does, as the front end has emitted it."""
        result = self.front_end("")
        return study(result.emitted, self.limits) if result.emitted else Behaviour(doubt=result.message)

    def _job(self, text: str) -> runner.Job:
        return runner.Job(
            text, self.passes, self.implementation, self.limits, self.reference, self.source, self.generates_code
        )

    def nearest_first(self) -> list[Implementation]:
        """The older peers from the newest down, and then the newer ones."""
        major = self.implementation.major
        older = [peer for peer in reversed(self.peers) if peer.major < major]
        return [*older, *(peer for peer in self.peers if peer.major > major)] if major else []

    def nearest_that_is_right(self, text: str) -> "Subject | None":
        """The last version before this one that gets the text right, or else the first after it."""
        for peer in self.nearest_first():
            witness = replace(self, implementation=peer)
            if witness.run(text, with_oracle=True).outcome is Outcome.OK:
                return witness
        return None
