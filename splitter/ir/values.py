"""Values that are not instructions: arguments and constants.

Values are compared by identity. Constants are not shared, so compare those by `ref`, or with `same`.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from .types import I1, METADATA, PTR, TOKEN, IntType, Type

_OVERLOAD_SUFFIX = re.compile(r"\.(?:(?:[ipfva]|bf|nxv|ppcf)?\d|sl?_|isVoid).*")
_ESCAPE = re.compile(rb"\\(?:\\|([0-9A-Fa-f]{2}))")


class Value:
    """`ref` is how an operand spells it: `%x`, `@f`, `42`, `{ i32 1 }`."""

    __slots__ = ("ref", "type")

    def __init__(self, type_: Type, ref: str) -> None:
        self.type = type_
        self.ref = ref

    @property
    def typed(self) -> str:
        return f"{self.type} {self.ref}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.ref}>"


class Argument(Value):
    __slots__ = ("attributes",)

    def __init__(self, type_: Type, ref: str, attributes: Sequence[str] = ()) -> None:
        self.type = type_
        self.ref = ref
        self.attributes = list(attributes)


class Constant(Value):
    """As itself: `null`, `undef`, `poison`, `zeroinitializer` or `none`, told apart by `ref`."""

    __slots__ = ()


class Integer(Constant):
    """`value` is signed, except that `true` is 1."""

    __slots__ = ("value",)

    def __init__(self, type_: IntType, value: int) -> None:
        self.type = type_
        if type_.bits == 1:
            value &= 1
            self.ref = "true" if value else "false"
        else:
            if value.bit_length() >= type_.bits:
                half = 1 << (type_.bits - 1)
                value = (value + half) % (2 * half) - half
            self.ref = str(value)
        self.value = value


class Float(Constant):
    """`ref` is a classic literal (see `floats`): decimal, or hexadecimal in one of LLVM's older forms."""

    __slots__ = ()


class ByteString(Constant):
    """`c"..."`"""

    __slots__ = ()

    @property
    def content(self) -> bytes:
        return unescape(self.ref[2:-1])


class Aggregate(Constant):
    """A struct, array or vector given member by member."""

    __slots__ = ("members",)

    def __init__(self, type_: Type, ref: str, members: Sequence[Value]) -> None:
        super().__init__(type_, ref)
        self.members = tuple(members)


class Expression(Constant):
    """A constant expression. Besides instructions' opcodes: `splat`, `dso_local_equivalent`, `no_cfi`, `ptrauth`.

    `flags` are the words before the parenthesis, a comparison's predicate among them.
    """

    __slots__ = ("element_type", "flags", "opcode", "operands")

    def __init__(
        self, type_: Type, ref: str, opcode: str, flags: Sequence[str], element_type: Type, operands: Sequence[Value]
    ) -> None:
        super().__init__(type_, ref)
        self.opcode = opcode
        self.flags = tuple(flags)
        self.element_type = element_type
        self.operands = tuple(operands)

    @property
    def source(self) -> Value:
        return self.operands[0]

    @property
    def indices(self) -> tuple[Value, ...]:
        return self.operands[1:]


class Global(Constant):
    """The address of a function or variable. `intrinsic` is `memcpy` for `@llvm.memcpy.p0.p0.i64`, else empty."""

    __slots__ = ("intrinsic",)

    def __init__(self, ref: str, type_: Type = PTR) -> None:
        self.type = type_
        self.ref = ref
        self.intrinsic = _intrinsic_named(ref) if ref.startswith(("@llvm.", '@"llvm.')) else ""


@lru_cache(maxsize=256)
def _intrinsic_named(ref: str) -> str:
    return _OVERLOAD_SUFFIX.sub("", ref[1:].strip('"')[len("llvm.") :])


class BlockAddress(Constant):
    __slots__ = ("block", "function")

    def __init__(self, type_: Type, function: str, block: str) -> None:
        super().__init__(type_, f"blockaddress({function}, {block})")
        self.function = function
        self.block = block


class InlineAsm(Constant):
    __slots__ = ()


class Metadata(Constant):
    """`!12`, or a node written in place such as `!DIExpression()`."""

    __slots__ = ()

    def __init__(self, ref: str) -> None:
        self.type = METADATA
        self.ref = ref


TRUE = Integer(I1, 1)
FALSE = Integer(I1, 0)
NULL = Constant(PTR, "null")
NONE = Constant(TOKEN, "none")


def poison(type_: Type) -> Constant:
    return Constant(type_, "poison")


def same(first: Value, second: Value) -> bool:
    """Whether two operands of one type are certainly the same value."""
    return first is second or (isinstance(first, Constant) and first.ref == second.ref)


def unescape(quoted: str) -> bytes:
    """The bytes that the inside of a quoted string or name stands for."""
    raw = quoted.encode("utf-8", "surrogateescape")
    return _ESCAPE.sub(lambda escape: bytes([int(escape[1], 16)]) if escape[1] else b"\\", raw)
