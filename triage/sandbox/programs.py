"""Runs a program that was built from users' code. It gets less than any other child: see `lockdown`.

A limit on its address space would stop a sanitizer, or a few dozen threads, so we watch what it really uses.
"""

import contextlib
import os
import re
import signal
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from . import children, clock, processes
from .errors import InfrastructureError
from .limits import MEGABYTE, NO_LIMIT, Limits, in_megabytes

LIBRARIES = tuple(path for path in processes.SYSTEM_PATHS if "lib" in path)
ALSO_READ = ("/etc/ld.so.cache", "/dev/urandom", "/dev/random", "/sys/devices/system/cpu")
MOST_OUTPUT = 16 * MEGABYTE  # of each stream, and of all its files
MOST_THREADS = 1000
MOST_FILES = 1000
WATCH_SECONDS = 0.02

REFUSAL = "programs are run only under Landlock and seccomp, and this system lacks one of them"


@dataclass(frozen=True)
class Ended:
    """`stopped` says why we ended it, if we did, and goes on from "it"."""

    status: int
    stdout: str
    stderr: str
    stopped: str = ""

    @property
    def was_refused(self) -> bool:
        """Whether it tried to start a process, open a socket or trace."""
        return self.status == -signal.SIGSYS


def run(program: str, libraries: Sequence[str], environment: Mapping[str, str], limits: Limits) -> Ended:
    """In an empty folder of its own, with nothing on standard input. Raises InfrastructureError if it cannot be."""
    if not processes.is_confining():
        raise InfrastructureError(REFUSAL)
    limits = replace(limits, output=min(limits.output, MOST_OUTPUT))
    readable = (program, *libraries, *LIBRARIES, *ALSO_READ)
    command = children.python_command("triage.sandbox.lockdown", *readable)
    with (
        processes.scratch_folder() as folder,
        processes.scratch_file() as stdout,
        processes.scratch_file() as stderr,
        processes.scratch_file() as started,
    ):
        read = (*children.python_files(), *readable, "/proc")
        grants = processes.Grants(read, (folder,), {**environment, "TMPDIR": folder}, folder=folder)
        stdio = (started.fileno(), stdout.fileno(), stderr.fileno())
        child = processes.Child(command, stdio, grants, replace(limits, memory=NO_LIMIT))
        try:
            stopped = _watch(child, folder, limits)
        finally:
            child.kill()
        ended = Ended(child.returncode, processes.contents(stdout), processes.contents(stderr), stopped)
        if not processes.contents(started):
            raise InfrastructureError(f"a program could not be started in the sandbox: {ended.stderr.strip()[-300:]}")
    if ended.status == -signal.SIGXFSZ:
        return replace(ended, stopped=f"writes more than {in_megabytes(limits.output)}")
    return ended


def _watch(child: processes.Child, folder: str, limits: Limits) -> str:
    excess = ""

    def wait(seconds: float) -> bool:
        nonlocal excess
        deadline = time.monotonic() + seconds
        while not child.wait(WATCH_SECONDS) and not (excess := _excess(child.pid, folder, limits)):
            if time.monotonic() >= deadline:
                return False
        return True

    is_in_time = clock.wait_within(limits.seconds, child.pid, wait)
    return excess if is_in_time else f"is {limits.time_message}"


def _excess(pid: int, folder: str, limits: Limits) -> str:
    with contextlib.suppress(OSError):  # it has just ended, or removed a file
        # Any thread will do but a first one that has ended, which shows no memory.
        threads = os.listdir(f"/proc/{pid}/task")
        if len(threads) > MOST_THREADS:
            return f"starts more than {MOST_THREADS:,} threads"
        status = "".join(Path(f"/proc/{pid}/task/{thread}/status").read_text("latin-1") for thread in threads[:2])
        sizes = dict(re.findall(r"^Vm(RSS|PTE|Swap):\s*(\d+)", status, re.MULTILINE))
        if 1024 * sum(map(int, sizes.values())) > limits.memory:
            return limits.memory_message
        files = list(os.scandir(folder))
        if len(files) > MOST_FILES or sum(file.stat().st_size for file in files) > limits.output:
            return f"writes more than {in_megabytes(limits.output)}, or {MOST_FILES:,} files"
    return ""
