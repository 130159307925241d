"""A short C++ report on every clang: how soon its verdicts are in, beside compiling it with each of them by hand.

It uses the toolchains of COROTRIAGE_HOME. `corotriage toolchains install --clang 17 18 20 21 23` adds to Debian's.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.fixtures.services import Server
from triage.toolchains.implementations import Implementation
from triage.toolchains.registry import Registry, default_folder

from . import inputs
from .measuring import Cost, Figure, time_call
from .server import wait_until_stored

REPORT = inputs.CORPUS / "reports" / "promise-write-in-return-object.cpp"
ROUNDS = 3


def measure() -> Iterator[Figure]:
    toolchains = [each for each in Registry(default_folder()).toolchains() if each.compiler]
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "toolchains").symlink_to(default_folder())
        environment = {**os.environ, "COROTRIAGE_HOME": scratch, "COROTRIAGE_SAMPLES": "0"}
        server = Server(Path(scratch, "server.log"), env=environment).start()
        try:
            for name, head in (("a short report", ""), ("the same with <iostream>", "#include <iostream>\n")):
                yield from _verdicts(server, Path(scratch), toolchains, name, head + REPORT.read_text())
        finally:
            server.stop()


def _verdicts(server: Server, home: Path, toolchains: list[Implementation], name: str, text: str) -> Iterator[Figure]:
    database = next(home.glob("*.sqlite3"))
    first, every, by_hand = [], [], []
    for number in range(ROUNDS):
        by_hand.append(time_call(lambda: _compile_with_each(toolchains, text), rounds=1).seconds)
        start = time.perf_counter()
        case = server.upload("report.cpp", f"{text}\nint copy = {number};\n")
        for times, waited_for in ((first, toolchains[-1:]), (every, toolchains)):
            wait_until_stored(database, case["id"], {each.name for each in waited_for})
            times.append(time.perf_counter() - start)
        server.finished(case)
    yield Figure("verdict of the newest clang", "API", name, Cost(min(first)))
    feature = f"verdicts of all {len(toolchains)} clangs"
    yield Figure(feature, "API", name, Cost(min(every)), "compiling in parallel", Cost(min(by_hand)))


def _compile_with_each(toolchains: list[Implementation], text: str) -> None:
    def compile_with(clang: str) -> None:
        command = [clang, "--driver-mode=g++", "-std=c++20", "-O2", "-w", "-c", "-xc++", "-", "-o", os.devnull]
        subprocess.run(command, input=text, text=True, check=True)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(compile_with, [each.compiler.path for each in toolchains if each.compiler]))
