import shlex

import pytest
from click.testing import CliRunner

from triage.cli import main
from triage.generate import Feature, Variant, generate


@pytest.mark.parametrize("variant", Variant)
@pytest.mark.parametrize("features", [(), (Feature.LOOPS, Feature.VECTORS)])
def test_a_programs_own_command_prints_it_again(variant, features):
    program = generate(7, variant, features)
    assert program.text.startswith(f"; {program.command}\n")
    result = CliRunner().invoke(main, shlex.split(program.command)[1:])
    assert (result.exit_code, result.stdout) == (0, program.text)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--seed -1", "not in the range"),
        ("--seed 1 --retcon --async", "only one of"),
        ("--seed 1 --feature loop", "no feature 'loop'. Choose from branches, loops"),
        ("--seed 1 --async --feature promise", "the async ABI has no promise"),
    ],
)
def test_a_wrong_call_is_refused_with_its_cause(arguments, cause):
    result = CliRunner().invoke(main, ["generate", *arguments.split()])
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
