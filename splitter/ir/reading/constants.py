"""Reads a constant, in the spelling of any version."""

import re

from ..floats import classic_literal
from ..instructions import BINARY_OPERATIONS, CASTS
from ..names import canonical
from ..types import METADATA, VOID, FloatType, IntType, PointerType, Type
from ..values import (
    Aggregate,
    BlockAddress,
    ByteString,
    Constant,
    Expression,
    Float,
    Global,
    InlineAsm,
    Integer,
    Metadata,
)
from .cursor import Cursor
from .types import read_type

_WORDS = frozenset({"null", "undef", "poison", "zeroinitializer", "none"})
_WRAPPERS = frozenset({"dso_local_equivalent", "no_cfi"})
_EXPRESSIONS = (
    CASTS
    | BINARY_OPERATIONS
    | {"getelementptr", "select", "icmp", "fcmp", "fneg", "extractelement", "insertelement", "shufflevector"}
    | {"splat", "ptrauth"}
)
CONSTANT_KEYWORDS = _WORDS | _WRAPPERS | _EXPRESSIONS | {"true", "false", "blockaddress", "asm"}

_DECIMAL = re.compile(r"-?[0-9]{1,4000}")
_HEXADECIMAL = re.compile(r"[us]0x[0-9A-Fa-f]{1,3000}")


def read_constant(cursor: Cursor, type_: Type) -> Constant:
    token = cursor.token
    if isinstance(type_, IntType):
        if _DECIMAL.fullmatch(token):
            return Integer(type_, int(cursor.take()))
        if token in ("true", "false", "zeroinitializer"):
            return Integer(type_, int(cursor.take() == "true"))
        if _HEXADECIMAL.fullmatch(token):
            return Integer(type_, _hexadecimal(cursor.take()))
    if token in _WORDS and (token != "null" or isinstance(type_, PointerType)):
        return Constant(type_, cursor.take())
    if token[:1] == "@" and len(token) > 1:
        return Global(canonical(cursor.take()), type_)
    if isinstance(type_, FloatType) and token.startswith((*"+-0123456789", "f0x")):
        return _read_float(cursor, type_)
    if token.startswith('c"'):
        return ByteString(type_, cursor.take())
    if token in ("{", "[", "<"):
        return _read_aggregate(cursor, type_)
    if token in _EXPRESSIONS or token in _WRAPPERS:
        return _read_expression(cursor, type_)
    if token == "blockaddress":
        return _read_block_address(cursor, type_)
    if token == "asm":
        return _read_inline_asm(cursor, type_)
    if type_ is METADATA:
        return read_metadata(cursor)
    raise cursor.expected(f"a value of type {type_}")


def read_metadata(cursor: Cursor) -> Metadata:
    start = cursor.position
    if cursor.token[:1] != "!":
        raise cursor.expected("metadata")
    head = cursor.take()
    if cursor.token == ("{" if head == "!" else "(") and not head[1:].isdigit():
        cursor.skip_brackets()
    return Metadata(cursor.since(start))


def _read_float(cursor: Cursor, type_: FloatType) -> Float:
    start = cursor.position
    if cursor.take().endswith("nan") and cursor.token == "(":
        cursor.skip_brackets()
    literal = classic_literal(type_.text, cursor.since(start))
    if literal is None:
        raise cursor.error(f"'{cursor.since(start)[:40]}' is not a value of type {type_}")
    return Float(type_, literal)


def _hexadecimal(token: str) -> int:
    value = int(token[3:], 16)
    # A signed literal is as wide as its digits need, so its top bit is always a sign bit.
    return value - (1 << value.bit_length()) if token[0] == "s" and value else value


def _read_aggregate(cursor: Cursor, type_: Type) -> Aggregate:
    start = cursor.position
    packed = cursor.token == "<" and cursor.peek() == "{"
    if packed:
        cursor.take()
    members = []
    for _ in cursor.items(cursor.token):
        members.append(read_constant(cursor, read_type(cursor)))
    if packed:
        cursor.expect(">")
    return Aggregate(type_, cursor.since(start), members)


def _read_expression(cursor: Cursor, type_: Type) -> Expression:
    start = cursor.position
    opcode = cursor.take()
    if opcode in _WRAPPERS:
        wrapped = Global(canonical(cursor.take()), type_)
        return Expression(type_, cursor.since(start), opcode, (), VOID, [wrapped])
    flags = []
    while cursor.token.isalpha():
        flags.append(cursor.take())
        if flags[-1] == "inrange" and cursor.token == "(":
            cursor.skip_brackets()
    element_type = VOID
    operands = []
    for _ in cursor.items("("):
        if opcode == "getelementptr" and element_type is VOID:
            element_type = read_type(cursor)
            continue
        cursor.accept("inrange")
        operands.append(read_constant(cursor, read_type(cursor)))
        if cursor.accept("to"):
            read_type(cursor)
    if not operands:
        raise cursor.error(f"this {opcode} has no operand")
    return Expression(type_, cursor.since(start), opcode, flags, element_type, operands)


def _read_block_address(cursor: Cursor, type_: Type) -> BlockAddress:
    cursor.take()
    cursor.expect("(")
    function = canonical(cursor.take())
    cursor.expect(",")
    block = canonical(cursor.take())
    cursor.expect(")")
    return BlockAddress(type_, function, block)


def _read_inline_asm(cursor: Cursor, type_: Type) -> InlineAsm:
    start = cursor.position
    while cursor.token.isalpha():
        cursor.take()
    cursor.take()
    cursor.expect(",")
    cursor.take()
    return InlineAsm(type_, cursor.since(start))
