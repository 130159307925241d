import hashlib
import os
import re
import subprocess
import sys
from collections import Counter

import llvmlite.binding as llvm
import pytest

from tests.llvm import assert_valid, opt_split, run_natively
from triage.generate import Feature, Variant, generate
from triage.generate.features import available

DIGEST = """
import hashlib
from triage.generate import Variant, generate
texts = (generate(seed, variant).text for variant in Variant for seed in range(100))
print(hashlib.sha256("".join(texts).encode()).hexdigest())
"""


@pytest.mark.parametrize("variant", Variant)
def test_programs_pass_the_verifier(variant):
    for seed in range(300):
        llvm.parse_assembly(generate(seed, variant).text, llvm.create_context()).verify()
    assert_valid(generate(0, variant).text)


def test_the_same_seed_gives_the_same_program_in_any_process():
    texts = (generate(seed, variant).text for variant in Variant for seed in range(100))
    here = hashlib.sha256("".join(texts).encode()).hexdigest()
    for hash_seed in ("1", "2"):
        environment = {**os.environ, "PYTHONHASHSEED": hash_seed}
        assert subprocess.check_output([sys.executable, "-c", DIGEST], env=environment, text=True).strip() == here


def test_seeds_differ_in_more_than_their_numbers():
    assert len({re.sub(r";.*|\d+", "", generate(seed).text) for seed in range(500)}) == 500


@pytest.mark.parametrize("variant", [Variant.SWITCH, Variant.RETCON, Variant.ASYNC])
def test_each_feature_is_in_some_programs_and_not_in_most(variant):
    counts = Counter(feature for seed in range(400) for feature in generate(seed, variant).features)
    assert set(counts) == set(available(variant))
    assert all(12 <= count <= 200 for count in counts.values()), counts


@pytest.mark.parametrize(
    ("feature", "mark"),
    [
        (Feature.COMPUTED_GOTO, "indirectbr"),
        (Feature.LIFETIMES, "call void @llvm.lifetime.start"),
        (Feature.BYVAL, " byval("),
        (Feature.INVOKES, "invoke "),
        (Feature.FINAL_SUSPEND, "@llvm.coro.done(ptr %handle)"),
        (Feature.SYMMETRIC_TRANSFER, "call void @llvm.coro.await.suspend.handle"),
    ],
)
def test_a_program_lists_a_feature_exactly_when_it_has_it(feature, mark):
    for program in map(generate, range(200)):
        assert (feature in program.features) == (mark in program.text), program.command


def test_named_features_replace_the_random_ones():
    for seed in range(50):
        assert set(generate(seed, features=[Feature.LOOPS, Feature.BYVAL]).features) <= {Feature.LOOPS, Feature.BYVAL}


def test_programs_stay_small():
    lengths = sorted(generate(seed).text.count("\n") for seed in range(300))
    assert lengths[150] < 250
    assert lengths[-1] < 500


@pytest.mark.parametrize("variant", [Variant.SWITCH, Variant.RETCON, Variant.ASYNC])
def test_a_program_runs_natively_and_prints_a_trace(variant):
    features = [Feature.LOOPS, Feature.BRANCHES, Feature.INVOKES, Feature.EARLY_DESTROY]
    trace = run_natively(opt_split(generate(1, variant, features).text)).split()
    assert trace.count("-1") >= 3  # one for each time that main drives it
    assert len(trace) > 6
