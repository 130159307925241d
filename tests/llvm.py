"""Real LLVM as the tests' ground truth: opt, the verifier, clang and native runs."""

import functools
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from splitter.releases import OLDEST, SPLITTER_SPELLING

CORPUS = Path(__file__).parent / "corpus"
PIPELINE = "coro-early,cgscc(coro-split),coro-cleanup"
VERSIONS = range(OLDEST, SPLITTER_SPELLING + 1)  # those that have an opt


def opt(text, *flags, version=22):
    command = [f"opt-{version}", "-S", "-disable-symbolication", *flags]
    if version not in VERSIONS:  # it has only its library
        (library,) = Path(shutil.which(f"clang++-{version}")).resolve().parents[1].glob(f"lib/libLLVM.so.{version}*")
        command = [sys.executable, "-m", "triage.repeat", library, "-S", *flags]
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=120)


def opt_split(text, version=22):
    done = opt(text, f"-passes={PIPELINE}", version=version)
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_valid(text, version=22):
    done = opt(text, "-passes=verify", "-disable-output", version=version)
    assert done.returncode == 0 and "invalid debug info" not in done.stderr, done.stderr


@functools.cache
def compiled(name, *flags):
    """A program of the corpus, as clang 22 gives it to the coroutine passes."""
    unsplit = ["-std=c++20", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-"]
    command = ["clang++-22", *unsplit, *flags, CORPUS / "programs" / f"{name}.cpp"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def run_natively(text):
    """What a split module of our own prints."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program")
        subprocess.run(["clang++-22", "-O0", "-w", "-x", "ir", "-", "-o", program], input=text, text=True, check=True)
        return subprocess.run([program], capture_output=True, text=True, timeout=30, check=True).stdout
