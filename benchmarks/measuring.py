"""What every benchmark reports, and the clocks that they share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PASSES = "-passes=coro-early,cgscc(coro-split),coro-cleanup"


@dataclass(frozen=True)
class Cost:
    seconds: float
    #: Peak resident memory in MB; 0 where it was not measured.
    megabytes: float = 0


@dataclass(frozen=True)
class Figure:
    """One feature, through one interface, on one input. `peer` names what it is set beside."""

    feature: str
    interface: str
    input: str
    ours: Cost
    peer: str = ""
    theirs: Cost | None = None
    note: str = ""


def our_command(name: str) -> Path:
    """`corosplit` or `corotriage`, from the environment that runs the benchmarks."""
    return Path(sys.executable).with_name(name)


def time_call(job: Callable[[], object], rounds: int = 3) -> Cost:
    """The best of several rounds."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return Cost(min(times))


def time_command(*command: object, rounds: int = 3, exits: tuple[int, ...] = (0,), **environment: str) -> Cost:
    """The best of several rounds. A command that ends with a status outside `exits` stops the benchmark."""
    # A child's peak memory starts at its parent's, so a small process stands between this one and the command.
    stopwatch = [sys.executable, "-IS", Path(__file__).with_name("_stopwatch.py"), *map(str, command)]
    costs = []
    for _ in range(rounds):
        done = subprocess.run(stopwatch, capture_output=True, text=True, env={**os.environ, **environment}, check=True)
        status, seconds, kilobytes = done.stdout.split()
        if int(status) not in exits:
            raise RuntimeError(f"{' '.join(map(str, command))} ended with {status}: {done.stderr[-500:]}")
        costs.append(Cost(float(seconds), int(kilobytes) / 1024))
    return min(costs, key=lambda cost: cost.seconds)
