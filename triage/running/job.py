"""What a run is asked to do."""

from dataclasses import dataclass

from triage.sandbox.limits import DEFAULT_LIMITS, Limits
from triage.toolchains.implementations import Implementation

from . import pipelines
from .implementations import Driver, driver_of
from .implementations.clang import Clang
from .source import CppSource


@dataclass(frozen=True)
class Job:
    """One case on one implementation. `reference` is the opt that runs what comes before coro-split, if one must."""

    text: str
    passes: str
    implementation: Implementation
    limits: Limits = DEFAULT_LIMITS
    reference: Implementation | None = None
    source: CppSource | None = None  # `text` is then the IR for an implementation without a clang
    generates_code: bool = False
    wants_costs: bool = False

    @property
    def measures_costs(self) -> bool:
        return self.wants_costs and self.source is not None and self.implementation.traits.is_toolchain

    @property
    def driver(self) -> Driver:
        if self.source and self.implementation.compiler:
            return Clang(self.implementation, self.limits, unit=self.source.unit)
        return driver_of(self.implementation, self.limits)


def needs_reference(implementation: Implementation, passes: str) -> bool:
    """The splitter and llvmlite only split. What a pipeline does before that, a toolchain does for them."""
    return not implementation.traits.is_toolchain and pipelines.optimises_first(passes)
