"""Reads a type."""

import re

from ..names import canonical
from ..types import (
    KEYWORD_TYPES,
    PTR,
    ArrayType,
    FunctionType,
    PointerType,
    StructType,
    Type,
    VectorType,
    int_type,
)
from .cursor import Cursor

_INTEGER = re.compile(r"i[1-9][0-9]{0,6}")
_SUFFIX_STARTS = frozenset({"*", "(", "addrspace"})


def starts_type(token: str) -> bool:
    return token in KEYWORD_TYPES or token[:1] in "%{[<" or token == "target" or bool(_INTEGER.fullmatch(token))


def read_type(cursor: Cursor) -> Type:
    type_ = KEYWORD_TYPES.get(cursor.token)
    if type_ is None:
        type_ = _read_composed(cursor)
    else:
        cursor.take()
        if type_ is PTR and cursor.token == "addrspace":
            type_ = pointer_into(read_address_space(cursor))
    while cursor.token in _SUFFIX_STARTS:
        if cursor.token == "(":
            type_ = _read_function_type(cursor, type_)
        else:
            type_ = pointer_into(read_address_space(cursor))
            cursor.expect("*")
    return type_


def pointer_into(address_space: int) -> PointerType:
    return PointerType(address_space) if address_space else PTR


def read_address_space(cursor: Cursor) -> int:
    """Reads `addrspace(N)` if it is there."""
    if not cursor.accept("addrspace"):
        return 0
    cursor.expect("(")
    space = cursor.number()
    cursor.expect(")")
    return space


def _read_composed(cursor: Cursor) -> Type:
    token = cursor.token
    if token[:1] == "%":
        named = cursor.named_type(canonical(token))
        if named is None:
            raise cursor.error(f"the type {token} is not defined")
        cursor.take()
        return named
    if _INTEGER.fullmatch(token):
        return int_type(int(cursor.take()[1:]))
    if token == "{":
        return StructType(_read_fields(cursor))
    if token == "<" and cursor.peek() == "{":
        cursor.take()
        fields = _read_fields(cursor)
        cursor.expect(">")
        return StructType(fields, packed=True)
    if token in ("[", "<"):
        return _read_sequence(cursor)
    if token == "target" and cursor.peek() == "(":
        start = cursor.position
        cursor.take()
        cursor.skip_brackets()
        return Type(cursor.since(start))
    raise cursor.expected("a type")


def _read_fields(cursor: Cursor) -> list[Type]:
    fields = []
    for _ in cursor.items("{"):
        fields.append(read_type(cursor))
    return fields


def _read_sequence(cursor: Cursor) -> Type:
    is_vector = cursor.take() == "<"
    scalable = is_vector and cursor.accept("vscale")
    if scalable:
        cursor.expect("x")
    count = cursor.number()
    cursor.expect("x")
    cursor.descend()
    element = read_type(cursor)
    cursor.ascend()
    cursor.expect(">" if is_vector else "]")
    return VectorType(count, element, scalable) if is_vector else ArrayType(count, element)


def _read_function_type(cursor: Cursor, result: Type) -> FunctionType:
    parameters = []
    variadic = False
    for _ in cursor.items("("):
        if cursor.accept("..."):
            variadic = True
        else:
            parameters.append(read_type(cursor))
    return FunctionType(result, parameters, variadic)
