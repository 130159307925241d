"""Reads compile_commands.json. No command in it is ever run."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import msgspec

from splitter import input
from splitter.ir.errors import IRError
from triage.intake.disk import read_bytes
from triage.intake.names import CPP_ENDINGS
from triage.sandbox.limits import Limits

SOURCE_ENDINGS = (*CPP_ENDINGS, ".cp", ".cppm", ".ixx", ".cxxm")
DEEPEST_BUILD_FOLDER = 3  # as in out/build/release


class Entry(msgspec.Struct, frozen=True):
    directory: str
    file: str
    arguments: tuple[str, ...] = ()
    command: str = ""

    @property
    def source(self) -> str:
        return os.path.normpath(os.path.join(self.directory, self.file))


@dataclass(frozen=True)
class Database:
    """The commands that compile C++. Their `directory` is absolute."""

    location: str
    root: str  # the folder that the project's files are named from
    entries: dict[str, Entry]  # by the file's name; one that is compiled again is "a.cpp (2)"

    @property
    def name(self) -> str:
        return os.path.basename(self.root) or "project"


def read(path: Path, limits: Limits) -> Database:
    """Raises IRError."""
    text = input.decode(read_bytes(path, limits.file_size)).text
    try:
        listed = msgspec.json.decode(text, type=list[Entry])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise IRError(f"this is no compile_commands.json, a list of commands: {error}") from None

    folder = os.path.dirname(os.path.realpath(path))
    placed = (msgspec.structs.replace(entry, directory=os.path.join(folder, entry.directory)) for entry in listed)
    entries = [entry for entry in dict.fromkeys(placed) if _is_cpp(entry)]
    if not entries:
        raise IRError("none of its commands compiles C++")

    root = _root(folder, [entry.source for entry in entries])
    named = {}
    seen: Counter[str] = Counter()
    for entry in entries:
        name = os.path.relpath(entry.source, root)
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} ({seen[name]})"] = entry
    return Database(os.path.realpath(path), root, named)


def _is_cpp(entry: Entry) -> bool:
    """CMake compiles a precompiled header through an empty source, which is of no interest."""
    words = f"{entry.command} {' '.join(entry.arguments)} "
    if "c++-header" in words:
        return False
    return entry.file.lower().endswith(SOURCE_ENDINGS) or entry.file.endswith(".C") or " -x c++ " in words


def _root(build: str, sources: list[str]) -> str:
    """The nearest folder above the build that has most of the sources. Some may be a library's, from anywhere."""
    written = [source for source in sources if not Path(source).is_relative_to(build)] or sources
    for folder in [Path(build), *Path(build).parents[:-1]][: DEEPEST_BUILD_FOLDER + 1]:
        if 2 * sum(source.startswith(f"{folder}/") for source in written) > len(written):
            return str(folder)
    return os.path.commonpath(list(map(os.path.dirname, written)))
