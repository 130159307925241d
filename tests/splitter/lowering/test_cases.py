"""Each file in `cases/` is one test. Its comments say what to expect:

; PASSES: the pipeline, if not the standard one
; CHECK: ...       as for FileCheck
; PRINTS: 1 2 3    what `main` prints when the output is compiled and run
; ERROR: text      the splitter declines, with this in its message

The oracle is asked about every output. It must find none different, and each with `PRINTS` the same, unless that
runs for longer than the oracle does.
"""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import splitter
from tests.llvm import assert_valid, run_natively
from triage import oracle

FOLDER = Path(__file__).parent
CASES = sorted((FOLDER / "cases").glob("*.ll"))


def directive(name, text):
    found = re.search(rf"(?m)^; {name}: (.*)", text)
    return found and found[1]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(case):
    source = case.read_text()
    text = re.sub(r"(?m)^;.*", "", source) + (FOLDER / "runtime.ll").read_text()
    passes = directive("PASSES", source) or splitter.STANDARD_PIPELINE
    assert_valid(text)
    if message := directive("ERROR", source):
        with pytest.raises(splitter.UnsupportedError, match=re.escape(message)) as declined:
            splitter.split(text, passes)
        assert declined.value.line > 0
        return

    output = splitter.split(text, passes)
    assert_valid(output)
    filecheck = Path(sys.executable).with_name("filecheck")
    checked = subprocess.run([filecheck, case], input=output, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr + output
    verdict = oracle.check(text, output, steps=300_000)
    assert verdict.verdict != "different", verdict.message
    if expected := directive("PRINTS", source):
        assert verdict.verdict == "same" or verdict.gap == "out-of-steps", verdict.message
        assert run_natively(output).split() == expected.split()
