import re
import subprocess

import pytest

from triage.generate.cpp import WEIGHTS, Feature, generate

# Programs with these meet faults of clang 22.
FAULTY_IN_22 = {
    Feature.CONVERTED_RETURN,
    Feature.REFERENCED_RETURN,
    Feature.RETHROW,
    Feature.ELIDABLE,
    Feature.FAILED_START,
}


def output_of(program, folder, compiler, *flags):
    source, binary = folder / program.name, folder / "program"
    source.write_text(program.text)
    subprocess.run([compiler, "-std=c++20", "-w", *flags, source, "-o", binary], check=True)
    return subprocess.run([binary], capture_output=True, text=True, timeout=60).stdout


def test_a_seed_fixes_its_program_and_seeds_differ():
    assert generate(5) == generate(5)
    assert len({re.sub(r"//.*|\d+", "", generate(seed).text) for seed in range(50)}) == 50


def test_programs_are_short_and_between_them_have_every_feature():
    programs = [generate(seed) for seed in range(200)]
    assert {feature for program in programs for feature in program.features} == set(Feature)
    assert max(program.text.count("\n") for program in programs) < 400


def test_weights_favour_and_exclude_features():
    weights = {Feature.EAGER: 1000, Feature.EARLY_DESTROY: 0}
    programs = [generate(seed, weights=weights) for seed in range(30)]
    assert sum(Feature.EAGER in program.features for program in programs) > 25
    assert not any(Feature.EARLY_DESTROY in program.features for program in programs)


@pytest.mark.parametrize("weights", [dict.fromkeys(WEIGHTS, 0), {Feature.LOOPS: -1}])
def test_weights_that_allow_no_draw_are_refused(weights):
    with pytest.raises(ValueError, match="weight"):
        generate(1, weights=weights)


@pytest.mark.parametrize("feature", Feature)
def test_a_feature_can_stand_alone(feature):
    assert any(feature in generate(seed, [feature]).features for seed in range(20))


@pytest.mark.parametrize("seed", range(12))
def test_clang_prints_what_is_expected(seed, tmp_path):
    program = generate(seed, weights=dict.fromkeys(FAULTY_IN_22, 0))
    assert output_of(program, tmp_path, "clang++-22", "-O2" if seed % 2 else "-O0") == program.expected


def test_a_known_fault_of_an_older_clang_shows(tmp_path):
    """Up to 18, a coroutine that was destroyed in a braced initialiser leaked the elements (LLVM issue 61508)."""
    program = generate(1, [Feature.INITIALISERS, Feature.EARLY_DESTROY])
    assert output_of(program, tmp_path, "clang++-16") != program.expected
    assert output_of(program, tmp_path, "clang++-22") == program.expected
