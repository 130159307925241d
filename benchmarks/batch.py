"""`corotriage run` on a folder of small files, beside a bare parallel loop over the same opts."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from splitter.versions import translate

from . import inputs
from .measuring import PASSES, Figure, our_command, time_call, time_command

VERSIONS = (20, 21, 22)
FILES = 140


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, by_hand = _write_files(Path(scratch))
        bare = time_call(lambda: run_by_hand(by_hand), rounds=1)

        corotriage, home = our_command("corotriage"), str(Path(scratch, "home"))
        time_command(corotriage, "toolchains", "list", rounds=1, COROTRIAGE_HOME=home)
        batch = [corotriage, "run", "--json", "--no-oracle", *(f"--impl=opt-{each}" for each in VERSIONS), folder]
        size = f"{FILES} files on {len(VERSIONS)} versions"
        for feature in ("batch", "the same batch again"):
            ours = time_command(*batch, rounds=1, COROTRIAGE_HOME=home)
            yield Figure(feature, "corotriage run", size, ours, "a parallel opt loop", bare)

        ours = time_command(corotriage, "regressions", "opt-21", "opt-22", rounds=1, COROTRIAGE_HOME=home)
        yield Figure("regressions, with the oracle", "corotriage regressions", f"{FILES} cases", ours)


def run_by_hand(jobs: list[tuple[int, Path]]) -> None:
    """Each file on its version of opt, on all cores."""

    def split(job: tuple[int, Path]) -> None:
        subprocess.run([f"opt-{job[0]}", "-S", PASSES, job[1]], capture_output=True)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(split, jobs))


def _write_files(scratch: Path) -> tuple[Path, list[tuple[int, Path]]]:
    """Distinct files that opt splits without failing, and each as every version reads it."""
    runnable = (path.with_suffix(".ll") for path in sorted((inputs.CORPUS / "cases").glob("*.stdout")))
    texts = [text for path in runnable if _splits(text := path.read_text())]
    folder = scratch / "reports"
    folder.mkdir()
    by_hand = []
    for number in range(FILES):
        text = f"{texts[number % len(texts)]}\n@copy = global i32 {number}\n"
        (folder / f"{number}.ll").write_text(text)
        for version in VERSIONS:
            spelt = scratch / f"{number}.{version}.ll"
            spelt.write_text(translate(text, version).text)
            by_hand.append((version, spelt))
    return folder, by_hand


def _splits(text: str) -> bool:
    command = ["opt-22", "-disable-output", "-disable-symbolication", PASSES]
    return subprocess.run(command, input=translate(text, 22).text.encode(), capture_output=True).returncode == 0
