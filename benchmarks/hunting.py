"""Generating programs, and a campaign beside a bare loop of opt over the same programs."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from benchmarks.measuring import PASSES, Cost, Figure, our_command, time_call, time_command
from triage.generate import generate

SEEDS = 1000
LIFETIME_REGRESSION = "regressed in 19"


def measure() -> Iterator[Figure]:
    texts = [generate(seed).text for seed in range(SEEDS)]

    def split(text: str) -> None:
        subprocess.run(["opt-22", "-S", "-disable-symbolication", PASSES], input=text.encode(), capture_output=True)

    def bare_loop() -> None:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(split, texts))

    bare = time_call(bare_loop, rounds=1)
    in_process = time_call(lambda: [generate(seed) for seed in range(SEEDS)])
    yield Figure("generate", "Python", f"{SEEDS} seeds", in_process, "opt-22 on each", bare)
    command = time_command(our_command("corotriage"), "generate", "--seed", 1)
    yield Figure("generate", "command", "one seed", command, "opt-22 on it", time_call(lambda: split(texts[1])))

    with tempfile.TemporaryDirectory() as home:
        hunt = [our_command("corotriage"), "hunt", "--impl", "opt-22", "--seeds", f"0-{SEEDS - 1}", "--json"]
        done = subprocess.run(hunt, env={**os.environ, "COROTRIAGE_HOME": home}, capture_output=True, check=True)
    campaign = json.loads(done.stdout)
    note = f"with the oracle, dating and reductions; {_milestones(campaign['finds'])}"
    yield Figure("hunt", "command", f"{SEEDS} seeds", Cost(campaign["seconds"]), "opt-22 on each", bare, note)


def _milestones(finds: list[dict]) -> str:
    first_seen = sorted({find["signature"]: find["seconds"] for find in reversed(finds)}.values())
    regressions = [find["seconds"] for find in finds if find["timeline"] == LIFETIME_REGRESSION]
    words = [f"{len(first_seen)} signatures"]
    words += [f"the fifth after {seconds:.0f} s" for seconds in first_seen[4:5]]
    words += [f"one that {LIFETIME_REGRESSION} after {seconds:.0f} s" for seconds in sorted(regressions)[:1]]
    return ", ".join(words)
