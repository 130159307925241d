"""Comparing two outputs: in Python, as a command beside diff and llvm-diff, and through the pages."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import msgspec

import splitter
from benchmarks import inputs
from benchmarks.measuring import PASSES, Figure, our_command, time_call, time_command
from splitter.versions import name_values
from triage.compare import compare

FRAGMENT = {"HX-Request": "true"}


def measure() -> Iterator[Figure]:
    for name, path in inputs.standard().items():
        yield from _without_a_server(name, path)
    # In a process of its own, since Django's settings are made once.
    with tempfile.TemporaryDirectory() as home:
        environment = {**os.environ, "COROTRIAGE_HOME": home, "DATABASE_URL": "", "CELERY_BROKER_URL": ""}
        command = [sys.executable, "-m", "benchmarks.comparing"]
        printed = subprocess.run(command, env=environment, cwd=inputs.ROOT, stdout=subprocess.PIPE, check=True).stdout
    yield from msgspec.json.decode(printed, type=list[Figure])


def _without_a_server(name: str, path: Path) -> Iterator[Figure]:
    text = name_values(path.read_text())
    opt = ["opt-22", "-S", "-disable-verify", PASSES]
    theirs = subprocess.run(opt, input=text, capture_output=True, text=True, check=True).stdout
    ours = splitter.split(text)
    files = inputs.saved("compared-opt.ll", theirs), inputs.saved("compared-splitter.ll", ours)
    rounds = 1 if len(text) > 20_000_000 else 3

    # llvm-diff aborts on the report's invalid output.
    peer = None if path == inputs.report() else time_command("llvm-diff-22", *files, rounds=rounds, exits=(0, 1))
    peer_name = "llvm-diff" if peer else ""
    plain = time_command("diff", *files, rounds=rounds, exits=(0, 1))
    command = time_command(our_command("corotriage"), "diff", *files, rounds=rounds, exits=(0, 1))
    yield Figure("compare", "Python", name, time_call(lambda: compare(theirs, ours), rounds), peer_name, peer)
    yield Figure("compare", "command", name, command, peer_name, peer)
    yield Figure("compare", "command", name, command, "diff", plain)


def _pages() -> Iterator[Figure]:
    from triage.site import startup

    startup.start(pages=True)
    from triage.cases import submission
    from triage.cases.history import toolchains
    from triage.cases.work.worker import LocalWorker
    from triage.intake import Options, read

    worker = LocalWorker()
    worker.sweep()
    implementations = [toolchains.named(name) for name in ("splitter", "opt-22")]
    for name, path in {"60 lines": inputs.small(), "6,986 lines": inputs.report(), "9.5 MB": inputs.asio()}.items():
        report = read(path.read_bytes(), path.name, Options(), registry=toolchains.registry())
        (stored,) = submission.store(
            [submission.Draft.of(path.name, report)], implementations=implementations, oracle=False
        )
        worker.drain()
        case = stored.case.pk
        compared = f"/cases/{case}/compare/?a=opt-22&b=splitter"
        yield from _page("case page", name, f"/cases/{case}/")
        yield from _page("comparison", name, compared)
        yield from _page("raw diff", name, f"{compared}&raw=1")
        yield from _page("comparison", name, f"/api/cases/{case}/comparison?a=opt-22&b=splitter")
        for run in stored.case.runs.filter(outcome="invalid-output"):
            yield from _page("verifier explanation", name, f"/runs/{run.pk}/explanation/")
    worker.presence.close()


def _page(feature: str, name: str, address: str) -> Iterator[Figure]:
    """The first time, with nothing kept, and again."""
    from django.test import Client

    from triage.cases.models import CachedAnswer
    from triage.web import highlighting

    client = Client(headers={"Host": "localhost"})
    sizes = []

    def fetch() -> None:
        response = client.get(address)
        if b'hx-trigger="load"' in response.content and "/compare/" in address:  # a large comparison follows its page
            response = client.get(address, headers=FRAGMENT)
        assert response.status_code == 200, address
        sizes.append(len(response.content))

    fetch()  # a running server has its templates compiled and a child warm
    CachedAnswer.objects.all().delete()
    highlighting._coloured.cache_clear()
    interface = "API" if address.startswith("/api/") else "page"
    yield Figure(f"{feature}, first", interface, name, time_call(fetch, rounds=1), note=f"{sizes[-1] / 1000:.0f} kB")
    yield Figure(f"{feature}, again", interface, name, time_call(fetch))


if __name__ == "__main__":
    sys.stdout.buffer.write(msgspec.json.encode(list(_pages())))
