import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(sys.executable).parent


@pytest.fixture
def passes_under_lit(tmp_path):
    """`passes_under_lit(test, "opt-22")` runs real lit, with that program or `corosplit` in opt's place."""
    (tmp_path / "lit.cfg").write_text(
        "import lit.formats\n"
        "config.name = 'exported'\n"
        "config.suffixes = ['.ll']\n"
        "config.test_format = lit.formats.ShTest()\n"
        "config.available_features.add('asserts')\n"
        f"config.environment['PATH'] = {str(tmp_path)!r}\n"
        "config.environment['LLVM_DISABLE_SYMBOLIZATION'] = '1'\n"
    )
    (tmp_path / "FileCheck").symlink_to(SCRIPTS / "filecheck")

    def run(test, program):
        (tmp_path / "test.ll").write_text(test)
        (tmp_path / "opt").unlink(missing_ok=True)
        (tmp_path / "opt").symlink_to(shutil.which(program) or SCRIPTS / program)
        done = subprocess.run([SCRIPTS / "lit", "-v", tmp_path / "test.ll"], capture_output=True, text=True)
        print(done.stdout, done.stderr)
        assert ("PASS: " in done.stdout) != ("FAIL: " in done.stdout)
        return done.returncode == 0

    return run
