"""Makes a translation unit of C++ as it comes. Nothing is compiled here."""

import re

from splitter.input import Content
from splitter.ir.errors import IRError
from triage.clang.unit import Unit, source_path

from . import choices
from .report import Options, Report

#: Such bytes can only be in a comment or a literal, and in a literal this escape means the same.
UNDECODED_BYTES = {0xDC00 + byte: f"\\{byte:o}" for byte in range(0x80, 0x100)}


def report_of(content: Content, name: str, options: Options) -> Report:
    if not content.text.strip():
        raise IRError("the file is empty")
    flags, passes, notes = choices.settle(options)
    is_preprocessed = bool(re.search(r"\.ii(?:\.txt)?$", name, re.IGNORECASE))
    unit = Unit(source_path(name), content.text.translate(UNDECODED_BYTES), flags, {}, is_preprocessed)
    return Report("", passes, (*content.notes, *notes), unit, content.first_line)
