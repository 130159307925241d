"""The oracle, in Python and as a command, beside lli running the split module where it can."""

from collections.abc import Iterator
from pathlib import Path

import splitter
from benchmarks import inputs
from benchmarks.measuring import Cost, Figure, our_command, time_call, time_command
from triage.generate import generate
from triage.oracle import check

GENERATED_PROGRAMS = 100


def measure() -> Iterator[Figure]:
    programs = {f"{name}.cpp": inputs.program(name, "-O2") for name in ("exceptions", "symmetric_transfer")}
    for name, path in (inputs.standard() | programs).items():
        yield from _one_input(name, path)
    texts = [generate(seed).text for seed in range(GENERATED_PROGRAMS)]
    pairs = [(text, splitter.split(text)) for text in texts]
    total = time_call(lambda: [check(*pair) for pair in pairs])
    yield Figure("oracle", "Python", "a generated program", Cost(total.seconds / len(pairs)))


def _one_input(name: str, path: Path) -> Iterator[Figure]:
    before = path.read_text()
    after = splitter.split(before)
    output = inputs.saved("judged.ll", after)
    rounds = 1 if len(before) > 5_000_000 else 3
    # The report is for Windows, and lli cannot link the asio modules.
    can_run = "windows-msvc" not in before and "asio" not in before
    peer = time_command("lli-22", "-O0", output, rounds=rounds) if can_run else None
    note = check(before, after).verdict
    command = time_command(our_command("corotriage"), "equiv", path, output, rounds=rounds, exits=(0, 3))
    in_python = time_call(lambda: check(before, after), rounds)
    yield Figure("oracle", "Python", name, in_python, "lli" if peer else "", peer, note)
    yield Figure("oracle", "command", name, command, "lli" if peer else "", peer, note)
