"""Reads a function's `define` or `declare` line, and a global variable."""

from ..header import Header, Variable
from ..names import canonical
from ..types import PTR
from ..values import Argument
from .attributes import read_attributes, read_convention, read_parameter
from .constants import read_constant, read_metadata
from .cursor import Cursor
from .types import read_type

_LINKAGE = frozenset(
    {"private", "internal", "available_externally", "linkonce", "weak", "common", "appending", "extern_weak"}
    | {"linkonce_odr", "weak_odr", "external", "dso_local", "dso_preemptable", "default", "hidden", "protected"}
    | {"dllimport", "dllexport"}
)
_ADDRESS = ("unnamed_addr", "local_unnamed_addr", "addrspace")
_TRAILERS = frozenset({"section", "partition", "comdat", "gc", "prefix", "prologue", "personality"})
_KINDS = frozenset({"global", "constant", "alias", "ifunc"})


def read_header(cursor: Cursor) -> Header:
    header = Header()
    cursor.take()
    _read_attachments(cursor, header)
    while cursor.token in _LINKAGE:
        header.linkage.append(cursor.take())
    header.convention = read_convention(cursor)
    header.return_attributes = list(read_attributes(cursor))
    header.return_type = read_type(cursor)
    if cursor.token[:1] != "@":
        raise cursor.expected("the function's name")
    cursor.take()
    _read_arguments(cursor, header)
    for attribute in read_attributes(cursor, _TRAILERS):
        if attribute.startswith(_ADDRESS):
            header.address.append(attribute)
        else:
            header.attributes.append(attribute)
    while cursor.token in _TRAILERS or cursor.token == "align":
        _read_trailer(cursor, header)
    _read_attachments(cursor, header)
    if cursor.token:
        raise cursor.expected("the end of the function's header")
    return header


def _read_arguments(cursor: Cursor, header: Header) -> None:
    number = 0
    for _ in cursor.items("("):
        if cursor.accept("..."):
            header.variadic = True
            continue
        type_, attributes = read_parameter(cursor)
        ref = canonical(cursor.take()) if cursor.token[:1] == "%" and len(cursor.token) > 1 else f"%{number}"
        if ref[1:].isdigit():
            number = int(ref[1:20]) + 1
        header.arguments.append(Argument(type_, ref, attributes))


def _read_trailer(cursor: Cursor, header: Header) -> None:
    start = cursor.position
    word = cursor.take()
    if word == "comdat":
        if cursor.token == "(":
            cursor.skip_brackets()
    elif word == "personality":
        header.personality = read_constant(cursor, read_type(cursor))
    elif word in ("prefix", "prologue"):
        read_constant(cursor, read_type(cursor))
    else:
        cursor.take()
    header.trailers[word] = cursor.since(start)


def _read_attachments(cursor: Cursor, header: Header) -> None:
    while cursor.token[:1] == "!":
        kind = cursor.take()
        node = read_metadata(cursor).ref
        # A kind such as !type may come several times.
        header.attachments[kind] = f"{header.attachments[kind]} {kind} {node}" if kind in header.attachments else node


def read_variable(cursor: Cursor) -> Variable:
    variable = Variable(canonical(cursor.token), cursor.line())
    cursor.take()
    cursor.expect("=")
    variable.linkage = list(read_attributes(cursor, _KINDS))
    if cursor.token not in _KINDS:
        raise cursor.expected("'global' or 'constant'")
    variable.kind = cursor.take()
    variable.value_type = read_type(cursor)
    if variable.kind in ("alias", "ifunc"):
        cursor.expect(",")
        is_bare_expression = cursor.token in ("getelementptr", "bitcast", "addrspacecast", "inttoptr")
        variable.initializer = read_constant(cursor, PTR if is_bare_expression else read_type(cursor))
    elif "external" not in variable.linkage and "extern_weak" not in variable.linkage:
        variable.initializer = read_constant(cursor, variable.value_type)
    start = cursor.position
    while cursor.token:
        if cursor.take() == "align":
            variable.align = cursor.number()
    variable.trailers = cursor.since(start)
    return variable
