"""What can split a case: our splitter, the LLVM inside llvmlite, or a toolchain."""

import functools
import hashlib
import importlib.util
import os
import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from splitter.releases import NEWEST_SPELLING, SPLITTER_SPELLING

LLVMLITE_VERSION = "22.1.0"  # of the LLVM in the llvmlite that pyproject.toml pins; a test holds the two together
_LIBRARY = re.compile(r"libLLVM(?:[-.]\d[^/]*)?\.(?:so|dylib)\b[^/]*")


class Kind(StrEnum):
    SPLITTER = "splitter"
    LLVMLITE = "llvmlite"
    OPT = "opt"  # a toolchain, also one that has only libLLVM


@dataclass(frozen=True)
class Traits:
    """All that follows from the kind of an implementation, apart from how it is run."""

    column: int  # the order in which kinds are shown
    is_ours: bool = False  # so its faults are none of LLVM's
    is_toolchain: bool = False  # it runs any pipeline, and stands for a version of LLVM
    has_assertions: bool = False  # for certain
    fixed_passes: str = ""  # what it runs, whatever the pipeline


_TRAITS = {
    Kind.SPLITTER: Traits(0, is_ours=True),
    Kind.OPT: Traits(1, is_toolchain=True),
    Kind.LLVMLITE: Traits(2, has_assertions=True, fixed_passes="default<O0>"),
}
#: For queries, which cannot ask for a trait.
OUR_KIND, TOOLCHAIN_KIND = Kind.SPLITTER, Kind.OPT


def traits_of(kind: str) -> Traits:
    return _TRAITS[Kind(kind)]


class Origin(StrEnum):
    BUILT_IN = "built in"
    PATH = "on PATH"
    INSTALLED = "installed"
    ADDED = "added"


@dataclass(frozen=True)
class Compiler:
    """A clang."""

    path: str
    version: str
    libraries: tuple[str, ...]
    identity: str

    @property
    def major(self) -> int:
        return major_of(self.version)

    @property
    def program(self) -> list[str]:
        """The start of a command that acts as clang++, whatever the file is called."""
        return [self.path, "--driver-mode=g++"]


@dataclass(frozen=True)
class Implementation:
    name: str  # "splitter", "llvmlite", "opt-22", or what the user called it
    kind: Kind
    origin: Origin
    version: str  # LLVM's, such as "22.1.8"; empty for the splitter
    identity: str  # a hash of its programs and their LLVM libraries: the same on any machine, new after a rebuild
    path: str = ""  # of opt, or of the libLLVM that stands in for it
    libraries: tuple[str, ...] = ()  # the files that opt loads
    compiler: Compiler | None = None  # its own clang
    llc: str = ""  # the path of its own

    @property
    def major(self) -> int:
        """LLVM's major version; 0 for the splitter."""
        return major_of(self.version)

    @property
    def traits(self) -> Traits:
        return traits_of(self.kind)

    @property
    def spelling(self) -> int:
        """The version whose IR it is given. A newer build reads as the newest that we have rules for."""
        return min(self.major or SPLITTER_SPELLING, NEWEST_SPELLING)


def major_of(version: str) -> int:
    return int(version.partition(".")[0] or 0)


def is_library(path: str) -> bool:
    return _LIBRARY.fullmatch(os.path.basename(path)) is not None


def our_splitter() -> Implementation:
    """It has no version and no builds: it is part of the code that judges."""
    return Implementation("splitter", Kind.SPLITTER, Origin.BUILT_IN, "", "")


@functools.cache
def llvmlite() -> Implementation:
    """Known by the file that states its version and revision: loading it would take long."""
    package = importlib.util.find_spec("llvmlite")
    assert package and package.origin, "llvmlite is not installed"
    identity = hashlib.sha256(Path(package.origin).with_name("_version.py").read_bytes()).hexdigest()
    return Implementation("llvmlite", Kind.LLVMLITE, Origin.BUILT_IN, LLVMLITE_VERSION, identity)
