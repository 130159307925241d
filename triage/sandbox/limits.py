"""What one input and one child process may cost."""

import os
import re
import sys
from dataclasses import dataclass, replace

from splitter.size_limit import DEFAULT_FILE_SIZE, file_size_limit
from splitter.size_limit import MEGABYTE as MEGABYTE
from splitter.size_limit import in_megabytes as in_megabytes

NO_LIMIT = -1
#: Those that this process may run on.
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

ALLOCATION_FAILURE = re.compile(
    r"^(?:LLVM ERROR: out of memory|MemoryError\b|terminate called after .*bad_alloc)"
    r"|(?:memory exhausted|[Cc]annot allocate memory|out of memory)$",
    re.MULTILINE,
)

STEPS_PER_SECOND = 200_000
#: Before it believes a difference, the oracle repeats the run under other conditions, which takes so many times longer.
RERUNS = 4


@dataclass(frozen=True)
class Limits:
    """Sizes are in bytes. `seconds`, `memory` and `output` hold for each child process."""

    seconds: float = 60
    memory: int = 4096 * MEGABYTE
    output: int = 512 * MEGABYTE
    file_size: int = DEFAULT_FILE_SIZE
    nesting: int = 200
    oracle_steps: int = 12_000_000

    @property
    def steps_for_main(self) -> int:
        """No more than the oracle can make on both modules within the time limit."""
        return min(self.oracle_steps, int(self.seconds * STEPS_PER_SECOND))

    @property
    def with_time_for_reruns(self) -> "Limits":
        return replace(self, seconds=self.seconds + RERUNS * self.steps_for_main / STEPS_PER_SECOND)

    @property
    def time_message(self) -> str:
        return f"not finished after {self.seconds:g} s"

    @property
    def memory_message(self) -> str:
        return f"needs more than {in_megabytes(self.memory)} of memory" if can_limit_memory() else "ran out of memory"

    @property
    def output_message(self) -> str:
        return f"printed more than {in_megabytes(self.output)}"


DEFAULT_LIMITS = Limits()


def can_limit_memory() -> bool:
    """macOS refuses to limit a process's address space."""
    return sys.platform != "darwin"


def in_words() -> str:
    """The limits that hold on this system."""
    return "in time and memory" if can_limit_memory() else "in time, not in memory"


def from_environment() -> Limits:
    """The limits as the settings give them, also for commands that never load Django."""

    def size(variable: str, default: int) -> int:
        return int(float(os.environ.get(variable) or default / MEGABYTE) * MEGABYTE)

    return Limits(
        seconds=float(os.environ.get("COROTRIAGE_RUN_SECONDS") or DEFAULT_LIMITS.seconds),
        memory=size("COROTRIAGE_RUN_MEMORY_MB", DEFAULT_LIMITS.memory),
        output=size("COROTRIAGE_RUN_OUTPUT_MB", DEFAULT_LIMITS.output),
        file_size=file_size_limit(),
        nesting=int(os.environ.get("COROTRIAGE_NESTING") or DEFAULT_LIMITS.nesting),
        oracle_steps=int(os.environ.get("COROTRIAGE_ORACLE_STEPS") or DEFAULT_LIMITS.oracle_steps),
    )


def ran_out_of_memory(stderr: str) -> bool:
    """Whether a program that failed says that it could not allocate. LLVM's stack dump may follow its words."""
    last_words = stderr.partition("\nStack dump")[0][-2000:]
    return ALLOCATION_FAILURE.search(last_words) is not None
