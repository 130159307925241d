"""Makes a program for this machine from a source or a module. Compilers and linkers run in the sandbox, as ever."""

import contextlib
import glob
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from triage.clang import compiling
from triage.clang.flags import LEVEL, LTO, NO_PASSES, SEARCH, Flags
from triage.clang.unit import Unit
from triage.sandbox import processes
from triage.sandbox.limits import Limits
from triage.sandbox.processes import Grants
from triage.toolchains.implementations import Compiler, Implementation

from .observing import Executable, libraries_in

#: Below a toolchain's prefix: its linker, its runtimes, and in conda's layout its sysroot.
TOOLCHAIN_PARTS = ("bin", "lib", "lib64", "libexec/gcc", "*-linux-*")
SEARCHED = "/usr/local/bin:/usr/bin:/bin"
#: The flags that mean the same to GCC. It is given no others.
FOR_GCC = re.compile(
    rf"{LEVEL.pattern}|{SEARCH.pattern}|-[DU].*|-std=.*|-pthread|-fsanitize=(?:address|undefined|thread|,)+"
    r"|-f(?:no-)?(?:exceptions|rtti|strict-aliasing|wrapv|fast-math|(?:un)?signed-char|sized-deallocation)"
)
COMPLAINT = re.compile(r"undefined (?:reference to|symbol).*|cannot (?:find|open) .*|(?<=error: ).*")
MOST_LOG = 4000  # characters


class NotBuilt(Exception):
    def __init__(self, reason: str, log: str = "") -> None:
        super().__init__(reason)
        self.log = log


def gcc() -> str:
    """Its real path; empty if there is none."""
    found = shutil.which("g++") or shutil.which("g++", path=SEARCHED)
    return os.path.realpath(found) if found and "clang" not in os.path.realpath(found) else ""


@dataclass(frozen=True)
class ProgramBuilder:
    """Each program lasts as long as the block of `building`."""

    folder: str
    flags: Flags
    linker: Compiler | None  # or else GCC
    limits: Limits

    def from_source(self, unit: Unit, compiler: Compiler) -> Executable:
        """As the user's own command would."""
        folder = tempfile.mkdtemp(dir=self.folder)
        with compiling.laid_out(unit) as workspace:
            command = workspace.command(compiler, ("-c", "-o", f"{folder}/program.o"))
            self._run("compile", command, "", workspace.grants(compiler), folder)
            return self._linked(folder)

    def from_module(self, text: str, toolchain: Implementation, level: str, *, instrument: bool = False) -> Executable:
        """With the toolchain's back end. No pass runs, unless it is to `instrument` the module, as the flags ask."""
        folder = tempfile.mkdtemp(dir=self.folder)
        target = ("-o", f"{folder}/program.o")
        if compiler := toolchain.compiler:
            passes = () if instrument else NO_PASSES
            flags = self.flags.without(LTO).words or ("-fPIC",)
            command = [*compiler.program, "-w", "-fno-crash-diagnostics", *flags, f"-O{level}"]
            command += [*passes, "-c", *target, "-xir", "-"]
            files = processes.program_files(compiler.path, compiler.libraries)
        elif toolchain.llc:
            command = [toolchain.llc, f"-O{level}", "-filetype=obj", "-relocation-model=pic", *target]
            files = processes.program_files(toolchain.llc, toolchain.libraries)
        else:
            raise NotBuilt("the toolchain has no clang and no llc")
        self._run("compile", command, text, Grants((*files, *_parts_of(command[0]))), folder)
        return self._linked(folder)

    def with_gcc(self, unit: Unit) -> Executable:
        flags = Flags(tuple(flag[0] for flag in unit.flags.each if FOR_GCC.fullmatch(flag[0])))
        folder = tempfile.mkdtemp(dir=self.folder)
        with compiling.laid_out(unit) as workspace:
            action = ("-fcoroutines", "-w", "-pipe", "-c", "-o", f"{folder}/program.o")
            command = [gcc(), *compiling.arguments(Unit(unit.path, "", flags), action)]
            own_headers = os.path.join(_prefix_of(gcc()), "include")
            read = (workspace.folder, *compiling.LIBRARY_HEADERS, own_headers, *_parts_of(gcc()))
            self._run("compile", command, "", Grants(read, folder=workspace.folder), folder)
            return replace(self, flags=flags, linker=None)._linked(folder)

    def _linked(self, folder: str) -> Executable:
        if self.linker:
            files = processes.program_files(self.linker.path, self.linker.libraries)
            command = [*self.linker.program, "-w", *self.flags.without(LTO).words]
        elif gcc():
            files, command = (), [gcc(), *filter(None, [self.flags.last("-fsanitize=.*")])]
        else:
            raise NotBuilt("there is no clang and no GCC to link with")
        prefix = _prefix_of(command[0])
        command += ["-no-pie"] * bool(self.flags.last("-fno-(?:pic|PIC|pie|PIE)"))
        command += [f"-Wl,-rpath,{path}" for path in libraries_in(prefix) if prefix != "/usr" and "," not in path]
        command += ["-pthread", "program.o", "-lm", "-o", "program"]
        self._run("link", command, "", Grants((*files, *_parts_of(command[0])), folder=folder), folder)
        os.chmod(f"{folder}/program", 0o500)  # no child may
        return Executable(f"{folder}/program", prefix)

    def _run(self, verb: str, command: Sequence[str], stdin: str, grants: Grants, folder: str) -> None:
        path = f"{os.path.dirname(command[0])}:{SEARCHED}"
        environment = {**grants.environment, "PATH": path, "TMPDIR": folder, "LLVM_DISABLE_SYMBOLIZATION": "1"}
        grants = replace(grants, write=(folder,), environment=environment)
        finished = processes.run(command, stdin.encode(), grants, self.limits)
        if not finished.succeeded:
            log = finished.stderr[:MOST_LOG].replace(f"{folder}/", "")
            complaint = COMPLAINT.search(log)
            ending = self.limits.time_message if finished.timed_out else processes.describe_status(finished.status)
            raise NotBuilt(f"it does not {verb}: {complaint[0][:200] if complaint else ending}", log)


@contextlib.contextmanager
def building(flags: Flags, linker: Compiler | None, limits: Limits) -> Iterator[ProgramBuilder]:
    with processes.scratch_folder() as folder:
        yield ProgramBuilder(folder, flags, linker, limits)


def _prefix_of(program: str) -> str:
    return os.path.dirname(os.path.dirname(program))


def _parts_of(program: str) -> list[str]:
    prefix = glob.escape(_prefix_of(program))
    return [path for part in TOOLCHAIN_PARTS for path in glob.glob(os.path.join(prefix, part))]
