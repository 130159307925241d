"""A translation unit: all that a clang needs apart from the system's headers."""

import hashlib
import posixpath
import re
from itertools import filterfalse

import msgspec

from splitter.ir.errors import IRError

from .flags import Flags

LONGEST_PATH = 1024
MOST_HEADERS = 20_000
UNDECODED_BYTES = {0xDC00 + byte: f"\\{byte:o}" for byte in range(0x80, 0x100)}


class Unit(msgspec.Struct, frozen=True):
    """Paths are relative to the folder that clang runs in, and stay inside it. So do those in the flags."""

    path: str  # of the source
    text: str
    flags: Flags
    headers: dict[str, str] = {}  # the text of each of its own, by path
    is_preprocessed: bool = False  # and so tied to the builtins of the clang that did it

    def __post_init__(self) -> None:
        if len(self.headers) > MOST_HEADERS:
            raise IRError(f"it has more headers than the limit of {MOST_HEADERS:,}")
        paths = [self.path, *self.headers]
        for path in filterfalse(_is_plain, paths):
            raise IRError(f"{path[:200]!r} cannot be the path of a source or a header: it must be plain and relative")
        folders = {
            path[: slash.start()]
            for path in (*paths, *(f"{each}/" for each in self.folders))
            for slash in re.finditer("/", path)
        }
        if clashes := folders.intersection(paths) | ({self.path} & self.headers.keys()):
            raise IRError(f"two of its files need the path {min(clashes)!r}")

    @property
    def digest(self) -> str:
        """The same for the same content, whatever the source's own file is called."""
        headers = sorted((path, _hash(text)) for path, text in self.headers.items())
        parts = (posixpath.dirname(self.path), _hash(self.text), self.flags.words, headers, self.is_preprocessed)
        return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()

    @property
    def folders(self) -> list[str]:
        """Those that the flags search. One may be empty, and still lead somewhere with `..`."""
        return [path for kind, path in self.flags.paths if kind != "-include" and _is_plain(path)]

    @property
    def files(self) -> dict[str, str]:
        return {self.path: self.text, **self.headers}


def source_path(path: str) -> str:
    """A path that clang cannot take for a flag or for a file of flags, from a name that anyone chose."""
    folder, name = posixpath.split(path)
    name = re.sub(r"^-|[^\w.+ -]", "_", name[-60:].lstrip(". ")) or "source.cpp"
    return posixpath.join(re.sub("^[-@]", "_", folder), name)


def source_text(decoded: str) -> str:
    """Bytes that are not UTF-8 can only be in a comment or a literal, and in a literal their escape means the same."""
    return decoded if decoded.isascii() else decoded.translate(UNDECODED_BYTES)


def _is_plain(path: str) -> bool:
    parts = path.split("/")
    is_inside = not {"", ".", ".."}.intersection(parts)
    fits = len(path) <= LONGEST_PATH and path.isprintable() and all(len(part.encode()) <= 255 for part in parts)
    return is_inside and fits


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
