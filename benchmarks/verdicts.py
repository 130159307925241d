"""What a verdict costs beside running opt by hand, and what taking a file in costs."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks import inputs
from benchmarks.measuring import PASSES, Figure, time_call, time_command
from triage import intake
from triage.intake import syntax
from triage.running import runner
from triage.running.pipelines import STANDARD_PIPELINE
from triage.toolchains.implementations import Implementation
from triage.toolchains.launching import program
from triage.toolchains.registry import Registry


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        registry = Registry(Path(folder))
        yield Figure("find toolchains", "Python", "first time", time_call(registry.implementations, rounds=1))
        again = time_call(lambda: Registry(Path(folder)).implementations())
        yield Figure("find toolchains", "Python", "again", again)

        for name, path in inputs.standard().items():
            yield from _one_input(name, path, registry)
        cases = sorted((inputs.CORPUS / "cases").glob("*.ll"))
        yield _all_versions("6,986 lines", [inputs.report()], registry)
        yield _all_versions(f"{len(cases)} small cases", cases, registry)


def _one_input(name: str, path: Path, registry: Registry) -> Iterator[Figure]:
    data = path.read_bytes()
    rounds = 1 if len(data) > 1 << 20 else 5
    opt = registry.get("opt-22")
    parse = time_command(opt.path, "-disable-output", path, rounds=rounds)
    text = intake.read(data, path.name, registry=registry).text

    def take_in() -> None:
        syntax.check(intake.read(data, path.name, registry=registry).text, registry)

    yield Figure("intake, with the syntax check", "Python", name, time_call(take_in, rounds), "opt-22 parses", parse)
    by_hand = time_call(partial(_by_hand, opt, path), rounds)
    for implementation in (opt, registry.get("splitter"), registry.get("llvmlite")):
        ours = time_call(partial(_whole_run, text, implementation), rounds)
        yield Figure(f"verdict of {implementation.name}", "Python", name, ours, "opt-22", by_hand)


def _all_versions(name: str, paths: Sequence[Path], registry: Registry) -> Figure:
    """The peer gets each file already in its version's spelling: translating is part of our time alone."""
    ours: list[Callable[[], object]] = []
    theirs: list[Callable[[], object]] = []
    for path in paths:
        text = path.read_text()
        for opt in registry.toolchains():
            ours.append(partial(_whole_run, text, opt))
            theirs += [partial(_by_hand, opt, spelt) for _, spelt in inputs.spelt(text, [opt.major])]
    costs = [time_call(partial(_in_parallel, jobs)) for jobs in (ours, theirs)]
    return Figure("verdicts of every version", "Python", name, costs[0], "a bare parallel opt loop", costs[1])


def _whole_run(text: str, implementation: Implementation) -> None:
    job = runner.Job(text, STANDARD_PIPELINE, implementation)
    runner.diagnose(job, runner.run(job))


def _by_hand(opt: Implementation, path: Path) -> None:
    subprocess.run([*program(opt.path), "-S", PASSES, path], capture_output=True, check=False)


def _in_parallel(jobs: list[Callable[[], object]]) -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda job: job(), jobs))
