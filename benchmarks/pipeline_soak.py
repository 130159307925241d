"""Asks the oracle about what LLVM's optimisation pipelines make of sound programs, and tries each alarm natively."""

import hashlib
import json
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from itertools import product
from pathlib import Path

import splitter
from splitter.ir.errors import IRError
from splitter.releases import SPLITTER_SPELLING
from splitter.versions import translate
from tests import llvm
from triage import oracle
from triage.outputs.summary import spelling_free_hash

CLANG = f"clang++-{SPLITTER_SPELLING}"
#: Fresh memory from glibc is mostly zero, which hides a value that was never stored.
JUNK_IN_HEAP = {"MALLOC_PERTURB_": "85"}
CONFIRMED, UNCONFIRMED = "alarm, goes wrong natively", "alarm, NOT confirmed"


def front_end_ir(source: Path) -> str:
    unsplit = ["-std=c++20", "-O2", "-w", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-"]
    return subprocess.run([CLANG, *unsplit, str(source)], capture_output=True, text=True, check=True).stdout


def optimised(text: str, version: int, level: str) -> str | None:
    try:
        done = llvm.opt(text, f"-passes=default<{level}>", version=version)
    except subprocess.TimeoutExpired:
        return None
    return None if done.returncode else done.stdout


def native_behaviour(text: str, level: str) -> tuple[int, bytes] | None:
    """The exit status and what is printed. None if it cannot be built here. `level` is for the back end alone."""
    with tempfile.TemporaryDirectory() as folder:
        program = str(Path(folder, "program"))
        command = [CLANG, level, "-w", "-Xclang", "-disable-llvm-passes", "-x", "ir", "-", "-pthread", "-o", program]
        if subprocess.run(command, input=text.encode(), capture_output=True).returncode:
            return None
        try:
            done = subprocess.run([program], capture_output=True, timeout=20, env=os.environ | JUNK_IN_HEAP)
        except subprocess.TimeoutExpired:
            return -1, b"it hangs"
        return done.returncode, done.stdout


def try_natively(original: str, output: str) -> str:
    """The splitter's output, with no optimiser, shows what is right. A fault may lie dormant at one level."""
    expected = native_behaviour(splitter.split(original), "-O0")
    if expected is None:
        return "alarm, cannot be run here"
    output = translate(output, SPLITTER_SPELLING, exact=False).text
    is_wrong = any(native_behaviour(output, level) not in (expected, None) for level in ("-O0", "-O2"))
    return CONFIRMED if is_wrong else UNCONFIRMED


def judge(original: str, version: int, level: str, judged: Mapping[str, dict[str, str]]) -> dict[str, str]:
    try:
        before = translate(original, version).text
    except IRError as error:
        return {"result": "cannot be translated", "message": str(error)}
    after = optimised(before, version, level)
    if after is None:
        return {"result": "opt fails"}
    pair = hashlib.sha256(original.encode()).hexdigest() + spelling_free_hash(after)
    if pair in judged:
        return judged[pair]
    verdict = oracle.check(before, after, optimised=True)
    result = try_natively(original, after) if verdict.verdict == "different" else verdict.verdict
    return {"result": result, "why": verdict.signature or verdict.gap or "", "message": verdict.message, "pair": pair}


def soak(inputs: Mapping[str, Callable[[], str]], versions: Iterable[int], levels: Iterable[str], log: Path) -> bool:
    """Says whether every alarm was confirmed. Each result is a line of the log, and is not worked out again."""
    rows = {row["run"]: row for row in map(json.loads, log.read_text().splitlines() if log.exists() else ())}
    judged = {row["pair"]: row for row in rows.values() if "pair" in row}
    settings = list(product(versions, levels))
    for name, make in inputs.items():
        original = cache(make)
        for version, level in settings:
            run = f"{name} on opt-{version} at {level}"
            if run not in rows:
                row = rows[run] = judge(original(), version, level, judged) | {"run": run}
                judged[row.get("pair", "")] = row
                with log.open("a") as lines:
                    print(json.dumps(row), file=lines)

    unconfirmed = [row for row in rows.values() if row["result"] == UNCONFIRMED]
    for row in unconfirmed:
        print(f"{row['run']}: {row['message']}")
    for (result, why), count in sorted(Counter((row["result"], row.get("why", "")) for row in rows.values()).items()):
        print(f"{count:6}  {result}  {why}".rstrip())
    print(f"{len(rows):6}  runs, with {len(judged.keys() - {''})} distinct outputs")
    return not unconfirmed
