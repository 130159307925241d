"""The splitter and the rules checker beside an opt-22 process on the same file."""

from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean

import splitter
from benchmarks import growth, inputs
from benchmarks.measuring import PASSES, Cost, Figure, our_command, time_call, time_command


def measure() -> Iterator[Figure]:
    yield _applications()
    samples = {
        **inputs.standard(),
        "a generator at -O2 -g": inputs.program("generator", "-O2", "-g"),
        "2,000 small coroutines": inputs.saved("many.ll", growth.many_coroutines(2000)),
    }
    for label, path in samples.items():
        rounds = 1 if path.stat().st_size > 50_000_000 else 5
        # Without the verifier, opt also finishes on the report that it breaks.
        flags = ["-disable-verify"] if path == inputs.report() else []
        theirs = time_command("opt-22", "-S", *flags, PASSES, path, rounds=rounds)
        warm = time_call(partial(splitter.split, path.read_text()), rounds)
        yield Figure("split", "Python", label, warm, "opt-22", theirs)
        cold = time_command(our_command("corosplit"), path, rounds=rounds)
        yield Figure("split", "command", label, cold, "opt-22", theirs)
        verifier = time_command("opt-22", "-passes=verify", "-disable-output", path, rounds=rounds)
        checked = time_command(our_command("corotriage"), "check", path, rounds=rounds)
        yield Figure("check", "command", label, checked, "opt-22's verifier", verifier)


def _applications() -> Figure:
    paths = [inputs.program(source.stem, "-O2") for source in inputs.applications()]
    ours = geometric_mean(time_call(partial(splitter.split, path.read_text())).seconds for path in paths)
    theirs = geometric_mean(time_command("opt-22", "-S", PASSES, path).seconds for path in paths)
    return Figure("split", "Python", f"{len(paths)} applications", Cost(ours), "opt-22", Cost(theirs), "geometric mean")
