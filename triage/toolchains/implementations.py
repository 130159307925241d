"""What can split a case: our splitter, the LLVM inside llvmlite, or an `opt`."""

from dataclasses import dataclass
from enum import StrEnum

OLDEST = 15
NEWEST = 22


class Kind(StrEnum):
    SPLITTER = "splitter"
    LLVMLITE = "llvmlite"
    OPT = "opt"


class Origin(StrEnum):
    BUILT_IN = "built in"
    PATH = "on PATH"
    INSTALLED = "installed"
    ADDED = "added"


@dataclass(frozen=True)
class Implementation:
    name: str  # "splitter", "llvmlite", "opt-22", or what the user called it
    kind: Kind
    origin: Origin
    version: str  # LLVM's, such as "22.1.8"; empty for the splitter
    identity: str  # a hash of the binary and its LLVM libraries: the same on any machine, new after a rebuild
    path: str = ""  # of opt
    libraries: tuple[str, ...] = ()  # the shared libraries that opt loads

    @property
    def major(self) -> int:
        """LLVM's major version; 0 for the splitter."""
        return int(self.version.partition(".")[0] or 0)

    @property
    def dialect(self) -> int:
        """The version whose IR it is given. A newer build reads as the newest that we have rules for."""
        return min(self.major or NEWEST, NEWEST)
