"""1,000 uploads from 16 clients through each set-up. Any error, and any case that is lost or unfinished, stops it.

Every server is one that this starts, on loopback. `python -m benchmarks.load 100` tries it with fewer uploads.
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from tests.fixtures.services import Machine, PostgreSQL, Redis, Server, wait_for

from . import inputs
from .measuring import Cost, Figure

UPLOADS = 1000
CLIENTS = 16
PAGE = 200


def measure(uploads: int = UPLOADS) -> Iterator[Figure]:
    """Each case runs on opt-22, the splitter and llvmlite, and goes to the oracle and the rules."""
    size = f"{uploads:,} uploads, {CLIENTS} clients"
    with _alone() as server:
        cost, note = _push(server, uploads)
    yield Figure("load: SQLite, worker in the server", "API", size, cost, note=note)

    # A worker stands for a machine, and here they share one: so each gets half of its cores.
    jobs = max(1, (os.cpu_count() or 1) // 2)
    with _team(workers=1, jobs=jobs) as server:
        one, note = _push(server, uploads)
    yield Figure(f"load: PostgreSQL, Redis, one worker of {jobs} jobs", "API", size, one, note=note)
    with _team(workers=2, jobs=jobs) as server:
        two, note = _push(server, uploads)
    note += f"; {one.seconds / two.seconds:.2f} times the throughput of one"
    yield Figure(f"load: PostgreSQL, Redis, two workers of {jobs} jobs", "API", size, two, "one worker", one, note)


@contextmanager
def _alone() -> Iterator[Server]:
    with ExitStack() as stack:
        yield _machine(stack, DATABASE_URL="", CELERY_BROKER_URL="").serve()


@contextmanager
def _team(workers: int, jobs: int) -> Iterator[Server]:
    with ExitStack() as stack:
        postgresql = PostgreSQL(_folder(stack), durable=True).start()
        stack.callback(postgresql.stop)
        redis = Redis(_folder(stack)).start()
        stack.callback(redis.stop)
        shared = {"DATABASE_URL": postgresql.new_database(), "CELERY_BROKER_URL": redis.url}
        for _ in range(workers):
            _machine(stack, COROTRIAGE_JOBS=str(jobs), **shared).worker()
        yield _machine(stack, **shared).serve()


def _folder(stack: ExitStack) -> Path:
    return Path(stack.enter_context(tempfile.TemporaryDirectory()))


def _machine(stack: ExitStack, **environment: str) -> Machine:
    processes: list[Any] = []

    def stop() -> None:
        for process in processes:
            process.stop()
            if "WARNING" in process.output or "ERROR" in process.output:
                raise RuntimeError(f"something failed under load:\n{process.output[-3000:]}")

    folder = _folder(stack)
    stack.callback(stop)
    return Machine(folder, processes, [22], {"COROTRIAGE_SAMPLES": "0", **environment})


def _push(server: Server, uploads: int) -> tuple[Cost, str]:
    """The time from the first upload to the last verdict."""
    text = inputs.small().read_text()

    def upload(number: int) -> tuple[int, float]:
        sent = time.perf_counter()
        case = server.upload(f"{number}.ll", f"{text}\n@number = global i32 {number}\n")
        return case["id"], time.perf_counter() - sent

    def is_idle() -> bool:
        time.sleep(0.2)
        return not any(row["waiting"] or row["running"] for row in server.get("/api/status")["queue"])

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        accepted = dict(clients.map(upload, range(uploads)))
    wait_for(is_idle, "the queue to empty", seconds=60 + 2 * uploads)
    seconds = time.perf_counter() - start

    pages = range(1, uploads // PAGE + 2)
    cases = [case for page in pages for case in server.get(f"/api/cases?page_size={PAGE}&page={page}")["items"]]
    sound = [case["id"] for case in map(server.finished, cases) if _is_sound(case)]
    if len(accepted) != uploads or sorted(sound) != sorted(accepted):
        raise RuntimeError(f"of {uploads} uploads, {len(accepted)} became cases and {len(sound)} came out right")
    slowest = max(accepted.values())
    return Cost(seconds), f"{uploads / seconds:.1f} cases a second, none lost; the slowest upload took {slowest:.1f} s"


def _is_sound(case: dict[str, Any]) -> bool:
    verdicts = {name: (result["outcome"], result["oracle"]) for name, result in case["results"].items()}
    return verdicts == dict.fromkeys(["splitter", "opt-22", "llvmlite"], ("ok", "same"))


if __name__ == "__main__":
    from .__main__ import row

    for figure in measure(int(sys.argv[1]) if len(sys.argv) > 1 else UPLOADS):
        print(row(figure), flush=True)
