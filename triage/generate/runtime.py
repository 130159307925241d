"""The globals, small functions and declarations in runtime.ll, of which a program gets those that it refers to."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from splitter.ir import symbols
from splitter.ir.module import Module

#: With the comments before it. Its name is the first symbol after those.
PIECE = re.compile(r'^((?:;.*\n)*[^@;\n]*(@[\w.]+|@"[^"]*")(?:.*\{\n(?s:.*?)^\}|.*))', re.MULTILINE)


@cache
def _library() -> tuple[Module, list[tuple[str, str]]]:
    text = files(__package__).joinpath("runtime.ll").read_text("utf-8")
    return Module(text), PIECE.findall(text)


def needed_by(text: str) -> str:
    module, pieces = _library()
    needed = symbols.needed_by(module, symbols.globals_in(text))
    return spaced(piece for piece, name in pieces if name in needed)


def spaced(pieces: Iterable[str]) -> str:
    """With blank lines around those that have several lines."""
    return "".join(f"\n{piece}\n\n" if "\n" in piece else f"{piece}\n" for piece in pieces).replace("\n\n\n", "\n\n")
