import subprocess

import pytest

from splitter.ir.errors import IRError
from tests.llvm import CORPUS
from triage import intake
from triage.intake.bitcode import producer
from triage.toolchains.registry import Registry


def bitcode(text, version):
    return subprocess.run([f"opt-{version}"], input=text.encode(), capture_output=True, check=True).stdout


@pytest.mark.parametrize("version", [15, 18, 22])
@pytest.mark.parametrize("triple", ["x86_64-unknown-linux-gnu", "arm64-apple-macosx"])
def test_the_file_says_which_llvm_wrote_it(version, triple):
    assert producer(bitcode(f'target triple = "{triple}"', version)) == version


def test_it_is_read_by_its_own_version_so_that_no_upgrade_hides_the_fault(read):
    report = read(bitcode((CORPUS / "cases/funclet-coro-end-with-unwind-dest.ll").read_text(), 17), "named.ll")
    assert report.notes == ("Read from bitcode by opt-17.",)
    assert any("@llvm.coro.end(" in line and '"funclet"' in line for line in report.text.splitlines())


def test_without_any_opt_llvmlite_reads_it(tmp_path, monkeypatch):
    data = bitcode("@g = global i8 7", 19)
    monkeypatch.setenv("PATH", "")
    report = intake.read(data, "a.bc", registry=Registry(tmp_path))
    assert "@g = global i8 7" in report.text
    assert "by llvmlite, whose upgrade" in report.notes[0]
    with pytest.raises(IRError, match="the bitcode cannot be read"):
        intake.read(data[:100], "a.bc", registry=Registry(tmp_path))


def test_damaged_bitcode_is_refused(read):
    with pytest.raises(IRError, match="the bitcode cannot be read"):
        read(bitcode("@g = global i8 7", 22)[:100], "a.bc")
