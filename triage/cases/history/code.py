"""Which code of ours an answer rests on: all that the answering module imports, without comments and docstrings.

The source is read with regular expressions, since parsing it would cost every command a second. Tests hold them to
what Python's parser and the import linter find.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec
from django.conf import settings

from triage.toolchains.binaries import stamp_of, write_atomically

ROOT = Path(__file__).resolve().parents[3]
PACKAGES = ("splitter", "triage")

JUDGE = "triage.judging"
# The only way from there to the splitter, whose code has no say in the results of others.
SPLITTER = "triage.running.implementations.corosplit"
RULES = "splitter.rules"

_LONG_STRING = r'"""[^"\\]*+(?:(?:\\.|"(?!""))[^"\\]*+)*"""'
_OTHER_STRING = r"\'{3}.*?\'{3}|\"(?:[^\"\\]++|\\.)*\"|'(?:[^'\\]++|\\.)*'"
_DOCSTRING = rf"(?<=:)\n +r?{_LONG_STRING}$"
_CODE = rf"(?:[^\"'#\n]++|(?!{_DOCSTRING})\n|{_LONG_STRING}|{_OTHER_STRING})+"
_CODE_OR_REMARK = re.compile(rf"({_CODE})|{_DOCSTRING}|#[^\n]*+", re.DOTALL | re.MULTILINE)
_MODULE_DOCSTRING = re.compile(rf"\Ar?{_LONG_STRING}", re.DOTALL)
_IMPORT = re.compile(r"\n *(?:from (\.*)([\w.]*) )?import (\([^)]*|.*)")
_IMPORTS_BY_NAME = 'import_module(f"{__'


def judging(*, of_splitter: bool) -> str:
    """Changes whenever a run might come out differently, the oracle's say included."""
    return fingerprint(JUDGE, SPLITTER, RULES) if of_splitter else fingerprint(JUDGE)


def current() -> tuple[str, str]:
    """What `Run.judged_by` is for the results of this version."""
    return judging(of_splitter=False), judging(of_splitter=True)


@cache
def fingerprint(*roots: str) -> str:
    """Kept in a file for as long as no file of ours changes, since reading them all would slow every command down."""
    file, question = settings.HOME / "fingerprints.json", " ".join([_stamp_of_all_files(), *roots])
    known: dict[str, str] = {}
    with suppress(OSError, msgspec.DecodeError):  # a cache that is lost is made again
        known = msgspec.json.decode(file.read_bytes(), type=dict[str, str])
    if question not in known:
        sources = (f"{module}\0{_code_of(module)}\0" for module in sorted(needed_by(*roots)))
        known = {asked: answer for asked, answer in known.items() if asked.startswith(_stamp_of_all_files())}
        known[question] = hashlib.sha256("".join(sources).encode()).hexdigest()[:32]
        with suppress(OSError):
            write_atomically(file, msgspec.json.encode(known))
    return known[question]


@cache
def _stamp_of_all_files() -> str:
    stamps = []
    for package in PACKAGES:
        for folder, below, names in os.walk(ROOT / package):
            below[:] = [name for name in below if name != "__pycache__"]
            paths = [os.path.join(folder, name) for name in names if name.endswith(".py")]
            stamps += [(path, stamp_of(path)) for path in paths]
    return hashlib.sha256(repr(sorted(stamps)).encode()).hexdigest()


def needed_by(*roots: str) -> set[str]:
    """These modules and all of ours that they import, directly or not."""
    found, waiting = set(roots), list(roots)
    while waiting:
        imported = _imports_of(waiting.pop()) - found - {SPLITTER}
        found |= imported
        waiting += imported
    return found


def without_remarks(source: str) -> str:
    """Blank lines go too."""
    code = "".join(_CODE_OR_REMARK.findall(_MODULE_DOCSTRING.sub("", source)))
    return "\n".join(filter(None, map(str.rstrip, code.split("\n"))))


@cache
def _file_of(module: str) -> Path | None:
    package = module.rpartition(".")[0]
    if package and not _is_package(package):  # as with most names that are imported
        return None
    path = os.path.join(ROOT, *module.split("."))
    found = next(filter(os.path.isfile, [f"{path}.py", f"{path}/__init__.py"]), None)
    return Path(found) if found else None


@cache
def _is_package(name: str) -> bool:
    return os.path.isdir(os.path.join(ROOT, *name.split(".")))


@cache
def _code_of(module: str) -> str:
    file = _file_of(module)
    if file is None:
        raise ModuleNotFoundError(module)
    return without_remarks(file.read_text(encoding="utf-8"))


@cache
def _imports_of(module: str) -> frozenset[str]:
    return frozenset(filter(_file_of, _named_in(module)))


def _named_in(module: str) -> Iterator[str]:
    file, code = _file_of(module), _code_of(module)
    assert file is not None
    package = file.parts[len(ROOT.parts) : -1]
    if _IMPORTS_BY_NAME in code:
        yield from (".".join([*package, sibling.stem]) for sibling in file.parent.glob("[!_]*.py"))
    for dots, origin, names in _IMPORT.findall("\n" + code):
        base = [*package[: len(package) + 1 - len(dots)]] if dots else []
        base += filter(None, [origin])
        if not dots and not (origin or names).startswith(PACKAGES):
            continue
        for name in re.findall(r"([\w.]+)(?: as \w+)?", names):
            submodule = ".".join([*base, name])
            yield submodule if _file_of(submodule) else ".".join(base)
