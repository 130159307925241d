"""What generated code can name: values, locals, addresses and child coroutines.

Every value carries an i32 and every address is that of an i32, so any of them can stand in for any other, and
all of them can be printed. Each has `owners`, the objects that must be alive for it to be used: keeping to that
is what keeps the programs free of undefined behaviour.
"""

from dataclasses import dataclass
from typing import NamedTuple

from triage.generate.features import Feature

NOBODY: frozenset[str] = frozenset()


class Wrapping(NamedTuple):
    """A type, with the instructions that put something into it and take it out. `$` is the previous result."""

    type: str
    pack: tuple[str, ...] = ()
    unpack: tuple[str, ...] = ()


def _integer(type: str, narrow: bool) -> Wrapping:
    pack, unpack = ("trunc", "zext") if narrow else ("sext", "trunc")
    return Wrapping(type, (f"{pack} i32 $ to {type}",), (f"{unpack} {type} $ to i32",))


def _floating(type: str) -> Wrapping:
    return Wrapping(type, ("and i32 $, 1023", f"sitofp i32 $ to {type}"), (f"fptosi {type} $ to i32",))


def _member(type: str, path: str, inner: Wrapping) -> Wrapping:
    pack = f"insertvalue {type} zeroinitializer, {inner.type} $, {path}"
    return Wrapping(type, (*inner.pack, pack), (f"extractvalue {type} $, {path}", *inner.unpack))


def _last_lane(lanes: int, inner: Wrapping) -> Wrapping:
    type = f"<{lanes} x {inner.type}>"
    pack = f"insertelement {type} zeroinitializer, {inner.type} $, i32 {lanes - 1}"
    return Wrapping(type, (*inner.pack, pack), (f"extractelement {type} $, i32 {lanes - 1}", *inner.unpack))


I32 = Wrapping("i32")
I1, I8, I16, I24 = (_integer(type, narrow=True) for type in ("i1", "i8", "i16", "i24"))
I64, I128 = (_integer(type, narrow=False) for type in ("i64", "i128"))
FLOAT, DOUBLE = _floating("float"), _floating("double")

# The payload sits last, where a frame slot that is too small loses it.
VALUE_TYPES = {
    Feature.SCALARS: (I1, I8, I16, I24, I64, I128, FLOAT, DOUBLE),
    Feature.AGGREGATES: (
        _member("{ i8, i64 }", "1", I64),
        _member("<{ i8, i32 }>", "1", I32),
        _member("[3 x i16]", "2", I16),
        _member("{ i64, { i1, [2 x i32] } }", "1, 1, 1", I32),
    ),
    Feature.VECTORS: (
        _last_lane(4, I32),
        _last_lane(3, I16),
        _last_lane(4, I64),
        _last_lane(2, DOUBLE),
        _last_lane(16, I32),
    ),
}

POINTER = Wrapping("ptr")
DISGUISES = (
    Wrapping("i64", ("ptrtoint ptr $ to i64",), ("inttoptr i64 $ to ptr",)),
    _member("{ i32, ptr }", "1", POINTER),
    _member("[2 x ptr]", "0", POINTER),
)


class Layout(NamedTuple):
    """A type for a local. `cells` holds the byte offset and the GEP indices of each i32 in it."""

    type: str
    size: int
    align: int
    cells: tuple[tuple[int, str], ...]


CELL = Layout("i32", 4, 4, ((0, "i64 0"),))
ROW = Layout("[4 x i32]", 16, 4, tuple((4 * index, f"i64 0, i64 {index}") for index in range(4)))
RECORD = Layout("{ i8, i32, i64, i32 }", 24, 8, ((4, "i64 0, i32 1"), (16, "i64 0, i32 3")))
PACKED = Layout("<{ i8, i32, i32 }>", 9, 1, ((1, "i64 0, i32 1"), (5, "i64 0, i32 2")))
COUNTED = Layout("i32", 16, 4, tuple((4 * index, f"i64 {index}") for index in range(4)))


@dataclass(eq=False)
class Value:
    name: str
    wrapping: Wrapping = I32
    used: bool = False
    owners: frozenset[str] = NOBODY


@dataclass(eq=False)
class Owner:
    """An object, which has a life of its own."""

    name: str

    @property
    def owners(self) -> frozenset[str]:
        return frozenset({self.name})


@dataclass(eq=False)
class Local(Owner):
    """An alloca, a promise or a byval argument. Its bytes are all initialised while it is in scope."""

    layout: Layout
    align: int
    has_markers: bool = False


@dataclass(eq=False)
class Address:
    """The address of a cell in one of `owners`, as a pointer or in a disguise."""

    name: str
    owners: frozenset[str]
    align: int = 1
    wrapping: Wrapping = POINTER


@dataclass(eq=False)
class Holder:
    """An alloca that holds the address of a cell in one of `owners`."""

    name: str
    owners: frozenset[str]


class Child(Owner):
    """The handle of a suspended coroutine that has an i32 promise and a final suspend."""


Item = Value | Local | Address | Holder | Child
