"""The kinds of row that `table.py` is written in. Making one compiles nothing: that waits until a file has its hint."""

import re
from collections.abc import Callable
from typing import NamedTuple

from splitter.ir.strings import STRING
from splitter.releases import OLDEST
from splitter.versions import debug_nodes
from splitter.versions.source import Source, regex
from splitter.versions.syntax import calls, word

UNRELEASED = 1000


class Row(NamedTuple):
    versions: range  # the targets that need it
    is_needed: Callable[[Source], bool]
    apply: Callable[[Source], None]
    is_refusal: bool = False
    drops_a_promise: bool = False


def before(version: int) -> range:
    return range(OLDEST, version)


def since(version: int) -> range:
    return range(version, UNRELEASED)


def in_code(hint: str, pattern: str) -> Callable[[Source], bool]:
    """`hint` is a substring of the construct, which is quicker to look for than its pattern.

    An intrinsic's hint, which starts with `@llvm.`, must be where the pattern starts.
    """
    return lambda source: source.mentions(hint, pattern)


def in_text(hint: str) -> Callable[[Source], bool]:
    """For a construct that has to do with strings or comments."""
    return lambda source: hint in source.original


def given(string: str, row: Row) -> Row:
    """The row, only in a file that has this string."""
    return row._replace(is_needed=lambda source: string in source.original and row.is_needed(source))


def from_front_ends(*rows: Row) -> tuple[Row, ...]:
    """Rows for what no pass brings in. Each costs a search of the file, which one of an older clang is spared."""
    return tuple(_unless_older(row, lambda source: source.producer) for row in rows)


def from_any_tool(row: Row) -> Row:
    """The same for what a newer opt may print too, and no row writes. Only a file that no opt printed is spared."""
    return _unless_older(row, lambda source: source.printer)


def _unless_older(row: Row, version_of: Callable[[Source], int]) -> Row:
    def is_needed(source: Source) -> bool:
        return not 0 < version_of(source) < row.versions.stop and row.is_needed(source)

    return row._replace(is_needed=is_needed)


def if_foreign(row: Row, *, or_inexact: bool = False) -> Row:
    """For a construct that the version reads. A file in its own spelling keeps it, as in a run by hand."""

    def is_needed(source: Source) -> bool:
        return (source.is_foreign or (or_inexact and not source.exact)) and row.is_needed(source)

    return row._replace(is_needed=is_needed)


def rewrite(versions: range, hint: str, pattern: str, function: Callable[..., None], *arguments: object) -> Row:
    """Where `pattern` is found, calls the function with the source and the arguments."""
    return Row(versions, in_code(hint, pattern), lambda source: function(source, *arguments))


def replace(versions: range, hint: str, pattern: str, template: str, description: str) -> Row:
    """Replaces `pattern` with a template in which `{1}` is its first group."""

    def fill(match: re.Match[str]) -> str:
        return template.format(match[0], *match.groups(""))

    def apply(source: Source) -> None:
        source.substitute(pattern, fill if "{" in template else template, description)

    return Row(versions, in_code(hint, pattern), apply)


def rename(versions: range, new: str, old: str) -> Row:
    """A keyword that those versions spell as `old`."""
    return replace(versions, new, word(new), old, f"{new} becomes {old}")


def dropping_a_promise(row: Row) -> Row:
    return row._replace(drops_a_promise=True)


def promise(version: int, keyword: str) -> Row:
    """An attribute or flag, new in `version`, that only promises something: without it the code does the same."""
    arguments = r"(?:\s*\((?>(?:[^()]++|\([^()]*+\))*)\))?"
    pattern = f"{word(keyword)}{arguments} ?"
    return dropping_a_promise(replace(before(version), keyword, pattern, "", f"{keyword} is dropped"))


def flags(version: int, opcode: str, dropped: str, kept: str = "") -> Row:
    """Flags that only promise something, and that `opcode` takes from `version` on."""
    kept = kept and rf"(?:\s+{kept})?"
    pattern = rf"({word(opcode)}{kept})(?:\s+(?:{dropped})\b)+"
    return dropping_a_promise(replace(before(version), opcode, pattern, "{1}", f"{opcode} loses its newer flags"))


def field(version: int, name: str, node: str = "") -> Row:
    """A field of debug info that is new in `version`. `node` is needed if other nodes had the field before."""
    return rewrite(before(version), node or f"{name}:", node or f"{name}:", debug_nodes.drop_field, name, node)


def attribute(versions: range, new: str, old: str) -> Row:
    """A string attribute that those versions spell as `old`."""

    def apply(source: Source) -> None:
        pattern, replacement = (regex(STRING).sub(lambda string: source.hide(string[0]), text) for text in (new, old))
        source.substitute(pattern, replacement, f"{new} becomes {old}")

    return Row(versions, in_text(new), apply)


def refuse(versions: range, hint: str, pattern: str = "", construct: str = "") -> Row:
    """A construct that those versions cannot express. It is the keyword `hint`, unless there is a pattern."""
    pattern = pattern or word(hint)
    came = versions.start == OLDEST
    reason = f"it came with LLVM {versions.stop}" if came else f"it went with LLVM {versions.start}"

    def apply(source: Source) -> None:
        if found := regex(pattern).search(source.code):
            raise source.cannot_express(construct or found[0], found.start(), reason)

    return Row(versions, in_code(hint, pattern), apply, is_refusal=True)


def new_intrinsics(version: int, names: str) -> Row:
    """Intrinsics that are new in `version`. An older opt would take a call for an ordinary one, and exit 0."""
    choices = "|".join(names.replace(".", r"\.").split())
    return unknown(before(version), "llvm.", rf"(?:{choices})(?![\w])", f"it came with LLVM {version}")


def arithmetic(version: int, names: str) -> Row:
    """Intrinsics that are new in `version`, and only compute. They split like any other call, so they stay."""
    pattern = rf"@llvm\.(?:{'|'.join(names.split())})\."
    description = f"arithmetic intrinsics of LLVM {version} stay, and count as ordinary functions"

    def apply(source: Source) -> None:
        places = regex(pattern).finditer(source.code)
        source.edit([(place.start(), place.start(), "") for place in places], description)

    return Row(before(version), lambda source: source.may_call(pattern), apply)


def unknown(versions: range, prefix: str, rest: str, reason: str) -> Row:
    """Refuses calls of the functions whose names start with `prefix`, followed by the pattern `rest`."""
    callee = prefix.replace(".", r"\.") + rest

    def apply(source: Source) -> None:
        for call in calls(source.code, rf"{callee}[\w.]*+"):
            if call.kind != "declare":
                raise source.cannot_express(call.callee, call.start, reason)

    return Row(versions, lambda source: source.may_call(f"@{callee}"), apply, is_refusal=True)
