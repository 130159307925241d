import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.fixtures.services import COROTRIAGE
from triage.cli import main

COMMANDS = (Path(__file__).parents[2] / "docs" / "commands.md").read_text()


@pytest.mark.parametrize("name", main.list_commands(None))
def test_each_command_has_help_and_is_in_the_manual(name):
    assert CliRunner().invoke(main, [name, "--help"]).exit_code == 0
    assert f"`{name}" in COMMANDS or f"`corotriage {name} " in COMMANDS


def test_a_failure_of_ours_does_not_exit_as_a_verdict_would(tmp_path):
    file = tmp_path / "f.ll"
    file.write_text("define void @f() {\n  ret void\n}\n")
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COROTRIAGE, "diff", file, file], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode not in (0, 1)
    assert "No space left on device" in done.stderr and "not a verdict" in done.stderr
