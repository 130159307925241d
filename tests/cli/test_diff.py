import json

import pytest
from click.testing import CliRunner

from tests.compare.modules import SPLIT, edited
from triage.cli import main


@pytest.fixture
def diff(tmp_path):
    def run(second, *options):
        (tmp_path / "old.ll").write_text(SPLIT)
        (tmp_path / "new.ll").write_bytes(second if isinstance(second, bytes) else second.encode())
        return CliRunner().invoke(main, ["diff", *options, str(tmp_path / "old.ll"), str(tmp_path / "new.ll")])

    return run


def test_exits_0_on_the_same_module_however_it_was_saved(diff):
    result = diff(SPLIT.replace("\n", "\r\n").encode("utf-16"))
    assert (result.exit_code, result.stdout) == (0, "old.ll and new.ll are the same.\n")


def test_exits_1_and_prints_the_frames_and_the_lines(diff):
    result = diff(edited(SPLIT, "musttail call", "call"))
    assert result.exit_code == 1
    assert result.stdout.startswith("old.ll and new.ll differ in 1 function: in f, it has 1 guaranteed tail call")
    assert "old.ll  aaaaaaaabbbbbbbbccccccccddddddddeeeef..." in result.stdout
    assert "    43        -   musttail call fastcc void %next(ptr %next)" in result.stdout
    assert "@malloc" not in result.stdout


def test_side_by_side_fits_the_terminal(diff, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    printed = diff(edited(SPLIT, "store i2 1,", "store i2 0,"), "-y").stdout.partition("+++ new.ll\n")[2].splitlines()
    assert max(map(len, printed)) <= 100
    assert any("-   store i2 1" in line and "+   store i2 0" in line for line in printed)


def test_raw_shows_what_the_comparison_ignores(diff):
    result = diff(edited(SPLIT, "first", "block"), "--raw")
    assert result.exit_code == 0
    assert "+ block:" in result.stdout


def test_json_has_the_whole_comparison(diff):
    comparison = json.loads(diff(edited(SPLIT, "store i2 1,", "store i2 0,"), "--json").stdout)
    assert (comparison["same"], comparison["diffs"][0]["name"]) == (False, "f.resume")


def test_exits_2_naming_the_file_that_is_no_module(diff):
    result = diff(SPLIT[: SPLIT.index("filled:")])
    assert result.exit_code == 2
    assert "new.ll:5:1: error:" in result.stderr


def test_a_control_character_in_a_name_is_shown_and_not_obeyed(diff):
    printed = diff(SPLIT + 'define void @"\x1b[2J"() {\n  ret void\n}\n', "--color", "never").stdout
    assert "\\x1b[2J" in printed and "\x1b" not in printed
