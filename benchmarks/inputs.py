"""The inputs of the benchmarks, all in LLVM 22's IR. Those that are built are kept in `build/benchmarks`.

They need `opt-22` and `clang++-22` on PATH, and the asio headers.
"""

import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from splitter.versions import UntranslatableError, translate

ROOT = Path(__file__).resolve().parent.parent
CORPUS = ROOT / "tests" / "corpus"
BUILT = ROOT / "build" / "benchmarks"


def saved(name: str, text: str) -> Path:
    BUILT.mkdir(parents=True, exist_ok=True)
    path = BUILT / name
    path.write_text(text)
    return path


def spelt(text: str, versions: Iterable[int]) -> list[tuple[int, Path]]:
    """A file for each of the versions that can express the text."""
    files = []
    for version in versions:
        with suppress(UntranslatableError):
            translated = translate(text, version).text
            files.append((version, saved(f"spelt-{crc32(text.encode()):x}-{version}.ll", translated)))
    return files


def small() -> Path:
    """A case of some 60 lines."""
    return saved("small.ll", translate((CORPUS / "cases" / "alias-gep-before-begin.ll").read_text(), 22).text)


def report() -> Path:
    """The report of 6,986 lines, which opt-22 splits into an invalid module."""
    return CORPUS / "reports" / "async_exceptions_large.llvm22.ll"


def applications() -> list[Path]:
    """Those of `tests/corpus/apps` that need only the standard library."""
    sources = sorted((CORPUS / "apps").glob("*.cpp"))
    return [source for source in sources if not source.name.startswith(("asio", "cobalt", "doctest"))]


def program(name: str, *flags: str) -> Path:
    """One of the corpus's C++ files, as clang gives it to the coroutine passes."""
    path = BUILT / f"{name}{''.join(flags)}.ll"
    if not path.exists():
        unsplit = ["-std=c++20", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-"]
        command = ["clang++-22", *unsplit, *flags, str(next(CORPUS.rglob(f"{name}.cpp")))]
        saved(path.name, subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    return path


def asio() -> Path:
    """9.5 MB."""
    return program("asio_pipeline", "-O2", "-g")


def huge() -> Path:
    """95 MB: ten copies of the asio module, each with symbols and metadata of its own, linked into one."""
    path = BUILT / "huge.ll"
    if not path.exists():
        text = asio().read_text()
        copies = [saved(f"copy{number}.ll", _renamed(text, number)) for number in range(10)]
        subprocess.run(["llvm-link-22", "-S", "-o", path, *copies], check=True)
        for copy in copies:
            copy.unlink()
    return path


def _renamed(text: str, number: int) -> str:
    defined = set(re.findall(r'(?m)^(?:define [^@]*@|\$|@(?!llvm\.)(?=\S+ = (?!external)))("[^"]+"|[\w.$]+)', text))

    def rename(found: re.Match[str]) -> str:
        name = found[2]
        if name not in defined or not number:
            return found[0]
        return f'{found[1]}{name[:-1]}.{number}"' if name.endswith('"') else f"{found[0]}.{number}"

    text = re.sub(r'([@$])("[^"\n]+"|[\w.$]+)', rename, text)
    return re.sub(r'(identifier: "|!DIFile\(filename: ")', rf"\g<1>{number}", text)


def standard() -> dict[str, Path]:
    return {"60 lines": small(), "6,986 lines": report(), "9.5 MB": asio(), "95 MB": huge()}
