"""The classes of streams: their vtables, constructors and destructors, and the standard streams."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ...data import Datum
from ...processor import Processor
from .. import rtti
from ..model import Model, succeed
from ..objects import WORD, Static, View, Word, lasting
from . import ios
from .classes import Method, add_destructors, destructors, member, on
from .streambufs import IN, OPEN_MODE, OPENERS, OUT, FileBuffer, StringBuffer, text_members

MODELS: dict[str, Model] = {}
STATICS: dict[str, Static] = {}
#: The room that a vtable has for each base, and where in it the object points.
_PART, _POINT = 5 * WORD, 3 * WORD
_SETTINGS = ("precision", "width", "flags", "throws_on", "state", "tie", "filler")


@dataclass(frozen=True)
class _Class:
    name: str
    sides: int
    buffer_size: int = 0

    @property
    def buffer(self) -> int:
        """The offset of what follows the istream and the ostream."""
        return 2 * WORD * bool(self.sides & IN) + WORD * bool(self.sides & OUT)

    @property
    def ios(self) -> int:
        """Its offset in an object of this very class."""
        return self.buffer + self.buffer_size

    @property
    def parts(self) -> list[int]:
        """The offsets of the vtable pointers."""
        return [0, 2 * WORD, self.ios] if self.sides == IN | OUT else [0, self.ios]

    def pointer(self, part: int) -> Word:
        return f"_ZTV{self.name}", part * _PART + _POINT

    def construct(self, processor: Processor, address: Datum, tables: Datum, buffer: Datum) -> None:
        """`tables` is the VTT of a derived class, which has the basic_ios elsewhere and sets the pointers again."""
        stream, parts = View(processor, address), self.parts
        for part, offset in enumerate(parts[:-1]):
            stream.fill(self.pointer(part), offset=offset)
        if self.sides & IN:
            stream.fill(0, offset=WORD)
        if tables is not None:
            stream.table = processor.memory.load(tables)
        offset = ios.base_offset(processor, stream.table)
        stream.fill(self.pointer(len(parts) - 1), offset=offset)
        ios.initialize(processor, address + offset, buffer)


def _thunk(function: str, offset: int) -> Model:
    return lambda processor, address: MODELS[function](processor, address - offset)


def _add_tables(kind: _Class) -> None:
    words: list[Word] = []
    for offset in kind.parts:
        prefix = "_ZTv0_n24_" if offset == kind.ios else f"_ZThn{offset}_"
        functions = [prefix + name[2:] if offset else name for name in destructors(kind.name)]
        if offset:
            MODELS.update(zip(functions, [_thunk(name, offset) for name in destructors(kind.name)], strict=True))
        words += [kind.ios - offset or -offset, -offset, f"_ZTI{kind.name}", *functions]
    # While a base is built, only the offset of the basic_ios is read. So the class's own tables serve its bases.
    order = [0, 0, 2, 1, 2, 2, 1] if kind.sides == IN | OUT else [0, 1]
    if kind.buffer_size:
        order = [0, *order, *([2, 1] if kind.sides == IN | OUT else [1])]
    STATICS[f"_ZTV{kind.name}"] = Static(words)
    STATICS[f"_ZTT{kind.name}"] = Static([kind.pointer(part) for part in order])


def _add_constructors(kind: _Class, parameters: str, build: Callable[..., None]) -> None:
    """`build` takes a VTT, or None, after the address."""
    whole, as_base = (member(kind.name, f"C{number}E{parameters}") for number in "12")
    MODELS[whole] = lambda processor, address, *rest: build(processor, address, None, *rest)
    MODELS[as_base] = lambda processor, *arguments: build(processor, *arguments)


def _add_plain(kind: _Class) -> None:
    _add_tables(kind)
    _add_constructors(kind, f"P{rtti.STREAMBUF}", kind.construct)
    _add_constructors(kind, "v", lambda processor, address, tables: kind.construct(processor, address, tables, 0))
    add_destructors(MODELS, kind.name, succeed)


def _add_with_string(kind: _Class) -> None:
    def buffer_of(processor: Processor, stream: Datum) -> StringBuffer:
        return StringBuffer(processor, stream + kind.buffer)

    def opening(opener: Method) -> Callable[..., None]:
        def build(processor: Processor, address: Datum, tables: Datum, *rest: Datum) -> None:
            *text, mode = rest or (kind.sides,)
            opener(buffer_of(processor, address), *text, mode | kind.sides * (kind.sides != IN | OUT))
            kind.construct(processor, address, tables, address + kind.buffer)

        return build

    def move(processor: Processor, address: Datum, tables: Datum, original: Datum) -> None:
        other = ios.Stream(processor, original)
        buffer_of(processor, address).take_over(buffer_of(processor, original))
        kind.construct(processor, address, tables, address + kind.buffer)
        stream = ios.Stream(processor, address)
        for field in _SETTINGS:
            setattr(stream, field, getattr(other, field))

    def swap(processor: Processor, address: Datum, original: Datum) -> None:
        spare = StringBuffer(processor, lasting(processor, bytes(StringBuffer.SIZE)))
        spare.take_over(buffer_of(processor, address))
        assign(processor, address, original)
        buffer_of(processor, original).take_over(spare)

    def assign(processor: Processor, address: Datum, original: Datum) -> Datum:
        destroy(processor, address)
        buffer_of(processor, address).take_over(buffer_of(processor, original))
        stream, other = ios.Stream(processor, address), ios.Stream(processor, original)
        for field in _SETTINGS:
            stream.exchange(field, other.exchange(field, getattr(stream, field)))
        return address

    def destroy(processor: Processor, address: Datum, *tables: Datum) -> None:
        buffer_of(processor, address).string.destroy()

    _add_tables(kind)
    for parameters, opener in [("v", next(iter(OPENERS.values()))), *OPENERS.items()]:
        _add_constructors(kind, parameters, opening(opener))
    _add_constructors(kind, "OS4_", move)
    add_destructors(MODELS, kind.name, destroy)
    MODELS[member(kind.name, "aSEOS4_")] = assign
    MODELS[member(kind.name, "4swapERS4_")] = swap
    MODELS.update(text_members(kind.name, kind.buffer))
    MODELS[member(kind.name, "5rdbufEv", "K")] = lambda processor, address: address + kind.buffer


def _add_with_file(kind: _Class) -> None:
    def build(processor: Processor, address: Datum, tables: Datum) -> None:
        FileBuffer(processor, address + kind.buffer).construct()
        kind.construct(processor, address, tables, address + kind.buffer)

    _add_tables(kind)
    _add_constructors(kind, "v", build)
    add_destructors(MODELS, kind.name, succeed)
    MODELS[member(kind.name, "7is_openEv")] = on(FileBuffer, FileBuffer.refuse, kind.buffer)
    for path in ("PKc", "RKNSt7__cxx1112basic_stringIcS1_SaIcEEE"):
        MODELS[member(kind.name, f"4openE{path}{OPEN_MODE}")] = on(FileBuffer, FileBuffer.open, kind.buffer)


_OSTREAM, _ISTREAM = _Class(rtti.OSTREAM, OUT), _Class(rtti.ISTREAM, IN)
for _kind in (_OSTREAM, _ISTREAM, _Class(rtti.IOSTREAM, IN | OUT)):
    _add_plain(_kind)
for _name, _sides in ((rtti.OSTRINGSTREAM, OUT), (rtti.ISTRINGSTREAM, IN), (rtti.STRINGSTREAM, IN | OUT)):
    _add_with_string(_Class(_name, _sides, StringBuffer.SIZE))
for _name, _sides in ((rtti.OFSTREAM, OUT), (rtti.IFSTREAM, IN), (rtti.FSTREAM, IN | OUT)):
    _add_with_file(_Class(_name, _sides, FileBuffer.SIZE))


def _add_standard(name: str, kind: _Class, buffer: str, tie: Word = 0, flags: int = ios.USUAL_FLAGS) -> None:
    symbol, count = f"_ZSt{len(name)}{name}", [0] * (kind is _ISTREAM)
    contents = ios.initial_words((symbol, kind.ios + 64), buffer, tie, flags)
    STATICS[symbol] = Static([kind.pointer(0), *count, kind.pointer(1), *contents], is_constant=False)


_add_standard("cout", _OSTREAM, "cout.buffer")
_add_standard("clog", _OSTREAM, "cerr.buffer")
_add_standard("cerr", _OSTREAM, "cerr.buffer", "_ZSt4cout", ios.USUAL_FLAGS | ios.UNIT_BUFFER)
_add_standard("cin", _ISTREAM, "cin.buffer", "_ZSt4cout")
