"""Classes and their bases under the Itanium ABI: which handlers catch an object, and dynamic_cast."""

from collections.abc import Iterator
from typing import NamedTuple

from splitter.ir.values import Aggregate

from ..data import Datum, known, signed
from ..processor import Processor
from .model import Declined, Model
from .objects import WORD, Static, address_of, is_made_up


def standard(name: str, namespace: str = "", arguments: str = "") -> str:
    """The mangled name of a class in std, or in a namespace in it."""
    own = f"{len(name)}{name}{arguments}"
    return f"NSt{len(namespace)}{namespace}{own}E" if namespace else f"St{own}"


#: Mangled names, and parts of them.
CHAR, CHAR_AND_ALLOCATOR = "IcSt11char_traitsIcEE", "IcSt11char_traitsIcESaIcEE"
IOS_BASE, IOS, STREAMBUF = "St8ios_base", f"St9basic_ios{CHAR}", f"St15basic_streambuf{CHAR}"
OSTREAM, ISTREAM, IOSTREAM = "So", "Si", "Sd"
STRINGBUF, OSTRINGSTREAM, ISTRINGSTREAM, STRINGSTREAM = (
    standard(f"basic_{name}", "__cxx11", CHAR_AND_ALLOCATOR)
    for name in ("stringbuf", "ostringstream", "istringstream", "stringstream")
)
FILEBUF, OFSTREAM, IFSTREAM, FSTREAM = (
    standard(f"basic_{name}", arguments=CHAR) for name in ("filebuf", "ofstream", "ifstream", "fstream")
)
IOS_FAILURE = standard("failure", "ios_base", "B5cxx11")
CATEGORY, RESULT_BASE = standard("error_category", "_V2"), standard("_Result_base", "__future_base")
RESOURCE, MONOTONIC, POOL, SHARED_POOL = (
    standard(f"{name}_resource", "pmr")
    for name in ("memory", "monotonic_buffer", "unsynchronized_pool", "synchronized_pool")
)

_VIRTUAL, _PUBLIC = 1, 2


class _Base(NamedTuple):
    """The offset of a virtual base is that of the place in the vtable which has its real offset."""

    offset: int = 0
    flags: int = _PUBLIC


#: The base of each standard exception.
EXCEPTIONS = {
    standard(derived): standard(base)
    for base, all_derived in {
        "exception": (
            *("logic_error", "runtime_error", "bad_alloc", "bad_cast", "bad_typeid", "bad_function_call"),
            *("bad_exception", "bad_weak_ptr"),
        ),
        "logic_error": ("invalid_argument", "domain_error", "length_error", "out_of_range", "future_error"),
        "runtime_error": ("range_error", "overflow_error", "underflow_error", "system_error"),
        "bad_alloc": ("bad_array_new_length",),
    }.items()
    for derived in all_derived
} | {IOS_FAILURE: standard("system_error")}

_SINGLE_BASES = EXCEPTIONS | {IOS: IOS_BASE, STRINGBUF: STREAMBUF}
_SINGLE_BASES |= dict.fromkeys((MONOTONIC, POOL, SHARED_POOL), RESOURCE)
_SINGLE_BASES |= {OSTRINGSTREAM: OSTREAM, ISTRINGSTREAM: ISTREAM, STRINGSTREAM: IOSTREAM}
_SINGLE_BASES |= {OFSTREAM: OSTREAM, IFSTREAM: ISTREAM, FSTREAM: IOSTREAM, FILEBUF: STREAMBUF}
_ROOTS = [IOS_BASE, STREAMBUF, CATEGORY, RESULT_BASE, RESOURCE]
_ROOTS += [standard("exception"), standard("nested_exception"), standard("_State", "thread")]
_FUNDAMENTALS = [pointer + code for code in (*"vbcahstijlmxyfdeno", "Dn") for pointer in ("", "P", "PK")]
#: The types whose descriptors are in no module.
_LIBRARY_TYPES: dict[str, dict[str, _Base]] = {
    **{name: {} for name in (*_ROOTS, *_FUNDAMENTALS)},
    **{name: {base: _Base()} for name, base in _SINGLE_BASES.items()},
    **{name: {IOS: _Base(-3 * WORD, _VIRTUAL | _PUBLIC)} for name in (OSTREAM, ISTREAM)},
    IOSTREAM: {ISTREAM: _Base(), OSTREAM: _Base(2 * WORD)},
}


def _name(processor: Processor, descriptor: int) -> str:
    return (processor.program.space.symbol_at(descriptor) or "").removeprefix("@_ZTI")


def _bases(processor: Processor, descriptor: int) -> list[tuple[int, _Base]] | None:
    """Each with its descriptor. None if the class is defined elsewhere."""
    program, name = processor.program, _name(processor, descriptor)
    variable = program.variable(f"@_ZTI{name}")
    if variable is None or not isinstance(variable.initializer, Aggregate):
        if name not in _LIBRARY_TYPES:
            return None
        return [(address_of(processor, f"_ZTI{base}"), how) for base, how in _LIBRARY_TYPES[name].items()]
    kind, fields = variable.initializer.members[0].ref, program.constant(variable.initializer)
    if "__si_class_type_info" in kind:
        return [(fields[2], _Base())]
    listed = zip(fields[4::2], fields[5::2], strict=True) if "__vmi_class_type_info" in kind else ()
    return [(base, _Base(signed(word, processor.layout.pointer_bits()) >> 8, word & 0xFF)) for base, word in listed]


def _from_vtable(processor: Processor, address: int, offset: int) -> int:
    memory = processor.memory
    table = known(memory.load(address), "looks up the class of")
    if is_made_up(memory.find(table)):
        raise Declined
    return signed(known(memory.load(table + offset), "looks up the class of"), 8 * memory.pointer_size)


class _Part(NamedTuple):
    descriptor: int
    address: int
    is_public: bool


def _parts(processor: Processor, descriptor: int, address: int, is_public: bool = True) -> Iterator[_Part]:
    """An object and its bases, each once for every way that leads to it. Those of a null pointer are null."""
    yield _Part(descriptor, address, is_public)
    for base, (offset, flags) in _bases(processor, descriptor) or ():
        if address and flags & _VIRTUAL:
            try:
                offset = _from_vtable(processor, address, offset)
            except Declined:
                continue
        yield from _parts(processor, base, address and address + offset, is_public and bool(flags & _PUBLIC))


def _reachable(parts: list[_Part]) -> dict[int, int]:
    """The address of each class that is public and not ambiguous."""
    return {
        part.descriptor: part.address
        for part in parts
        if part.is_public and all(other.address == part.address for other in parts if other[0] == part.descriptor)
    }


def catching_types(processor: Processor, descriptor: int, address: int) -> dict[int, int]:
    """The descriptors that catch an object, each with the offset that its handler adds."""
    name, prefixes = _name(processor, descriptor), [""]
    if name == "Dn":  # nullptr, which every pointer catches
        return {processor.program.address_of(ref): 0 for ref in processor.program.original.names("@_ZTIP")}
    if name.startswith("P"):
        address = processor.memory.load(address)
        prefixes = ["PK"] if name.startswith("PK") else ["P", "PK"]
        descriptor = address_of(processor, "_ZTI" + name.removeprefix(prefixes[0]))
    if type(address) is not int or address in processor.program.space.outside:
        return {}
    reachable = _reachable(list(_parts(processor, descriptor, address)))
    if prefixes == [""]:
        return {base: place - address for base, place in reachable.items()}
    offsets = {"v": 0} | {_name(processor, base): place - address for base, place in reachable.items()}
    return {address_of(processor, f"_ZTI{prefix}{base}"): offsets[base] for base in offsets for prefix in prefixes}


def _dynamic_cast(processor: Processor, address: Datum, source: Datum, target: Datum, hint: Datum) -> int:
    word = processor.memory.pointer_size
    if is_made_up(processor.memory.find(known(address, "casts"))):
        raise Declined
    whole = address + _from_vtable(processor, address, -2 * word)
    parts = list(_parts(processor, _from_vtable(processor, address, -word), whole))
    if any(_bases(processor, part.descriptor) is None for part in parts):
        raise Declined
    processor.steps_left -= 10 * len(parts)
    start, candidates = _Part(source, address, True), {part.address for part in parts if part.descriptor == target}
    derived = [place for place in candidates if start in _parts(processor, target, place)]
    if len(derived) == 1:
        return derived[0]
    return _reachable(parts).get(target, 0) if start in parts else 0


MODELS: dict[str, Model] = {"__dynamic_cast": _dynamic_cast}
#: Inline code reads only the name of a descriptor.
STATICS = {f"_ZTI{name}": Static([0, f"_ZTS{name}"]) for name in _LIBRARY_TYPES}
STATICS |= {f"_ZTS{name}": Static([name.encode() + b"\0"]) for name in _LIBRARY_TYPES}
