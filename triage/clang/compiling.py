"""Runs a clang on a unit, in the sandbox, where the source can read only its own files and the system's headers.

clang runs in the unit's folder, so neither its diagnostics nor its output hold the name of that folder.
"""

import contextlib
import glob
import os
import re
import sysconfig
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from triage.sandbox import processes
from triage.sandbox.limits import Limits
from triage.sandbox.processes import Finished, Grants
from triage.toolchains import launching
from triage.toolchains.implementations import Compiler

from . import emitted
from .flags import NO_PASSES, Flags
from .unit import Unit

#: The module as clang hands it to LLVM's first pass.
FRONT_END_ONLY = ("-S", "-emit-llvm", "-fno-discard-value-names", *NO_PASSES, "-o", "-")

#: Where the machine's libraries have their headers. A clang with a sysroot of its own looks here last.
LIBRARY_HEADERS = ("/usr/local/include", f"/usr/include/{sysconfig.get_config_var('MULTIARCH') or ''}", "/usr/include")
SYSTEM_HEADERS = (*LIBRARY_HEADERS, "/usr/*-linux-*/include", "/usr/lib*/gcc", "/usr/lib/gcc-cross", "/usr/lib*/clang")
TOOLCHAIN_HEADERS = ("include", "*-linux-*")  # the sysroot, in conda's layout

CRASH = re.compile(r"^(?:PLEASE submit a bug report|Stack dump:|(?:fatal )?error: error in backend:|LLVM ERROR:)", re.M)
ERROR = re.compile(r"^(?:(?P<path>[^\n:]+):(?P<line>\d+):(?P<column>\d+): |\S+: )?(?:fatal )?error: (?P<text>.*)", re.M)
PLACE = re.compile(r"^(?:In file included from )?(?P<path>[^\n:]+):(?P<line>\d+):(?:(?P<column>\d+): note: |$)", re.M)
LLVM_OPTION_ERROR = re.compile(r"^clang \(LLVM option parsing\): (.*?)(?:  Try: .*)?$", re.M)
#: Where the system gives huge pages on request, a compiler's heap then costs a third of the page faults.
HUGE_PAGES = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x1000000"
#: glibc asks for them only if it can read these.
ABOUT_HUGE_PAGES = tuple(f"/sys/kernel/mm/transparent_hugepage/{name}" for name in ("enabled", "hpage_pmd_size"))
MOST_READ = 200_000  # characters of diagnostics


@dataclass(frozen=True)
class Workspace:
    """A unit's files on disk, for any number of compilations."""

    unit: Unit
    folder: str

    def run(self, compiler: Compiler, action: Sequence[str], limits: Limits, with_symbols: bool = False) -> Finished:
        """`action` is what to make, such as FRONT_END_ONLY. It must go to standard output: nothing can be written."""
        command = self.command(compiler, action)
        return launching.run(command, compiler.path, b"", self.grants(compiler), limits, with_symbols)

    def emit(self, compiler: Compiler, limits: Limits) -> Finished:
        """The front end's module, as `emitted` describes it. A crash counts only if it comes without our additions."""
        finished = self.run(compiler, (*FRONT_END_ONLY, *emitted.ADDITIONS), limits)
        if finished.succeeded or finished.timed_out or rejection(self.unit, finished):
            return finished
        return self.run(compiler, FRONT_END_ONLY, limits)

    def command(self, compiler: Compiler, action: Sequence[str]) -> list[str]:
        ours = ["-w", "-fno-crash-diagnostics", "-ffile-compilation-dir=."]
        if not self.unit.flags.target and not self.unit.flags.last("-nostd(?:lib)?inc"):
            ours += [f"-idirafter{folder}" for folder in LIBRARY_HEADERS]
        return [*compiler.program, *ours, *arguments(self.unit, action)]

    def grants(self, compiler: Compiler) -> Grants:
        """Whatever clang can read, an #include can: so only headers, and the libraries that it takes to start."""
        prefix = glob.escape(os.path.dirname(os.path.dirname(compiler.path)))
        patterns = (*SYSTEM_HEADERS, *(os.path.join(prefix, pattern) for pattern in TOOLCHAIN_HEADERS))
        headers = [path for pattern in patterns for path in glob.glob(pattern)]
        grants = _grants_to_start(compiler)
        return replace(grants, read=(self.folder, *grants.read, *headers), folder=self.folder)


def _grants_to_start(compiler: Compiler) -> Grants:
    libraries = {os.path.dirname(os.path.realpath(library)) for library in compiler.libraries}
    configuration = glob.glob(os.path.join(glob.escape(os.path.dirname(compiler.path)), "*.cfg"))
    return Grants(
        read=(*processes.program_files(compiler.path, compiler.libraries), *configuration, *ABOUT_HUGE_PAGES),
        environment={"LLVM_DISABLE_SYMBOLIZATION": "1", "SOURCE_DATE_EPOCH": "0", "GLIBC_TUNABLES": HUGE_PAGES},
        system=tuple(libraries),
    )


def run_on_ir(
    flags: Flags,
    compiler: Compiler,
    action: Sequence[str],
    module: str | bytes,
    limits: Limits,
    with_symbols: bool = False,
) -> Finished:
    """Takes up a compilation with these flags where the front end left it."""
    command = [*compiler.program, "-w", "-fno-crash-diagnostics", *flags.words, *action, "-xir", "-"]
    return launching.run(command, compiler.path, module, _grants_to_start(compiler), limits, with_symbols)


@contextlib.contextmanager
def laid_out(unit: Unit) -> Iterator[Workspace]:
    with processes.scratch_folder() as folder:
        for path in unit.folders:
            Path(folder, path).mkdir(parents=True, exist_ok=True)
        for path, text in unit.files.items():
            file = Path(folder, path)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())
        yield Workspace(unit, folder)


def run(unit: Unit, compiler: Compiler, action: Sequence[str], limits: Limits) -> Finished:
    with laid_out(unit) as workspace:
        return workspace.run(compiler, action, limits)


def arguments(unit: Unit, action: Sequence[str] = ("-c",)) -> list[str]:
    """What follows `clang++` when a person repeats the compilation."""
    return [*unit.flags.words, *action, "-x", "c++-cpp-output" if unit.is_preprocessed else "c++", unit.path]


class Rejection(NamedTuple):
    """A compiler's first error. `path` is empty if it has no place, as for an unknown flag."""

    message: str
    path: str = ""
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}: {self.message}" if self.path else self.message


def rejection(unit: Unit, finished: Finished) -> Rejection | None:
    """Why clang does not take the source. None if it does, hits a limit, or crashes, even after an error.

    An error inside a system header is placed on the user's line that led there.
    """
    said = finished.stderr[:MOST_READ]
    if finished.succeeded or finished.timed_out or CRASH.search(finished.stderr):
        return None
    if option := LLVM_OPTION_ERROR.search(said):
        return Rejection(option[1])
    error = ERROR.search(said)
    if error is None:
        return None
    if not error["path"]:
        return Rejection(error["text"])

    following = ERROR.search(said, error.end())
    notes = PLACE.finditer(said, error.end(), following.start() if following else len(said))
    includes = reversed(list(PLACE.finditer(said, 0, error.start())))
    files = unit.files
    place = next((each for each in (error, *notes, *includes) if os.path.normpath(each["path"]) in files), error)
    message = error["text"] if place is error else f"{error['text']} (in {os.path.basename(error['path'])})"
    return Rejection(message, os.path.normpath(place["path"]), int(place["line"]), int(place["column"] or 1))
