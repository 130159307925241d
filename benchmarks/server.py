"""A running server: how soon an upload has its verifier verdicts, and what the server costs when idle. Linux only."""

import os
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from tests.fixtures.services import Server

from . import inputs
from .batch import run_by_hand
from .measuring import Cost, Figure, time_call

VERSIONS = range(15, 23)
UPLOADS = 5
IDLE_SECONDS = 30


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        environment = {**os.environ, "COROTRIAGE_HOME": scratch, "COROTRIAGE_SAMPLES": "0"}
        server = Server(Path(scratch, "server.log"), env=environment).start()
        try:
            for size, path in (("60 lines", inputs.small()), ("6,986 lines", inputs.report())):
                yield from _verdicts(server, next(Path(scratch).glob("*.sqlite3")), size, path.read_text())
            yield _idle(server.popen.pid)
        finally:
            server.stop()


def _verdicts(server: Server, database: Path, size: str, text: str) -> Iterator[Figure]:
    """The peer gets the file already in each version's spelling, and skips the versions that cannot express it."""
    spelt = inputs.spelt(text, VERSIONS)
    by_hand = time_call(lambda: run_by_hand(spelt), rounds=UPLOADS)

    first, every = [], []
    for number in range(UPLOADS):
        start = time.perf_counter()
        case = server.upload("upload.ll", f"{text}\n@copy = global i32 {number}\n")
        for times, names in ((first, {"opt-22", "splitter"}), (every, {f"opt-{each}" for each in VERSIONS})):
            wait_until_stored(database, case["id"], names)
            times.append(time.perf_counter() - start)
        server.finished(case)
    yield Figure("verdicts of opt-22 and the splitter", "API", size, Cost(min(first)))
    yield Figure("verdicts of all eight versions", "API", size, Cost(min(every)), "a parallel opt loop", by_hand)


def wait_until_stored(database: Path, case_id: int, names: set[str]) -> None:
    """Asking the API this often would itself take half a core."""
    pending = """SELECT name FROM cases_run JOIN cases_implementation AS row ON row.id = implementation_id
        WHERE case_id = ? AND outcome = 'pending'"""
    with closing(sqlite3.connect(database)) as connection:
        while not names.isdisjoint(name for (name,) in connection.execute(pending, [case_id]).fetchall()):
            time.sleep(0.005)


def _idle(pid: int) -> Figure:
    before, _ = _usage(pid)
    time.sleep(IDLE_SECONDS)
    after, megabytes = _usage(pid)
    note = f"CPU time in {IDLE_SECONDS} s: {(after - before) / IDLE_SECONDS:.2%} of a core"
    return Figure(
        "idle, with its children", "corotriage serve", "after those uploads", Cost(after - before, megabytes), note=note
    )


def _usage(pid: int) -> tuple[float, float]:
    """The CPU seconds and resident megabytes of a process and its children."""
    ticks = pages = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = stat.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if str(pid) in (stat.parent.name, fields[1]):
            ticks += sum(map(int, fields[11:15]))  # with the children that have ended
            pages += int(fields[21])
    return ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE") / 2**20
