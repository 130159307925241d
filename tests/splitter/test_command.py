import subprocess
import sys
from pathlib import Path

import pytest

import splitter
from benchmarks.growth import many_suspends
from splitter.pipeline import coroutine_passes

TEXT = many_suspends(2)


def corosplit(*arguments, data=b""):
    command = Path(sys.executable).with_name("corosplit")
    return subprocess.run([command, *map(str, arguments)], input=data, capture_output=True)


def test_takes_opts_flags(tmp_path):
    (tmp_path / "in.ll").write_text(TEXT)
    done = corosplit("-S", f"-passes={splitter.STANDARD_PIPELINE}", tmp_path / "in.ll", "-o", tmp_path / "out.ll")
    assert (done.returncode, done.stdout) == (0, b"")
    assert (tmp_path / "out.ll").read_text() == splitter.split(TEXT)


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        b"; r\xe9duit\n" + TEXT.encode(),
        f"Seen with clang:\n\n```llvm\n{TEXT}```\n".encode(),
        f"*** IR Dump Before CoroSplitPass on (f) ***\n{TEXT}".encode(),
    ],
    ids=["bom", "powershell", "latin-1", "fenced", "banner"],
)
def test_reads_files_as_people_save_them(data):
    done = corosplit(data=data)
    assert done.returncode == 0, done.stderr
    assert done.stdout.decode("latin-1").rstrip().endswith(splitter.split(TEXT).strip())


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TEXT.replace("call i32 @next", "cal i32 @next"), "<stdin>:8:9: error: expected an instruction, found 'cal'"),
        (TEXT.replace(" presplitcoroutine", ""), "<stdin>:9:1: error: cannot split at `%s0 = call i8"),
        ("int main() {}", "<stdin>:1:1: error: "),
        ("BC\xc0\xde", "<stdin>:1:1: error: "),
    ],
)
def test_bad_input_gives_a_located_error_and_keeps_the_old_output(data, message, tmp_path):
    (tmp_path / "out.ll").write_text("old")
    done = corosplit("-o", tmp_path / "out.ll", data=data.encode("latin-1"))
    assert done.returncode == 1 and done.stderr.decode().startswith(message)
    assert (tmp_path / "out.ll").read_text() == "old"


def test_a_pass_that_it_does_not_have_is_a_wrong_call():
    done = corosplit("-passes=coro-split,simplifycfg", data=TEXT.encode())
    assert done.returncode == 2 and b"'simplifycfg' is not a coroutine pass" in done.stderr


def test_explain_prints_the_frame_and_the_reasons():
    lines = corosplit("--explain", data=TEXT.encode()).stdout.decode().splitlines()
    assert lines[0] == "@f: switch ABI, frame of 32 bytes aligned to 8"
    assert any(line.split()[:4] == ["line", "8", "%v0", "frame"] for line in lines)


@pytest.mark.parametrize(
    ("pipeline", "expected"),
    [
        ("default<O2>", "coro-early,cgscc(coro-split<reuse-storage>),coro-cleanup"),
        ("default<O0>", splitter.STANDARD_PIPELINE),
        ("cgscc(coro-split),simplifycfg,early-cse", "cgscc(coro-split)"),
        ("instcombine", ""),
    ],
)
def test_finds_the_coroutine_passes_in_any_pipeline(pipeline, expected):
    assert coroutine_passes(pipeline) == expected


def test_a_file_over_the_limit_is_refused(tmp_path):
    with (tmp_path / "large.ll").open("wb") as large:
        large.truncate(129 << 20)
    done = corosplit(tmp_path / "large.ll", "-o", tmp_path / "out.ll")
    assert done.returncode == 1 and b"error: the file is larger than the limit of 128 MB" in done.stderr
    assert not (tmp_path / "out.ll").exists()


def test_the_limit_is_a_setting_and_holds_for_a_pipe(monkeypatch):
    monkeypatch.setenv("COROTRIAGE_FILE_MB", "0.5")
    largest = TEXT.encode().ljust(1 << 19)
    assert corosplit(data=largest).returncode == 0
    assert b"larger than the limit of 0.5 MB" in corosplit(data=largest + b" ").stderr
    monkeypatch.setenv("COROTRIAGE_FILE_MB", "plenty")
    done = corosplit(data=largest)
    assert done.returncode == 2 and b"COROTRIAGE_FILE_MB must be a number" in done.stderr
