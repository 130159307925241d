"""Seeds with a known result, found by asking opt, so that tests outlive changes to the generator."""

import functools
import itertools

from splitter.versions import translate
from tests.llvm import PIPELINE, opt
from triage import oracle
from triage.generate import Feature, generate

DOMINANCE = "Instruction does not dominate all uses!"


@functools.cache
def seed_that_breaks_dominance():
    """One whose program is invalid after opt-22."""
    candidates = (seed for seed in itertools.count(1) if Feature.SHARED_CLEANUP in generate(seed).features)
    return next(
        seed for seed in candidates if opt(generate(seed).text, f"-passes={PIPELINE}").stderr.startswith(DOMINANCE)
    )


def seed_that_shows_the_lifetime_regression():
    """One whose program opt-18 gets right and opt-22 does not."""

    def verdict(text, version):
        done = opt(translate(text, version).text, f"-passes={PIPELINE}", version=version)
        return None if done.returncode else oracle.check(text, done.stdout).verdict

    texts = {seed: program.text for seed in range(1000) if Feature.LIFETIMES in (program := generate(seed)).features}
    return next(
        seed for seed, text in texts.items() if verdict(text, 22) == "different" and verdict(text, 18) == "same"
    )
