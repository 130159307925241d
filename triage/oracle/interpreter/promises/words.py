"""Reads promises into one spelling, whether metadata or an attribute of any version makes them."""

import functools
import operator
import re
from collections.abc import Mapping, Sequence

from splitter.ir.instructions import Instruction
from splitter.ir.metadata import node_text
from splitter.ir.module import Module
from splitter.ir.reading.attributes import attribute_argument

from ..data import ones

_ATTACHMENT = re.compile(r"!([a-z][\w.]*)\s+(!\d+|!\{[^{}]*\})")
_INTEGER = re.compile(r"\bi\d+ (-?\d+|true|false)")
_OLD_MEMORY = {"readnone": "memory(none)", "readonly": "memory(read)", "writeonly": "memory(write)"}
_ON_VALUES = ("nonnull", "noundef", "range", "align", "dereferenceable", "dereferenceable_or_null", "nofpclass")
#: As `nofpclass` names them, with their masks.
_FLOAT_CLASSES = {"all": 1023, "nan": 3, "snan": 1, "qnan": 2, "inf": 516, "ninf": 4, "pinf": 512, "norm": 264}
_FLOAT_CLASSES |= {"nnorm": 8, "pnorm": 256, "sub": 144, "nsub": 16, "psub": 128, "zero": 96, "nzero": 32, "pzero": 64}


def attachments(instruction: Instruction) -> Mapping[str, str]:
    return _nodes_by_kind(instruction.attachments)


@functools.lru_cache(maxsize=1024)
def _nodes_by_kind(attached: str) -> Mapping[str, str]:
    return dict(_ATTACHMENT.findall(attached))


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


def spans_in(words: Sequence[str], name: str) -> list[tuple[int, int]]:
    """The starts and ends that `range` or `initializes` lists."""
    numbers = [int(number) for number in re.findall(r"(?<![\w-])-?\d+", attribute_argument(words, name) or "")]
    return list(zip(numbers[::2], numbers[1::2], strict=False))


def is_in_spans(value: int, spans: list[tuple[int, int]], bits: int) -> bool:
    """A span may wrap around."""
    return any((value - low) & ones(bits) < (high - low) & ones(bits) for low, high in spans)


def excluded_classes(words: Sequence[str]) -> int:
    """What `nofpclass` rules out, as a mask."""
    names = (attribute_argument(words, "nofpclass") or "").split()
    return functools.reduce(operator.or_, [_FLOAT_CLASSES.get(name) or int(name) for name in names], 0)
