"""Puts generated programs through our own code, and reports each kind of fault in it.

    python -m benchmarks.soak FIRST LAST [--native N]
    python -m benchmarks.soak FIRST LAST --optimised LOG [--cpp FILE...] [--versions N...] [--levels O1...]

Seed N is a program of the generator's variant N mod 4. The rules must find no error in it, the splitter must split it,
LLVM's verifier must accept the output, and the oracle must confirm it; with lifetime markers, also when slots are
shared. The first N seeds that can run here are also run as machine code, after the splitter and after opt-22, to
check the oracle and the diff.

With --optimised, the seeds and the C++ files go through default<O1>, <O2> and <O3> on each version of opt instead, and
each alarm of the oracle is tried natively. A run that was interrupted goes on from its LOG.
"""

import argparse
import re
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import llvmlite.binding as llvm

import splitter
from benchmarks import pipeline_soak
from benchmarks.measuring import PASSES
from splitter import rules
from splitter.releases import SPELLINGS
from triage import oracle
from triage.compare import compare
from triage.generate import Feature, Program, Variant, generate

VARIANTS = list(Variant)
SHARING_SLOTS = "coro-early,cgscc(coro-split<reuse-storage>),coro-cleanup"
REPORT_EVERY = 500
EXAMPLES = 3


def program_of(seed: int) -> Program:
    return generate(seed, VARIANTS[seed % len(VARIANTS)])


def complaints(program: Program) -> Iterator[str]:
    text = program.text
    for finding in rules.check(text):
        if finding.severity == "error":
            yield f"rules: {finding.message}"
    pipelines = [splitter.STANDARD_PIPELINE, *([SHARING_SLOTS] if Feature.LIFETIMES in program.features else [])]
    for output in dict.fromkeys(splitter.split(text, passes) for passes in pipelines):
        try:
            llvm.parse_assembly(output, llvm.create_context()).verify()
        except RuntimeError as error:
            yield f"verifier: {error}"
            continue
        verdict = oracle.check(text, output)
        if verdict.verdict != "same":
            yield f"{verdict.verdict}: {verdict.message}"


def run_natively(text: str) -> str | None:
    """What the module prints as machine code; None if it crashes or hangs."""
    try:
        done = subprocess.run(
            ["lli-22", "-O0", "-disable-symbolication"], input=text.encode(), capture_output=True, timeout=20
        )
    except subprocess.TimeoutExpired:
        return None
    return None if done.returncode else done.stdout.decode(errors="replace")


def native_complaints(text: str, tally: Counter[str]) -> Iterator[str]:
    """A fault can lie dormant in a native run, so an alarm that the run does not confirm is counted, not blamed."""
    trace = oracle.printed_by(text)
    ours = splitter.split(text)
    if run_natively(ours) != trace:
        yield "native: the splitter's output does not print what the oracle expects"
    split = subprocess.run(
        ["opt-22", "-S", "-disable-symbolication", PASSES], input=text, capture_output=True, text=True
    )
    if split.returncode:
        tally["opt-22 fails to split"] += 1
        return
    verdict = oracle.check(text, split.stdout)
    is_right = run_natively(split.stdout) == trace
    tally[f"opt-22 runs {'right' if is_right else 'wrong'}, oracle: {verdict.verdict} {verdict.signature}".strip()] += 1
    if not is_right and verdict.verdict != "different":
        yield f"native: opt-22's output goes wrong, and the oracle says {verdict.verdict}: {verdict.message}"
    if not is_right and compare(ours, split.stdout).same:
        yield "diff: opt-22's output goes wrong, and reads as the same as the splitter's"


def soak(seeds: range, native: int) -> bool:
    """Says whether all was well."""
    found: dict[str, list[tuple[str, str]]] = defaultdict(list)
    tally: Counter[str] = Counter()
    for count, seed in enumerate(seeds, 1):
        program = program_of(seed)
        heard: list[str] = []
        try:
            heard += complaints(program)
            if tally["run natively"] < native and "windows-msvc" not in program.text:
                tally["run natively"] += 1
                heard += native_complaints(program.text, tally)
        except Exception as error:
            heard.append(f"exception: {error!r}")
        for complaint in heard:
            kind = re.sub(r"[%@][\w.]+|-?\d+", "_", complaint.partition("\n")[0])
            if kind not in found:
                print(f"{program.command}: {kind}", file=sys.stderr)
            found[kind].append((program.command, complaint))
        tally["faulty"] += bool(heard)
        if count % REPORT_EVERY == 0:
            print(f"{count} seeds, {tally['faulty']} faulty, {time.process_time():.0f} s of CPU", file=sys.stderr)

    for examples in found.values():
        print(f"{len(examples)} like: {examples[0][1]}", *(command for command, _ in examples[:EXAMPLES]), sep="\n    ")
    for what, count in [("seeds", len(seeds)), *sorted(tally.items())]:
        print(f"{count:6}  {what}")
    return not found


def inputs_of(seeds: range, sources: list[Path]) -> dict[str, Callable[[], str]]:
    generated = {f"seed {seed}": partial(lambda seed: program_of(seed).text, seed) for seed in seeds}
    return {**generated, **{str(source): partial(pipeline_soak.front_end_ir, source) for source in sources}}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int)
    parser.add_argument("--native", type=int, default=0, metavar="N")
    parser.add_argument("--optimised", type=Path, metavar="LOG")
    parser.add_argument("--cpp", type=Path, nargs="+", default=[], metavar="FILE")
    parser.add_argument("--versions", type=int, nargs="+", default=SPELLINGS, metavar="N")
    parser.add_argument("--levels", nargs="+", default=["O1", "O2", "O3"])
    given = parser.parse_args()
    seeds = range(given.first, given.last + 1)
    if given.optimised:
        is_well = pipeline_soak.soak(inputs_of(seeds, given.cpp), given.versions, given.levels, given.optimised)
    else:
        is_well = soak(seeds, given.native)
    sys.exit(0 if is_well else 1)
