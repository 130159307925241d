"""Fuzzes translation with atheris: `python -m tests.fuzz.translate -max_total_time=600`.

Whatever the input, only IRError may be raised, and no line may be lost.
"""

import random
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["splitter"]):
    import importlib
    import pkgutil

    from splitter.ir import dialects
    from splitter.ir.errors import IRError

    for module in pkgutil.iter_modules(dialects.__path__):  # these are otherwise imported late, and unseen
        importlib.import_module(f"{dialects.__name__}.{module.name}")

TESTS = Path(__file__).parent.parent
SEEDS = [
    *TESTS.glob("splitter/ir/dialects/*.ll"),
    *TESTS.glob("corpus/cases/*.ll"),
    *TESTS.glob("splitter/lowering/**/*.ll"),
]
LINES = [line for seed in SEEDS for line in seed.read_bytes().splitlines(keepends=True)]


def check(data):
    text = data.decode(errors="replace")
    for version in (15, 18, 22):
        try:
            translated = dialects.translate(dialects.name_values(text), version, exact=bool(len(data) % 2)).text
        except IRError:
            continue
        # A string that spans lines takes them along, if it is in a construct that is dropped.
        assert translated.count("\n") >= text.count("\n") or any(line.count('"') % 2 for line in text.split("\n"))


def mutate(data, max_size, seed):
    """Bytes alone seldom make another instruction, so half the time a line of another seed comes in."""
    dice = random.Random(seed)
    if dice.random() < 0.5:
        return atheris.Mutate(data, max_size)
    lines = data.splitlines(keepends=True)
    place = dice.randint(0, len(lines))
    lines[place : place + dice.randint(0, 1)] = [dice.choice(LINES)]
    return b"".join(lines)[:max_size]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS):
            Path(corpus, str(number)).write_bytes(seed.read_bytes())
        atheris.Setup([*sys.argv, "-max_len=6000", "-timeout=5", corpus], check, custom_mutator=mutate)
        atheris.Fuzz()
