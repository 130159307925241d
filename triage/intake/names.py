"""What the name of a file says."""

import re
from collections.abc import Collection
from pathlib import Path

CPP_ENDINGS = (".cpp", ".cc", ".cxx", ".c++", ".ii")
ENDINGS = (".ll", ".bc", *CPP_ENDINGS)
HEADER_ENDINGS = (".h", ".hh", ".hpp", ".hxx", ".h++", ".inc", ".inl", ".ipp", ".tcc", ".tpp", ".def", ".cuh")
_ALL_ENDINGS = re.compile(f"(?:{'|'.join(map(re.escape, [*ENDINGS, '.sh', '.txt', '.md']))})+$", re.IGNORECASE)


def ends_in(name: str, endings: tuple[str, ...]) -> bool:
    """Trackers want a .txt after an attachment's own ending."""
    return name.lower().removesuffix(".txt").endswith(endings)


def stem_of(name: str) -> str:
    return _ALL_ENDINGS.sub("", name)


def name_of(path: Path) -> str:
    """What the case that is read from this file is called."""
    return "stdin.ll" if str(path) == "-" else path.name


def is_header(name: str) -> bool:
    return ends_in(name, HEADER_ENDINGS)


def companions(names: Collection[str]) -> set[str]:
    """Those of several files that are no reports of their own: headers, and the script that goes with a source."""
    sources = {stem_of(name) for name in names if ends_in(name, CPP_ENDINGS)}
    found = {name for name in names if is_header(name) or (ends_in(name, (".sh",)) and stem_of(name) in sources)}
    return found if found != set(names) else set()
