"""What a run is given of a C++ case."""

from dataclasses import dataclass

from triage.clang.unit import Unit


@dataclass(frozen=True)
class CppSource:
    """The unit, and what one clang emitted for it when it came in. That is empty if none got as far."""

    unit: Unit
    emitted: str = ""
    identity: str = ""  # of that clang
    version: str = ""
