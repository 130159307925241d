"""The files that come with a source: those around it on disk, or those of the same upload.

Headers are found by reading #include lines, whatever conditions they stand under, so that a case also has those which
only another version of clang would include.
"""

import glob
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from splitter import input
from triage.clang.flags import SEARCH, Flags
from triage.clang.unit import Unit, source_text

SYSTEM_FOLDERS = ("/usr/include", "/usr/local/include")
DIRECTIVE = re.compile(r"^[ \t]*+#[ \t]*+(include(?:_next)?|import|define|if|elif)\b((?>(?:.*\\\n)*).*)", re.MULTILINE)
NAMED = re.compile(r'"([^"\n]{1,300})"|<([\w./+-]{1,300})>')


class Include(NamedTuple):
    spelling: str  # empty where a macro gives it
    is_quoted: bool
    is_next: bool = False


class Neighbours(Protocol):
    def file(self, name: str) -> bytes | None:
        """The one of this name that lies beside the report."""

    def completed(self, unit: Unit) -> Unit:
        """The unit with its own headers, and with paths in its flags that lead to them."""


def includes(text: str) -> list[Include]:
    """Also what a macro or __has_include names: most of that will be no file."""
    found = []
    for directive, rest in DIRECTIVE.findall(text):
        is_include = directive.startswith(("include", "import"))
        if is_include and not rest.lstrip().startswith(("<", '"')):
            found.append(Include("", False))
        names = NAMED.findall(rest)[: 1 if is_include else None]
        found += [Include(quoted or angled, bool(quoted), directive == "include_next") for quoted, angled in names]
    return found


def forced_includes(flags: Flags) -> list[Include]:
    return [Include(path, is_quoted=True) for kind, path in flags.paths if kind == "-include"]


def is_system(path: str) -> bool:
    """The worker that compiles has these folders itself."""
    return f"{posixpath.normpath(path)}/".startswith(tuple(f"{folder}/" for folder in SYSTEM_FOLDERS))


def still_needed(kind: str, path: str) -> str:
    """For `Flags.with_paths`: of the paths that lead to none of a case's own files, most go."""
    return path if kind == "-include" or is_system(path) else ""


@dataclass(frozen=True)
class Uploaded:
    """An upload has no folders, so each header is put where the #include lines look for it."""

    files: Mapping[str, bytes] = field(default_factory=dict)

    def file(self, name: str) -> bytes | None:
        return self.files.get(name, self.files.get(f"{name}.txt"))

    def completed(self, unit: Unit) -> Unit:
        words, forced = unit.flags.with_paths(still_needed).words, forced_includes(unit.flags)
        texts, uses = self._included([(unit.path, each) for each in (*forced, *includes(unit.text))], unit.path)
        paths: dict[str, str] = {}
        for _, include in sorted(uses, key=lambda use: len(_inside(use[1].spelling))):
            paths[posixpath.basename(include.spelling)] = _inside(include.spelling)
        folders = set()
        for includer, include in uses:
            path = paths[posixpath.basename(include.spelling)]
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(paths.get(includer, "")), include.spelling))
            if not (include.is_quoted and beside == path):
                climbs = posixpath.normpath(include.spelling).count("../")
                folders.add(posixpath.normpath(path.removesuffix(_inside(include.spelling)) + "./" + "below/" * climbs))

        flags = Flags((*words, *(f"-I{folder}" for folder in sorted(folders) if SEARCH.fullmatch(f"-I{folder}"))))
        return Unit(unit.path, unit.text, flags, {paths[name]: text for name, text in texts.items()})

    def _included(
        self, waiting: list[tuple[str, Include]], source: str
    ) -> tuple[dict[str, str], list[tuple[str, Include]]]:
        """The text of each header by its name, and each use of one with the name of the file that has it."""
        texts, uses = {}, []
        while waiting:
            includer, include = waiting.pop()
            name = posixpath.basename(include.spelling)
            data = self.file(name) if name != source and not include.spelling.startswith("/") else None
            if data is None or _is_the_systems(include):
                continue
            uses.append((includer, include))
            if name not in texts:
                texts[name] = source_text(input.decode(data).text)
                waiting += [(name, each) for each in includes(texts[name])]
        return texts, uses


def _is_the_systems(include: Include) -> bool:
    """<sys/time.h> does not mean an uploaded time.h."""
    if include.is_quoted or "/" not in include.spelling:
        return False
    return any(
        glob.glob(f"{folder}/{below}{_inside(include.spelling)}") for folder in SYSTEM_FOLDERS for below in ("", "*/")
    )


def _inside(spelling: str) -> str:
    return re.sub(r"^(?:\.\./)+", "", posixpath.normpath(spelling))
