"""The interface behind which each kind of implementation stands."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from triage.running import inspection
from triage.running.results import Outcome, Result
from triage.sandbox.limits import DEFAULT_LIMITS, Limits
from triage.toolchains.implementations import Implementation


@dataclass(frozen=True)
class Driver(ABC):
    implementation: Implementation
    limits: Limits = DEFAULT_LIMITS
    is_watched: bool = False  # a valid output comes with the log that costs are read from, where there can be one

    @abstractmethod
    def prepare(self, text: str, passes: str) -> Result:
        """The `input` and `passes` to run, with `rewrites` and `command`, or a refusal. Raises IRError, ChildError."""

    @abstractmethod
    def run(self, text: str, passes: str) -> Result:
        """Runs what `prepare` gave. The outcome, its message and its signatures are final."""

    @abstractmethod
    def diagnose(self, failure: Result) -> Result:
        """Adds the evidence: the broken output, each complaint's place in it, the failing pass, a fuller stack."""

    def declining(self, reason: str) -> Result:
        """For a pipeline that this implementation has no use for."""
        return Result(Outcome.UNREADABLE, reason)

    def _prepared(self, text: str, passes: str, command: str, *notes: str, exact: bool = True) -> Result:
        version = self.implementation.major or self.implementation.spelling
        spelt, rewrites = inspection.respelt(text, version, self.limits, exact=exact)
        return Result(Outcome.OK, input=spelt, passes=passes, command=command, rewrites=(*rewrites, *notes))
