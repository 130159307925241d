"""Reads promises into one spelling, whether metadata or an attribute of any version makes them."""

import re
from collections.abc import Sequence

from splitter.ir.instructions import Instruction
from splitter.ir.metadata import node_text
from splitter.ir.module import Module

_ATTACHMENT = re.compile(r"!([a-z][\w.]*)\s+(!\d+|!\{[^{}]*\})")
_INTEGER = re.compile(r"\bi\d+ (-?\d+|true|false)")
_OLD_MEMORY = {"readnone": "memory(none)", "readonly": "memory(read)", "writeonly": "memory(write)"}
_ON_VALUES = ("nonnull", "noundef", "range", "align", "dereferenceable", "dereferenceable_or_null", "nofpclass")


def attachments(instruction: Instruction) -> dict[str, str]:
    return dict(_ATTACHMENT.findall(instruction.attachments))


def loaded(module: Module, instruction: Instruction) -> list[str]:
    """What a load's or a call's metadata says of its result: `!align !{i64 8}` gives `align(8)`."""
    words = []
    for kind, node in attachments(instruction).items():
        if kind in _ON_VALUES:
            numbers = ", ".join(_INTEGER.findall(node_text(module, node))).replace("true", "1").replace("false", "0")
            words.append(f"{kind}({numbers})" if numbers else kind)
    return words


def on_function(words: Sequence[str]) -> list[str]:
    """opt rewrites the words that came before `memory(...)`, so all get one spelling, which leaves out the places."""
    if any(word.endswith("memonly") or (word.startswith("memory(") and ":" in word) for word in words):
        return [*[word for word in words if word not in _OLD_MEMORY and not word.startswith("memory(")], "memory(...)"]
    return [_OLD_MEMORY.get(word, word) for word in words]


def on_pointer(words: Sequence[str]) -> list[str]:
    return ["captures(none)" if word == "nocapture" else word for word in words]


def numbers_in(argument: str) -> list[int]:
    """Of an attribute's argument, such as `i8 0, 2`."""
    return [int(number) for number in re.findall(r"(?<![\w-])-?\d+", argument)]
