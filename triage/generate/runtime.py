"""The globals, small functions and declarations in runtime.ll, of which a program gets those that it refers to."""

import re
from functools import cache
from importlib.resources import files

from splitter.ir.strings import STRING

PIECE = re.compile(r"^(?:;.*\n)*(?:define (?s:.*?)^\}|@.*|declare .*)", re.MULTILINE)
SYMBOL = re.compile(rf"@(?:{STRING}|[\w.]+)")


@cache
def _library() -> dict[str, tuple[str, list[str]]]:
    """Each piece by its name, which is the first symbol in it, with its text and the symbols that it refers to."""
    library = {}
    for piece in PIECE.findall(files(__package__).joinpath("runtime.ll").read_text("utf-8")):
        name, *references = SYMBOL.findall(piece)
        library[name] = (piece, references)
    return library


def needed_by(text: str) -> str:
    library = _library()
    needed: set[str] = set()
    pending = set(SYMBOL.findall(text))
    while pending:
        name = pending.pop()
        if name in library and name not in needed:
            needed.add(name)
            pending.update(library[name][1])
    pieces = [piece for name, (piece, _) in library.items() if name in needed]
    spaced = "".join(f"\n{piece}\n\n" if "\n" in piece else f"{piece}\n" for piece in pieces)
    return spaced.replace("\n\n\n", "\n\n")
