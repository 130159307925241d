import shlex

import pytest
from click.testing import CliRunner

from triage.cli import main
from triage.generate import Feature, Variant, cpp, generate


@pytest.mark.parametrize("variant", Variant)
@pytest.mark.parametrize("features", [(), (Feature.LOOPS, Feature.VECTORS)])
def test_a_programs_own_command_prints_it_again(variant, features):
    program = generate(7, variant, features)
    assert program.text.startswith(f"; {program.command}\n")
    result = CliRunner().invoke(main, shlex.split(program.command)[1:])
    assert (result.exit_code, result.stdout) == (0, program.text)


@pytest.mark.parametrize("options", [{}, {"features": [cpp.Feature.ELIDABLE]}, {"weights": {cpp.Feature.LOOPS: 90}}])
def test_a_cpp_programs_own_command_prints_it_and_its_output_again(options):
    program = cpp.generate(7, **options)
    arguments = shlex.split(program.command)[1:]
    assert CliRunner().invoke(main, arguments).stdout == program.text
    assert CliRunner().invoke(main, [*arguments, "--expected"]).stdout == program.expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--seed -1", "not in the range"),
        ("--seed 1 --retcon --async", "only one of"),
        ("--seed 1 --retcon --cpp", "only one of"),
        ("--seed 1 --expected", "Add --cpp"),
        ("--seed 1 --cpp --feature byval", "no feature 'byval'. Choose from temporaries"),
        ("--seed 1 --cpp --feature rethrow --feature eager", "cannot have both rethrow and eager"),
        ("--seed 1 --feature loop", "no feature 'loop'. Choose from branches, loops"),
        ("--seed 1 --async --feature promise", "the async ABI has no promise"),
    ],
)
def test_a_wrong_call_is_refused_with_its_cause(arguments, cause):
    result = CliRunner().invoke(main, ["generate", *arguments.split()])
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
