"""Events in words."""

from splitter.ir.types import FloatType, IntType, PointerType, Type, member_type

from ..interpreter import floats
from ..interpreter.addresses import AddressSpace
from ..interpreter.data import PartlyUndefined, signed
from ..interpreter.library.clocks import CLOCK
from ..interpreter.library.printing import STDOUT
from ..interpreter.volatile import VOLATILE
from .trace import Event, Seen, Sight

_LONGEST_TEXT = 120
_MOST_MEMBERS = 8


def describe_value(value: Seen, type_: Type, space: AddressSpace) -> str:
    if isinstance(value, tuple):
        shown = value[:_MOST_MEMBERS]
        parts = [describe_value(part, member_type(type_, n) or type_, space) for n, part in enumerate(shown)]
        return "{" + ", ".join(parts + ["..."] * (len(value) > _MOST_MEMBERS)) + "}"
    if isinstance(value, Sight):
        return f"a pointer to {value.allocation}" if value.allocation else "a continuation"
    if isinstance(value, PartlyUndefined):
        return "undef"
    if isinstance(type_, PointerType):
        return "null" if not value else space.symbol_at(value) or "a pointer"
    if isinstance(type_, FloatType) and type_.bits <= 64:
        return repr(floats.decode(value, type_.text))
    if isinstance(type_, IntType) and type_.bits <= 128:
        return ("false", "true")[value & 1] if type_.bits == 1 else str(signed(value, type_.bits))
    return hex(value)[:_LONGEST_TEXT]


def describe(event: Event, space: AddressSpace) -> str:
    """It goes on from "the input" or "the output"."""
    values = [describe_value(value, type_, space) for value, type_ in zip(event.values, event.types, strict=False)]
    if event.kind == "call":
        return f"calls {event.subject}({', '.join(values)})"
    if event.subject == VOLATILE:
        return f"makes a volatile access that {event.text.decode()}"
    if event.subject == CLOCK:
        return f"sleeps for {event.text.decode()}"
    if event.kind == "print":
        text = repr(event.text[:_LONGEST_TEXT].decode(errors="replace"))[1:-1]
        return f'prints "{text}"' + ("" if event.subject == STDOUT else f" to {event.subject}")
    if event.kind == "start":
        return "is called"
    if event.kind == "return":
        return " ".join(["returns", *values])
    if event.kind == "suspended":
        return f"is suspended, and coro.done gives {values[0]}"
    return "lets an exception out" if event.kind == "throw" else event.subject
