"""What the fuzzers share: the seeds, and a mutator that knows that IR comes in lines."""

import random
import sys
import tempfile
from pathlib import Path

import atheris

TESTS = Path(__file__).parent.parent
RUNTIME = (TESTS / "splitter" / "lowering" / "runtime.ll").read_bytes()
SEEDS = [
    *(path.read_bytes() for pattern in ("splitter/ir/**/*.ll", "corpus/cases/*.ll") for path in TESTS.glob(pattern)),
    *(path.read_bytes() + RUNTIME for path in TESTS.glob("splitter/lowering/cases/*.ll")),
]
LINES = [line for seed in SEEDS for line in seed.splitlines(keepends=True)]


def mutate(data, max_size, seed):
    """Bytes alone seldom make another instruction, so half the time a line of this or another seed comes in."""
    dice = random.Random(seed)
    if dice.random() < 0.5:
        return atheris.Mutate(data, max_size)
    lines = data.splitlines(keepends=True)
    place = dice.randint(0, len(lines))
    lines[place : place + dice.randint(0, 1)] = [dice.choice(dice.choice([LINES, lines or LINES, [b""]]))]
    return b"".join(lines)[:max_size]


def fuzz(check):
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, "-max_len=6000", "-timeout=20", corpus], check, custom_mutator=mutate)
        atheris.Fuzz()
