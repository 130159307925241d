"""Variable arguments. All are laid out in memory, and each `va_list` says that the registers are used up.

Front ends expand `va_arg` to code that then looks only there.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from splitter.ir.instructions import Instruction
from splitter.ir.layout import align_up
from splitter.ir.reading.attributes import attribute_argument
from splitter.ir.types import I32, Type

from .code import Code, Site, Step, StepMaker
from .data import Datum, known
from .encoding import encode
from .halts import NotModelled
from .memory import Storage
from .processor import Processor
from .steps import calling, no_step
from .threads import Activation


class _VaList(NamedTuple):
    """Its size, where it has the address of the next argument, and the offsets into saved registers."""

    size: int
    next_argument: int = 0
    used_up: tuple[tuple[int, int], ...] = ()


class _Areas(dict[Activation, int]):
    """Where each call's variable arguments lie."""


def _va_list(processor: Processor) -> _VaList:
    triple = processor.program.original.triple or "x86_64"
    if re.search("windows|^(arm64|aarch64)-apple|^i.86", triple):
        return _VaList(processor.memory.pointer_size)
    if triple.startswith(("x86_64", "amd64")):
        return _VaList(24, 8, ((0, 48), (4, 176)))
    if triple.startswith("aarch64-"):
        return _VaList(32, 0, ((24, 0), (28, 0)))
    raise NotModelled(f"the va_list of {triple}")


def _slot_alignment(processor: Processor, wanted: int) -> int:
    word = processor.memory.pointer_size
    return max(word, wanted) if word == 8 else word


def lay_out(processor: Processor, site: Site, arguments: list[Datum]) -> None:
    """For the call that has just been entered."""
    layout, code, data, mask = processor.layout, processor.stack[-1].code, bytearray(), bytearray()
    assert code is not None
    passed = zip(site.call.arguments, site.call.form.argument_attributes, arguments, strict=False) if site.call else ()
    for argument, attributes, value in list(passed)[code.parameter_count :]:
        align = layout.alignment(argument.type)
        piece: tuple[bytes | bytearray, bytes | bytearray] = encode(layout, argument.type, value)
        if copied := attribute_argument(attributes, "byval"):
            align = int(attribute_argument(attributes, "align") or 1)
            piece = processor.memory.read(value, layout.size(code.function.module.parse_type(copied)))
        start = align_up(len(data), _slot_alignment(processor, align))
        data, mask = data.ljust(start, b"\0") + piece[0], mask.ljust(start, b"\xff") + piece[1]
    area = processor.memory.allocate(Storage.RUNTIME, align_up(len(data), 16), 64)
    area.put(0, data, mask)
    processor.stack[-1].stack_only += (area,)
    processor.state_of(_Areas)[processor.stack[-1]] = area.base


def take(processor: Processor, va_list: Datum, type_: Type) -> Datum:
    """The next argument of a `va_list` in memory."""
    memory, place = processor.memory, known(va_list, "takes for a va_list") + _va_list(processor).next_argument
    align = _slot_alignment(processor, memory.layout.alignment(type_))
    address = align_up(known(memory.load(place), "takes for a va_list"), align)
    memory.store(place, address + align_up(memory.layout.size(type_), memory.pointer_size))
    return memory.load(address, type_)


def received(processor: Processor, parameter: Datum) -> Datum:
    """The `va_list` in memory that a library function's parameter stands for."""
    size = _va_list(processor).size
    if size > processor.memory.pointer_size:
        return parameter
    copy = processor.memory.allocate(Storage.RUNTIME, size, size).base
    processor.memory.store(copy, parameter)
    return copy


def _start(code: Code, call: Instruction) -> Step:
    processor, shape = code.processor, _va_list(code.processor)

    def start(va_list: Datum) -> None:
        area = processor.state_of(_Areas).get(processor.stack[-1])
        if area is None:
            raise NotModelled("variable arguments after a suspend")
        processor.memory.write(va_list, bytes(shape.size))
        processor.memory.store(va_list + shape.next_argument, area)
        for offset, value in shape.used_up:
            processor.memory.store(va_list + offset, value, I32)

    return calling(code, call, start, call.arguments)


def _copy(code: Code, call: Instruction) -> Step:
    memory, size = code.processor.memory, _va_list(code.processor).size
    return calling(code, call, lambda target, source: memory.copy(target, source, size), call.arguments)


STEPS: dict[str, StepMaker] = {"va_start": _start, "va_copy": _copy, "va_end": no_step}
