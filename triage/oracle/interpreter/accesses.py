"""alloca, load and store. Each access has a quick way, and leaves anything unusual to `Memory`."""

import struct
from functools import lru_cache
from typing import Any, NamedTuple

from splitter.ir.instructions import Form, Instruction
from splitter.ir.metadata import KEPT_ON_STACK
from splitter.ir.types import FloatType, IntType, PointerType, Type, VectorType
from splitter.ir.values import Global

from .addresses import PAGE_BITS
from .code import SCRATCH, Code, Step, StepMaker
from .data import Datum, known, ones
from .encoding import byte_order, packer
from .memory import DORMANT
from .operations import scalar
from .processor import Processor
from .snippets import step_of
from .steps import calling, moving

_ON_STACK = ("!coro.outside.frame", KEPT_ON_STACK)

# The address is `{0}`. Words in capitals are filled in for each type.
_FIND = f"allocation = {{pages}}[{{0}} >> {PAGE_BITS}]"
_LOAD = f"""\
try:
    {_FIND}
    offset = {{0}} - allocation.base
    is_usual = 0 <= offset <= allocation.limit - SIZE and IS_DEFINED
except (KeyError, TypeError):
    is_usual = False
{{out}} = READ if is_usual and not {{0}} % {{align}} else {{slowly}}({{processor}}, {{access}}, {{0}})
"""
_STORE = f"""\
try:
    {_FIND}
    offset = {{0}} - allocation.base
    if is_usual := 0 <= offset <= allocation.write_limit - SIZE and not {{0}} % {{align}}:
        WRITE
        {{define}}(allocation.mask, offset)
except (KeyError, TypeError, AttributeError, OverflowError, PackingError):
    is_usual = False
if not is_usual:
    {{slowly}}({{processor}}, {{access}}, {{0}}, {{1}})
"""
_LOAD_CELL = f"""\
{_FIND}
value = allocation.value
{{out}} = value if value is not None and allocation.limit > 0 else {{slowly}}({{processor}}, {{access}}, {{0}})
"""
_STORE_CELL = f"""\
{_FIND}
try:
    is_usual = allocation.limit > 0 and NUMBER >= 0
except TypeError:
    is_usual = False
if is_usual:
    allocation.value = {{1}}
else:
    {{slowly}}({{processor}}, {{access}}, {{0}}, {{1}})
"""
_STORE_SCALAR_CELL, _STORE_VECTOR_CELL = (_STORE_CELL.replace("NUMBER", each) for each in ("{1}", "sum({1})"))


def _alloca(code: Code, alloca: Instruction) -> Step:
    processor, held = code.processor, alloca.form.element_type
    size, align = processor.layout.size(held), alloca.form.align or processor.layout.preferred_alignment(held)
    text = "allocation = {add}(SIZE, {align}, {alloca}, {stays_on_stack})\n{out} = allocation.base"
    if processor.is_strict and alloca in code.marked:
        text += "\nallocation.become({dormant})"
    return step_of(
        text.replace("SIZE", "{size} * {known}({0}, 'sizes an alloca by')" if alloca.count else "{size}"),
        code.result(alloca),
        [code.slot(alloca.count)] if alloca.count else (),
        needs_activation=True,
        add=processor.add_local,
        size=size,
        align=align,
        alloca=alloca,
        stays_on_stack=code.is_coroutine and any(mark in alloca.attachments for mark in _ON_STACK),
        dormant=DORMANT,
        known=known,
    )


class _QuickWay(NamedTuple):
    text: str
    constants: dict[str, Any]


def _quick_way(processor: Processor, form: Form, type_: Type) -> _QuickWay | None:
    """Of a load or a store. Many instructions have the same form."""
    notes, layout = processor.notes, processor.layout
    if form not in notes:
        way = None
        if isinstance(scalar(type_), IntType | PointerType | FloatType):
            lanes = type_.count if isinstance(type_, VectorType) else 0
            way = _way_for(form.opcode, byte_order(layout), layout.bits(scalar(type_)), lanes)
        own = {"pages": processor.memory.pages, "processor": processor, "align": form.align or layout.alignment(type_)}
        notes[form] = way and _QuickWay(way.text, way.constants | own)
    found: _QuickWay | None = notes[form]
    return found


@lru_cache(maxsize=256)
def _way_for(opcode: str, order: str, bits: int, lanes: int) -> _QuickWay | None:
    width, count = (bits + 7) // 8, max(lanes, 1)
    size, words = width * count, packer(order, width, count)
    if lanes and (bits % 8 or not words):
        return None
    if words:
        read = "{unpack}(allocation.data, offset)" + ("" if lanes else "[0]")
        write = "{pack}(allocation.data, offset, *{1})" if lanes else "{pack}(allocation.data, offset, {1})"
    else:
        read = f"int.from_bytes(allocation.data[offset : offset + {size}], '{order}')"
        write = f"allocation.data[offset : offset + {size}] = {{1}}.to_bytes({size}, '{order}')"
    if opcode == "store":
        define, pack = struct.Struct(f"{size}x").pack_into, words and words.pack_into
        text = _STORE.replace("WRITE", write).replace("SIZE", str(size))
        return _QuickWay(text, {"define": define, "pack": pack, "slowly": _store_slowly})
    is_defined = "allocation.mask.startswith({defined}, offset)"
    if words and not lanes:
        is_defined = "not {unpack}(allocation.mask, offset)[0]"  # which is quicker
    text = _LOAD.replace("READ", f"{read} & {ones(bits):#x}" if bits % 8 else read).replace("IS_DEFINED", is_defined)
    constants = {"defined": bytes(size), "unpack": words and words.unpack_from, "slowly": _load_slowly}
    return _QuickWay(text.replace("SIZE", str(size)), constants)


def _load_slowly(processor: Processor, load: Instruction, address: Datum) -> Datum:
    processor.loading = load
    value = processor.memory.load(address, load.type, load.form.align or processor.layout.alignment(load.type))
    processor.loading = None
    return value


def _load_cell_slowly(processor: Processor, load: Instruction, address: int) -> Datum:
    """One whose frame has been freed can still be read."""
    from_bytes, value = _load_slowly(processor, load, address), processor.memory.pages[address >> PAGE_BITS].value
    return from_bytes if value is None else value


def _store_slowly(processor: Processor, store: Instruction, address: Datum, value: Datum) -> None:
    type_ = store.value.type
    processor.memory.store(address, value, type_, store.form.align or processor.layout.alignment(type_))


def _on_cell(code: Code, access: Instruction, text: str, slots: tuple[int, ...], slowly: object) -> Step:
    processor = code.processor
    pages = processor.memory.pages
    return step_of(text, code.result(access), slots, pages=pages, processor=processor, access=access, slowly=slowly)


def _load(code: Code, load: Instruction) -> Step:
    processor, place = code.processor, load.pointer
    result, source = code.result(load), code.slot(place)
    if place in code.promoted:
        return moving(result, source)
    if place in code.cells:
        return _on_cell(code, load, _LOAD_CELL, (source,), _load_cell_slowly)
    if way := _quick_way(processor, load.form, load.type):
        return step_of(way.text, result, (source,), access=load, **way.constants)
    return calling(code, load, lambda address: _load_slowly(processor, load, address), [place])


def _store(code: Code, store: Instruction) -> Step:
    processor, stored, place = code.processor, store.value, store.pointer
    target, source = slots = code.slot(place), code.slot(stored)
    if place in code.promoted:
        return moving(target, source)
    clone = processor.program.clone_name(stored.ref) if type(stored) is Global else None
    if not clone and place in code.cells:
        text = _STORE_VECTOR_CELL if isinstance(stored.type, VectorType) else _STORE_SCALAR_CELL
        return _on_cell(code, store, text, slots, _store_slowly)
    if not clone and (way := _quick_way(processor, store.form, stored.type)):
        return step_of(way.text, SCRATCH, slots, access=store, **way.constants)

    def slowly(address: Datum, value: Datum) -> None:
        _store_slowly(processor, store, address, value)
        if clone and clone.role == "resume":
            processor.note_frame(address)

    return calling(code, store, slowly, [place, stored])


STEPS: dict[str, StepMaker] = {"alloca": _alloca, "load": _load, "store": _store}
