"""Gathers a source's own headers from the disk, keeping where they lie in relation to each other.

A report may be a stranger's, and its case may go to a server. So an #include takes along only what is named like C++,
or has no ending and lies below a folder that the flags name.
"""

import functools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from splitter import input
from splitter.ir.errors import IRError
from splitter.size_limit import in_megabytes, read_limited
from triage.clang.flags import Flags
from triage.clang.unit import Unit, source_text
from triage.sandbox.limits import Limits
from triage.toolchains.registry import Registry

from .names import HEADER_ENDINGS
from .neighbours import Include, forced_includes, includes, is_system, still_needed

INCLUDED_ENDINGS = (*HEADER_ENDINGS, ".c", ".cc", ".cpp", ".cxx")
ORDER = ("-iquote", "-I", "-isystem", "-idirafter")
ABSOLUTE_INCLUDE = re.compile(r'(#[ \t]*include[ \t]*)["<](/[^">\n]+)[">]')
ENTERED = re.compile(r"^\.+ (.+)", re.MULTILINE)  # as clang -H prints it


@dataclass(frozen=True)
class Disk:
    """`source` is the report's file. Relative paths in its flags start from `start`."""

    source: Path
    start: Path
    registry: Registry
    limits: Limits
    root: str = ""  # a folder that the unit's paths start from, unless a header lies outside it

    def file(self, name: str) -> bytes | None:
        for path in (self.source.parent / name, self.source.parent / f"{name}.txt"):
            if os.path.isfile(path):
                return read_bytes(path, self.limits.file_size, path.name)
        return None

    def completed(self, unit: Unit) -> Unit:
        source = os.path.abspath(self.source)
        flags = unit.flags.with_paths(self._absolute)
        search = HeaderSearch(flags, self.limits)
        defined = includes("\n".join(f"#define {word}" for word in flags.words if word.startswith("-D")))
        search.follow(source, [*forced_includes(flags), *defined, *includes(unit.text)])
        if search.met_a_macro:
            search.add(self._entered(unit, flags, search))
        search.texts.pop(source, None)

        used = [folder for _, folder in search.folders if folder in search.used]
        root = os.path.commonpath([*map(os.path.dirname, [source, *search.texts]), *used, *filter(None, [self.root])])
        paths = [os.path.dirname(source), *search.texts, *used]
        top = "unit" if any(os.path.relpath(path, root)[0] in "-@=" for path in paths) else ""  # or it would be a flag

        def inside(path: str) -> str:
            return os.path.normpath(os.path.join(top, os.path.relpath(path, root)))

        def moved(kind: str, path: str) -> str:
            return inside(path) if path in used or path in search.texts else still_needed(kind, path)

        headers = {inside(path): search.made_relative(path, text) for path, text in search.texts.items()}
        path = inside(os.path.join(os.path.dirname(source), unit.path))
        return Unit(
            path, search.made_relative(source, unit.text), flags.with_paths(moved), headers, unit.is_preprocessed
        )

    def _absolute(self, kind: str, given: str) -> str:
        path = os.path.abspath(self.start / os.path.expanduser(given))
        return given if kind == "-include" and not os.path.isfile(path) else path

    def _entered(self, unit: Unit, flags: Flags, search: "HeaderSearch") -> list[str]:
        """Only a preprocessor can tell which file a macro names."""
        from triage.clang import compiling
        from triage.sandbox import processes

        compiler = self.registry.compiler()
        if compiler is None:
            return []
        folder = os.path.dirname(os.path.abspath(self.source))
        workspace = compiling.Workspace(Unit(unit.path, unit.text, flags), folder)
        grants = workspace.grants(compiler)
        grants = replace(grants, read=(*grants.read, *search.texts, *(path for _, path in search.folders)))
        command = [*workspace.command(compiler, ("-E", "-H", "-o", os.devnull))[:-1], "-"]
        finished = processes.run(command, unit.text.encode(), grants, self.limits)
        return [os.path.normpath(os.path.join(folder, path)) for path in ENTERED.findall(finished.stderr)]


class HeaderSearch:
    """Follows #include lines as clang would, outside the system's folders."""

    def __init__(self, flags: Flags, limits: Limits) -> None:
        own = [(kind, path) for kind, path in flags.paths if kind in ORDER and not is_system(path)]
        self.folders = sorted(own, key=lambda each: ORDER.index(each[0]))
        self.used: set[str] = set()
        self.texts: dict[str, str] = {}
        self.met_a_macro = False
        self._seen: set[tuple[str, Include]] = set()
        self._room = self._limit = limits.file_size

    def follow(self, includer: str, wanted: list[Include]) -> None:
        waiting = [(includer, wanted)]
        while waiting:
            includer, wanted = waiting.pop()
            for include in wanted:
                for path in self._new_files(os.path.dirname(includer), include):
                    waiting.append((path, self._take(path)))

    def add(self, paths: list[str]) -> None:
        """Those that clang itself has entered: its own, and the system's, lie below none of our folders."""
        known = {folder for folder, _ in self._seen}
        for path in dict.fromkeys(paths):
            above = [folder for _, folder in self.folders if path.startswith(f"{folder}/")]
            is_own = above or os.path.dirname(path) in known
            if is_own and path not in self.texts and _may_travel(path, "".join(above[:1])):
                self.used.update(above)
                self.follow(path, self._take(path))

    def made_relative(self, includer: str, text: str) -> str:
        """Precompiled headers and unity builds include by absolute paths, which lead nowhere on a worker."""

        def relative(found: re.Match[str]) -> str:
            path = os.path.normpath(found[2])
            return f'{found[1]}"{os.path.relpath(path, os.path.dirname(includer))}"' if path in self.texts else found[0]

        return ABSOLUTE_INCLUDE.sub(relative, text) if '"/' in text or "include </" in text else text

    def _new_files(self, beside: str, include: Include) -> Iterator[str]:
        if (beside, include) in self._seen:
            return
        self._seen.add((beside, include))
        if not include.spelling:
            self.met_a_macro = True
            return
        folders = [folder for kind, folder in self.folders if include.is_quoted or kind != "-iquote"]
        for folder in [""] * include.is_quoted + folders:
            path = os.path.normpath(os.path.join(folder or beside, include.spelling))
            if _may_travel(path, folder or next((each for each in folders if path.startswith(f"{each}/")), "")):
                self.used.add(folder)
                if path not in self.texts:
                    yield path
                if not include.is_next:
                    return

    def _take(self, path: str) -> list[Include]:
        status = os.stat(path)
        self._room -= status.st_size
        if self._room < 0:
            raise IRError(f"its headers together are larger than the limit of {in_megabytes(self._limit)}")
        self.texts[path], wanted = _header(path, status.st_mtime_ns, status.st_size)
        return wanted


def _may_travel(path: str, named_folder: str) -> bool:
    if not os.path.isfile(path) or is_system(path):
        return False
    real = os.path.realpath(path)
    if real.lower().endswith(INCLUDED_ENDINGS):
        return True
    return bool(named_folder) and "." not in os.path.relpath(real, os.path.realpath(named_folder))


@functools.lru_cache(maxsize=2048)
def _header(path: str, _changed: int, size: int) -> tuple[str, list[Include]]:
    """The files of one project share most of their headers."""
    try:
        text = source_text(input.decode(read_bytes(path, size)).text)
    except IRError as error:
        raise IRError(f"{path}: {error}") from None
    return text, includes(text)


def read_bytes(path: str | Path, most: int, called: str = "the file") -> bytes:
    """Raises IRError."""
    try:
        with open(path, "rb") as file:
            return read_limited(file, most)
    except OSError as error:
        raise IRError(f"{called} cannot be read: {error.strerror}") from error
