"""Making a test and a report of a stored case, beside the run of opt that they are about."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator

from benchmarks import inputs
from benchmarks.measuring import PASSES, Figure, our_command, time_command

ABORTED = -6  # how opt ends on the report


def measure() -> Iterator[Figure]:
    miscompile = inputs.CORPUS / "cases" / "lifetime-restarted-in-one-block.ll"
    corotriage = our_command("corotriage")
    with tempfile.TemporaryDirectory() as home:
        for size, path in {"a small miscompile": miscompile, "6,986 lines": inputs.report()}.items():
            run = [str(corotriage), "run", "--json", "--impl=splitter", "--impl=opt-22", str(path)]
            stored = subprocess.run(run, env={**os.environ, "COROTRIAGE_HOME": home}, capture_output=True, check=True)
            case = json.loads(stored.stdout)["cases"][0]["id"]
            opt = time_command("opt-22", "-S", "-disable-symbolication", PASSES, path, exits=(0, 1, ABORTED))
            for form in ("lit", "markdown"):
                ours = time_command(corotriage, "report", case, "--format", form, COROTRIAGE_HOME=home)
                yield Figure(f"report, {form}", "command", size, ours, "opt-22", opt)
