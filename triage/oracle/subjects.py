"""A module as it is handed to the oracle."""

from dataclasses import dataclass

from splitter.ir.module import Module
from splitter.releases import SPLITTER_SPELLING
from splitter.versions import translate

#: LLVM's global optimiser leaves this mark, and runs at every level from O1 up.
_OPTIMISER_MARK = "local_unnamed_addr"


@dataclass(frozen=True)
class Subject:
    module: Module
    is_optimised: bool


def read_subject(text: str) -> Subject:
    """From any dialect, keeping its line numbers. Raises IRError if it is not a module."""
    return Subject(Module(translate(text, SPLITTER_SPELLING, exact=False).text), _OPTIMISER_MARK in text)
