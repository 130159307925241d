"""Starts a toolchain's opt in the sandbox: the program itself, or `libopt` over its libLLVM."""

import os
import shutil
import signal
import sys
import sysconfig
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from splitter.pipeline import STANDARD_PIPELINE
from triage.sandbox import child, children, processes
from triage.sandbox.errors import ChildCrash, ChildOutOfMemory, ChildTimeout, InfrastructureError, ToolchainError
from triage.sandbox.limits import DEFAULT_LIMITS, Limits
from triage.sandbox.processes import Finished, Grants

from . import libopt
from .implementations import Implementation, is_library

LIBOPT = os.path.realpath(libopt.__file__)


def program(path: str) -> list[str]:
    """What takes opt's arguments."""
    return [os.path.realpath(sys.executable), "-I", "-S", "-B", LIBOPT, path] if is_library(path) else [path]


def program_by_hand(path: str) -> list[str]:
    """The same for a command that is stored, and so must outlast the place of our files."""
    return [sys.executable, "-m", "triage.repeat", path] if is_library(path) else [path]


def our_program(name: str) -> str:
    """`corotriage` or `corosplit`, so that a shell finds it. A virtual environment need not be on PATH."""
    beside = Path(sysconfig.get_path("scripts"), name)
    return str(beside) if beside.exists() and not shutil.which(name) else name


def invoke(toolchain: Implementation, stdin: str | bytes, arguments: Sequence[str], limits: Limits) -> Finished:
    """A crash prints the exported names of its stack, since the sandbox has no symbolizer."""
    if not is_library(toolchain.path):
        return processes.run([toolchain.path, *arguments], stdin, _grants(toolchain), limits)

    # Loading libLLVM takes longer than most runs, so each is made in a copy of a child that has it loaded.
    stdin = stdin.encode() if isinstance(stdin, str) else stdin
    library = children.Library(toolchain.path, toolchain.identity, _grants(toolchain))
    started = time.perf_counter()
    try:
        finished = children.call(_run_library, toolchain.path, list(arguments), stdin, limits=limits, native=library)
    except ChildTimeout:
        finished = Finished(-signal.SIGKILL, "", "", timed_out=True)
    except ChildOutOfMemory:
        finished = Finished(-signal.SIGABRT, "", "LLVM ERROR: out of memory")
    except ChildCrash as crash:
        if not crash.status:
            raise InfrastructureError(f"{toolchain.path} could not be called: {crash}") from crash
        finished = Finished(crash.status, "", crash.stderr)
    if max(len(finished.stdout), len(finished.stderr)) >= limits.output:
        finished = Finished(finished.status, "", "", flooded=True)
    return replace(finished, seconds=time.perf_counter() - started)


def _run_library(path: str, arguments: list[str], stdin: bytes) -> Finished:
    status, output = libopt.run(path, arguments, stdin)
    return Finished(status, processes.as_text(output), child.printed_so_far())


def invoke_with_symbols(
    toolchain: Implementation, stdin: str | bytes, arguments: Sequence[str], limits: Limits
) -> Finished | None:
    """Allowed to start the symbolizer, which knows the functions that are not exported. None if there is none."""
    if not _symbolizer(toolchain.path):
        return None
    return run([*program(toolchain.path), *arguments], toolchain.path, stdin, _grants(toolchain), limits, True)


def run(
    command: Sequence[str], path: str, stdin: str | bytes, grants: Grants, limits: Limits, with_symbols: bool
) -> Finished:
    """`with_symbols` lets the program at `path` start the symbolizer beside it, if there is one."""
    symbolizer = _symbolizer(path) if with_symbols else ""
    if not symbolizer:
        return processes.run(command, stdin, grants, limits)
    with processes.scratch_folder() as scratch:
        environment = {"LLVM_SYMBOLIZER_PATH": symbolizer, "TMPDIR": scratch}
        read = (*grants.read, symbolizer, "/usr/lib/debug")
        return processes.run(
            command, stdin, replace(grants, read=read, write=(scratch,), environment=environment), limits
        )


def _symbolizer(path: str) -> str:
    folder = os.path.join(os.path.dirname(path), "../bin" if is_library(path) else "")
    symbolizer = os.path.realpath(os.path.join(folder, "llvm-symbolizer"))
    return symbolizer if os.path.isfile(symbolizer) else ""


def back_end_by_hand(toolchain: Implementation, level: str) -> list[str]:
    """What generates code for the module on its standard input, and keeps none. Empty if the toolchain has nothing."""
    if toolchain.llc:
        return [toolchain.llc, f"-O{level}", "-disable-verify", "-o", os.devnull]  # as clang runs it
    if is_library(toolchain.path):
        return [*program_by_hand(toolchain.path), f"-generate-code={level}"]
    return []


def generate(
    toolchain: Implementation, module: str | bytes, level: str, limits: Limits, with_symbols: bool
) -> Finished | None:
    """Runs that."""
    command = back_end_by_hand(toolchain, level)
    if toolchain.llc:
        grants = _grants(replace(toolchain, path=toolchain.llc))
        return run(command, toolchain.llc, module, grants, limits, with_symbols)
    if not command:
        return None
    return (invoke_with_symbols if with_symbols else invoke)(toolchain, module, command[-1:], limits)


def check_usable(toolchain: Implementation) -> None:
    """Raises ToolchainError unless it takes the standard pipeline, in the sandbox."""
    try:
        finished = invoke(toolchain, b"", ["-S", f"-passes={STANDARD_PIPELINE}"], DEFAULT_LIMITS)
    except InfrastructureError as error:
        raise ToolchainError(f"{toolchain.path} does not run in the sandbox: {error}") from error
    if not finished.succeeded:
        said = finished.stderr.strip().partition("\n")[0][:300] or processes.describe_status(finished.status)
        raise ToolchainError(f"{toolchain.path} does not work as an opt: {said}")


def _grants(toolchain: Implementation) -> Grants:
    files = processes.program_files(toolchain.path, toolchain.libraries)
    python = children.python_files() if is_library(toolchain.path) else ()
    return Grants((*files, *python), environment={"LLVM_DISABLE_SYMBOLIZATION": "1"})
