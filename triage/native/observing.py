"""Runs a program a few times, and notes each different thing that it does."""

import os
import re
import signal
import time
from dataclasses import dataclass, replace

from triage.oracle.interpreter.halts import ABORTS, FAILED_ASSERTION, exits_with
from triage.sandbox import processes, programs
from triage.sandbox.limits import Limits

from . import symbols
from .values import NativeProgram, Sample, kept

RUNS = 3
MORE_RUNS = 12  # before a difference is believed
SECONDS_FOR_MORE = 5
MOST_ERRORS = 8000  # characters

# Finding leaks needs a tracer, and naming functions a process.
_SANITIZING = "detect_leaks=0:symbolize=0"
ENVIRONMENT = {f"{name}SAN_OPTIONS": _SANITIZING for name in ("A", "L", "HWA")}
ENVIRONMENT |= {f"{name}SAN_OPTIONS": "symbolize=0" for name in ("T", "M", "UB")}
SANITIZER = re.compile(r"^SUMMARY: (\w+Sanitizer): (data race|[\w-]+)|^\S+ runtime error: ", re.MULTILINE)
DID_NOT_START = re.compile(
    r"^program: error while loading shared libraries: .*|^program: .*: version `.*' not found.*"
    r"|^(?:==\d+==)?(?:FATAL: \w+Sanitizer|\w+Sanitizer: CHECK failed|ERROR: \w+Sanitizer \S*.?failed"
    r"|Shadow memory range interleaves).*",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Executable:
    path: str
    prefix: str  # of the toolchain that linked it


def libraries_in(prefix: str) -> list[str]:
    return [folder for name in ("lib", "lib64") if os.path.isdir(folder := os.path.join(prefix, name))]


def observe(executable: Executable, limits: Limits, so_far: NativeProgram | None = None) -> NativeProgram:
    """With `so_far`, runs it more often: at least once, and for as long as that is cheap."""
    samples = {(each.output, each.ending): each for each in so_far.samples} if so_far else {}
    runs, longest = (so_far.runs, so_far.seconds) if so_far else (0, 0.0)
    deadline = time.monotonic() + SECONDS_FOR_MORE
    for _ in range(MORE_RUNS if so_far else RUNS):
        started = time.monotonic()
        ended = programs.run(executable.path, libraries_in(executable.prefix), ENVIRONMENT, limits)
        if ended.status and (complaint := DID_NOT_START.search(ended.stderr[:MOST_ERRORS])):
            return NativeProgram(obstacle=f"it does not start: {complaint[0][:200]}", log=ended.stderr[:MOST_ERRORS])
        sample = _sample_of(ended)
        if sample.kind == "sanitizer" and (sample.output, sample.ending) not in samples:
            report = symbols.named(sample.errors, executable.path, executable.prefix, limits)
            sample = replace(sample, errors=report[: 2 * MOST_ERRORS])
        samples.setdefault((sample.output, sample.ending), sample)
        runs, longest = runs + 1, max(longest, time.monotonic() - started)
        if sample.kind in ("limit", "refused") or (so_far and time.monotonic() > deadline):
            break
    return NativeProgram(tuple(samples.values()), runs, longest)


def _sample_of(ended: programs.Ended) -> Sample:
    output, errors = kept(ended.stdout), ended.stderr[:MOST_ERRORS]
    if ended.stopped:
        return Sample(output, ended.stopped, "limit", errors)
    if ended.was_refused:
        return Sample(output, "tries to start a process, to open a socket or to trace, and is ended", "refused", errors)
    if report := SANITIZER.search(ended.stderr):
        finding = f"{report[1]}: {report[2]}" if report[1] else "UndefinedBehaviorSanitizer"
        return Sample(output, f"draws a report from {finding}", "sanitizer", errors)
    if ended.status >= 0:
        return Sample(output, exits_with(ended.status), "exit", errors)
    if ended.status != -signal.SIGABRT:
        return Sample(output, f"is ended by {processes.describe_status(ended.status)}", "signal", errors)
    has_asserted = re.search(r": Assertion .* failed", ended.stderr[-MOST_ERRORS:])
    return Sample(output, FAILED_ASSERTION if has_asserted else ABORTS, "signal", errors)
