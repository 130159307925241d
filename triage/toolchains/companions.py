"""Which clang and which llc belong to a toolchain."""

import os
from pathlib import Path

from .implementations import is_library


def beside(opt: str, name: str) -> str:
    """The real path of the program that came with this opt or libLLVM. Empty if there is none, or it is stale."""
    folder = Path(opt).parent
    program = (folder.parent / "bin" if is_library(opt) else folder) / name
    return os.path.realpath(program) if program.is_file() and not _is_stale(program) else ""


def _is_stale(program: Path) -> bool:
    """`ninja opt` leaves the other programs of a build folder as they were, with the passes of an earlier commit."""
    build = program.parent.parent
    if not (build / "CMakeCache.txt").exists():
        return False
    archives = (build / "lib" / f"libLLVM{part}.a" for part in ("Support", "Core", "Analysis", "Coroutines", "Passes"))
    return any(archive.exists() and archive.stat().st_mtime > program.stat().st_mtime for archive in archives)
