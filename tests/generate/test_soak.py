"""A slice of the soak: generated programs through the rules, the splitter, the verifier and the oracle."""

from collections import Counter

import pytest

from benchmarks import soak


@pytest.mark.parametrize("seed", range(120))
def test_the_oracle_confirms_the_splitters_output(seed):
    program = soak.program_of(seed)
    assert list(soak.complaints(program)) == [], program.command


@pytest.mark.parametrize("seed", [seed for seed in range(12) if "--funclets" not in soak.program_of(seed).command])
def test_the_oracle_agrees_with_native_runs(seed):
    program = soak.program_of(seed)
    assert list(soak.native_complaints(program.text, Counter())) == [], program.command
