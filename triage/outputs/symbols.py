"""Symbols as people read them."""

import re

import pycxxfilt

LONGEST_DEMANGLED = 4000  # a demangler's output can grow much faster than its input
_MSVC_CLUTTER = re.compile(r"\b(?:struct|class|union|enum|public:|protected:|private:|__cdecl|__thiscall) ")
_SUFFIX = re.compile(r"\.[\w.]+$")  # that any pass has added


def demangle(name: str) -> str:
    """`_Z1fv.resume` becomes `f() .resume`. A name that is neither Itanium's nor MSVC's stays as it is.

    `name` is without the @ and quotes. A hostile name can be costly, so a server calls this in a child.
    """
    symbol = name.removeprefix("\\01")
    if not symbol.startswith(("_Z", "__Z", "?")) or len(symbol) > LONGEST_DEMANGLED:
        return name
    suffix = found[0] if (found := _SUFFIX.search(symbol)) else ""
    try:
        readable = pycxxfilt.demangle(symbol.removesuffix(suffix))
    except ValueError:
        return name
    if not readable:
        return name
    return f"{_MSVC_CLUTTER.sub('', readable[:LONGEST_DEMANGLED])} {suffix}".rstrip()
