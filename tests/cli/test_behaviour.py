"""A change of behaviour, and a wrong program, in the terminal."""

import shutil

from tests.llvm import CORPUS

SOURCE = CORPUS / "reports/destroy-inside-braced-initialiser.cpp"
EXPECTED = SOURCE.with_suffix(".stdout")
BOTH = ("--impl", "opt-16", "--impl", "opt-19")


def test_a_change_fails_the_gate_can_be_bisected_and_is_decided_by_the_expected_output(machine):
    laptop = machine(opts=[16, 19])

    def step(version, case, *options):
        return laptop.run("bisect-step", case, "--opt", shutil.which(f"opt-{version}"), *options).returncode

    said = laptop.run("run", SOURCE, *BOTH).stdout
    assert "behaviour changes after 16, by 19" in said.splitlines()[0]
    assert [" ".join(line.split()) for line in said.splitlines() if line.startswith(">")] == ["> 1 alive 1 alive 0"]
    assert f'First, A prints "alive 1" at {SOURCE.name}:28.' in said

    gate = laptop.run("regressions", "opt-16", "opt-19")
    assert gate.returncode == 1 and "1 behaviour changed" in gate.stdout
    assert "Say which is right" in gate.stdout
    assert [step(15, "1"), step(22, "1"), step(15, "1", "--group", "A"), step(18, "1")] == [0, 1, 1, 125]
    assert step(15, SOURCE, "--expect", EXPECTED) == 1

    said = laptop.run("run", SOURCE, *BOTH, "--expect", EXPECTED).stdout
    assert 'where "alive 0" is expected' in said and "fixed after 16, by 19" in said
    assert laptop.run("regressions", "opt-16", "opt-19").returncode == 0
    assert [step(15, "1"), step(22, "1")] == [1, 0]


def test_a_wrong_program_is_reported_as_a_compiler_would(machine, postgresql):
    done = machine(opts=[22], DATABASE_URL=postgresql.new_database()).run(
        "run", CORPUS / "misuses/reference-parameter.cpp", "--impl", "opt-22"
    )
    assert done.stdout.splitlines()[1:4] == [
        "reference-parameter.cpp:5: error: show() reads a temporary of main() after its lifetime has ended",
        "reference-parameter.cpp:9: note: the object is made",
        "reference-parameter.cpp:9: note: the object dies",
    ]
