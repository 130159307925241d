"""Input at and past the limits, through a running server; then that store, exported and imported. Linux only."""

import os
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx

from tests.fixtures.services import Machine, Server, wait_for

from . import inputs
from .measuring import PASSES, Cost, Figure, our_command, time_call, time_command


def measure() -> Iterator[Figure]:
    for size, path in (("9.5 MB", inputs.asio()), ("95 MB", inputs.huge())):
        with tempfile.TemporaryDirectory() as scratch:
            machine = Machine(Path(scratch), [], [22], {"COROTRIAGE_SAMPLES": "0"})
            server = machine.serve()
            try:
                with httpx.Client(base_url=server.url, trust_env=False, timeout=600) as client:
                    yield from _accepted(server, client, size, path)
                    yield from _refused(client, size, path.read_bytes())
            finally:
                server.stop()
            yield from _moved(machine.home, size)


def _accepted(server: Server, client: httpx.Client, size: str, path: Path) -> Iterator[Figure]:
    """Memory is the server's own peak so far; its children have their limit."""

    def cost_since(start: float) -> Cost:
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.popen.pid}/status").read_text())[0]
        return Cost(time.perf_counter() - start, int(peak) / 1024)

    by_hand = time_command("opt-22", "-S", PASSES, path, "-o", os.devnull, rounds=1)
    start = time.perf_counter()
    case = client.post("/api/cases", files={"file": (path.name, path.read_bytes())}).raise_for_status().json()
    yield Figure("upload, until accepted", "API", size, cost_since(start), "opt-22", by_hand)

    wait_for(lambda: time.sleep(0.3) or client.get(f"/api/cases/{case['id']}").json()["done"], seconds=1800)
    outcomes = ", ".join(f"{name} {result['outcome']}" for name, result in server.finished(case)["results"].items())
    yield Figure("upload, until done", "API", size, cost_since(start), "opt-22", by_hand, outcomes)

    for page in ("", "input/", "input/?download", "frames/"):
        start = time.perf_counter()
        client.get(case["url"] + page).raise_for_status()
        yield Figure(f"first visit to {case['url']}{page}", "page", size, cost_since(start))


def _refused(client: httpx.Client, size: str, module: bytes) -> Iterator[Figure]:
    nested = b"@deep = global " + b"[1 x " * 300 + b"i8" + b"]" * 300 + b" zeroinitializer\n"
    bad = {
        "over the size limit": (module + bytes(130 << 20), 413),
        "nested too deep on its last line": (module + nested, 422),
        "a syntax error on its last line": (module + b"define void @broken( {\n", 422),
        "one line that is no IR": (b"x" * len(module), 422),
    }
    for fault, (data, status) in bad.items():

        def send(data: bytes = data, status: int = status) -> None:
            answer = client.post("/api/cases", files={"file": ("bad.ll", data)})
            if answer.status_code != status:
                raise RuntimeError(f"{answer.status_code}: {answer.text[:500]}")

        yield Figure(f"refusal: {fault}", "API", size, time_call(send, rounds=1))


def _moved(home: Path, size: str) -> Iterator[Figure]:
    archive = home.with_name("archive.jsonl.gz")
    for verb, store in (("export", home), ("import", home.with_name("new-home"))):
        cost = time_command(our_command("corotriage"), verb, archive, rounds=1, COROTRIAGE_HOME=str(store))
        yield Figure(verb, "command", f"that case of {size}", cost, note=f"{archive.stat().st_size / 1e6:.0f} MB")
