"""Seeds with a known result, found by asking opt, so that tests outlive changes to the generator."""

import functools
import itertools

from tests.llvm import PIPELINE, opt
from triage.generate import Feature, generate

DOMINANCE = "Instruction does not dominate all uses!"


@functools.cache
def seed_that_breaks_dominance():
    """One whose program is invalid after opt-22."""
    candidates = (seed for seed in itertools.count(1) if Feature.SHARED_CLEANUP in generate(seed).features)
    return next(
        seed for seed in candidates if opt(generate(seed).text, f"-passes={PIPELINE}").stderr.startswith(DOMINANCE)
    )
