import json

import pytest
from click.testing import CliRunner

from tests.llvm import opt_split
from tests.oracle.modules import broken, coroutine
from triage.cli import main

BEFORE = coroutine(resumed="call void @show(i32 7)")


@pytest.fixture
def equiv(tmp_path):
    def run(before, after, *options):
        for name, content in (("before.ll", before), ("after.ll", after)):
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return CliRunner().invoke(main, ["equiv", *options, str(tmp_path / "before.ll"), str(tmp_path / "after.ll")])

    return run


def test_same_exits_0_with_the_coverage(equiv):
    result = equiv(BEFORE, opt_split(BEFORE))
    assert result.exit_code == 0
    assert "@f: 1 of 1 suspend points, 5 of 5 blocks" in result.stdout


def test_different_exits_1_with_the_lines_of_the_files_as_saved(equiv):
    saved = f"See:\n```llvm\n{BEFORE}```\n".replace("\n", "\r\n")
    result = equiv(saved.encode("utf-16"), broken(opt_split(BEFORE), "@f.resume", "i32 7", "i32 8"))
    line = saved.splitlines().index("  call void @show(i32 7)") + 1
    assert result.exit_code == 1
    assert "steps   start, resume" in result.stdout
    assert f"before.ll:{line}: in @f: the input calls @show(7)" in result.stdout


def test_inconclusive_exits_3(equiv):
    text = coroutine(resumed="store i32 1, ptr null")
    result = equiv(text, opt_split(text), "--json")
    assert (result.exit_code, json.loads(result.stdout)["verdict"]) == (3, "inconclusive")


@pytest.mark.parametrize("after", ["", "define void @f() {\n"])
def test_an_unusable_file_exits_2_and_is_named(equiv, after):
    result = equiv(BEFORE, after)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "after.ll" in result.stderr


def test_ir_too_broken_to_run_is_named_and_is_not_called_different(equiv):
    result = equiv("define i32 @main() {\n  ret i32 0\n}\n", "define i32 @main() {\n  ret void\n}\n")
    assert result.exit_code == 2
    assert "after.ll:2:1: error: a ret does not have the function's type" in result.stderr
