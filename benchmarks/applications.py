"""Ordinary applications on four compilers, confirmed by the oracle, beside building and running them."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from . import inputs
from .measuring import Figure, our_command, time_call

VERSIONS = (15, 16, 19, 22)


def measure() -> Iterator[Figure]:
    sources = inputs.applications()
    with tempfile.TemporaryDirectory() as folder:
        by_hand = time_call(lambda: _build_and_run(sources, Path(folder)), rounds=1)
        _corotriage(folder, "toolchains", "list")
        run = ("run", "--json", "--flags=-O2", *(f"--impl=opt-{version}" for version in VERSIONS), *sources)
        printed = []
        ours = time_call(lambda: printed.append(_corotriage(folder, *run)), rounds=1)
    verdicts = [result["oracle"] for case in json.loads(printed[0])["cases"] for result in case["results"].values()]
    note = f"{verdicts.count('same')} of {len(verdicts)} confirmed"
    yield Figure("run", "command", f"{len(sources)} applications", ours, "building and running them", by_hand, note)


def _corotriage(folder: str, *arguments: str | Path) -> bytes:
    environment = {**os.environ, "COROTRIAGE_HOME": f"{folder}/home"}
    command = [our_command("corotriage"), *arguments]
    return subprocess.run(command, env=environment, capture_output=True, check=True).stdout


def _build_and_run(sources: list[Path], folder: Path) -> None:
    def one(job: tuple[Path, int]) -> None:
        source, version = job
        program = folder / f"{source.stem}.{version}"
        command = [f"clang++-{version}", "-std=c++20", "-O2", "-pthread", source, "-o", program]
        if subprocess.run(command, capture_output=True).returncode == 0:
            subprocess.run([program], capture_output=True)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(one, product(sources, VERSIONS)))
