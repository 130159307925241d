"""What a program of LLVM's is: its version, the libraries that it loads, and a hash of all that is LLVM in them."""

import contextlib
import functools
import hashlib
import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import msgspec

from .launching import program

VERSION = re.compile(r"(?:LLVM|clang) version (\d+(?:\.\d+)*)")
# The loader says what it loads, also for the program behind a wrapper script: glibc's words, then macOS's.
TRACING = {"LD_DEBUG": "libs", "DYLD_PRINT_LIBRARIES": "1"}
LOADED = re.compile(r"(?:calling init: |initialize program: |^dyld\[\d+\]: <\S+> )(/.*)", re.MULTILINE)
LOADER_LINE = re.compile(r"^(?:\s*\d+:\t|dyld\[).*\n?", re.MULTILINE)
SYSTEM_LIBRARY = re.compile(r"(?!libLLVM|libclang|libPolly).*\.(?:so|dylib)\b")
PROBE_SECONDS = 30

Stamp = tuple[int, int, int, int]


@dataclass(frozen=True)
class Binary:
    """`version` is empty for a program that is not LLVM's, or does not start; `complaint` then says why."""

    version: str
    identity: str
    loads: tuple[str, ...]
    stamps: dict[str, Stamp | None]  # of the files behind `identity`
    complaint: str = ""

    def is_current(self) -> bool:
        return all(stamp_of(path) == stamp for path, stamp in self.stamps.items())


class Catalogue:
    """Remembers binaries in a file, since hashing libLLVM takes far longer than seeing that it has not changed."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._lock = threading.Lock()
        self._known: dict[str, Binary] = {}

    def describe(self, paths: Iterable[str]) -> dict[str, Binary]:
        paths = list(dict.fromkeys(paths))
        with self._lock:
            if self._stale(paths):
                with contextlib.suppress(OSError, msgspec.DecodeError):  # a cache that is lost is made again
                    self._known |= msgspec.json.decode(self._file.read_bytes(), type=dict[str, Binary])
            probed = {}
            if stale := self._stale(paths):
                with ThreadPoolExecutor() as pool:
                    probed = dict(zip(stale, pool.map(_probe, stale), strict=True))
                # A program that did not start may do so next time.
                if started := {path: binary for path, binary in probed.items() if binary.version}:
                    self._known |= started
                    with contextlib.suppress(OSError):
                        write_atomically(self._file, msgspec.json.encode(self._known))
            return {path: probed.get(path) or self._known[path] for path in paths}

    def _stale(self, paths: list[str]) -> list[str]:
        return [path for path in paths if path not in self._known or not self._known[path].is_current()]


def write_atomically(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=file.parent, prefix=".draft-", delete=False) as draft:
        draft.write(content)
    os.replace(draft.name, file)


def stamp_of(path: str) -> Stamp | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _probe(path: str) -> Binary:
    """Runs the program, which is the user's own and gets no input, outside the sandbox."""
    command = program(path)
    try:
        answer = subprocess.run(
            [*command, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            env=TRACING,
            timeout=PROBE_SECONDS,
        )
        version = VERSION.search(answer.stdout)
        if not version:
            said = LOADER_LINE.sub("", answer.stderr + answer.stdout).strip().partition("\n")[0]
            return Binary("", "", (), {}, f"its --version names no LLVM version: {said[:200] or 'it prints nothing'}")

        # Links stay unresolved here: a link that is pointed at another build must show as a change.
        loads = sorted(set(LOADED.findall(answer.stderr)) - {path, command[0]})
        own = [file for file in loads if os.path.isfile(file) and not SYSTEM_LIBRARY.match(os.path.basename(file))]
        stamps = {file: stamp_of(file) for file in (path, *own)}
        hashes = sorted({_hash(os.path.realpath(file), stamp) for file, stamp in stamps.items()})
    except (OSError, subprocess.TimeoutExpired) as error:
        return Binary("", "", (), {}, f"it does not run: {error}")
    return Binary(version[1], hashlib.sha256(b"".join(hashes)).hexdigest(), tuple(loads), stamps)


@functools.lru_cache(maxsize=256)
def _hash(path: str, stamp: Stamp | None) -> bytes:
    """A toolchain's programs share their libLLVM."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
