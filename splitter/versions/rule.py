"""A rule, and the kinds of row that the table in `rules.py` is written in.

Making a row compiles nothing and imports nothing: that waits until a file has the row's hint.
"""

import re
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from splitter.versions.source import Source, regex
from splitter.versions.syntax import PREDICATES, calls, word

OLDEST = 15
NEWEST = 22
VERSIONS = range(OLDEST, NEWEST + 1)
UNRELEASED = 1000


class Rule(NamedTuple):
    versions: range  # the targets that need it
    is_needed: Callable[[Source], bool]
    apply: Callable[[Source], None]
    exact_only: bool = False


def before(version: int) -> range:
    return range(OLDEST, version)


def since(version: int) -> range:
    return range(version, UNRELEASED)


def in_code(hint: str, pattern: str) -> Callable[[Source], bool]:
    """`hint` is a substring of the construct, which is quicker to look for than its pattern."""
    return lambda source: source.mentions(hint, pattern)


def in_text(hint: str) -> Callable[[Source], bool]:
    """For a construct that has to do with strings or comments."""
    return lambda source: hint in source.original


def unless(signs: tuple[str, ...], rule: Rule) -> Rule:
    """The rule, except in a file that shows one of the signs."""

    def is_needed(source: Source) -> bool:
        return not any(source.seems_to_mention(sign, re.escape(sign)) for sign in signs) and rule.is_needed(source)

    return rule._replace(is_needed=is_needed)


def given(string: str, rule: Rule) -> Rule:
    """The rule, only in a file that has this string."""
    return rule._replace(is_needed=lambda source: string in source.original and rule.is_needed(source))


def lazily(function: str, *arguments: object) -> Callable[[Source], None]:
    """Calls a function of this package, given as "module.name"."""

    def apply(source: Source) -> None:
        module, name = function.split(".")
        getattr(import_module(f"{__package__}.{module}"), name)(source, *arguments)

    return apply


def rewrite(versions: range, hint: str, pattern: str, function: str, *arguments: object) -> Rule:
    """Where `pattern` is found, calls a function of this package."""
    return Rule(versions, in_code(hint, pattern), lazily(function, *arguments))


def removed_constants(opcodes_by_version: dict[int, str]) -> Rule:
    """The opcodes that can no longer be constant expressions, from each version on."""
    opcodes = set(" ".join(opcodes_by_version.values()).split())
    flags = {"nuw", "nsw", "exact", *PREDICATES.split("|")}

    def is_needed(source: Source) -> bool:
        # Every file is searched for these, and brackets are rarer than any letter. Most follow a long name.
        text = source.original
        for bracket in regex(r"\((?<![\w$.]{8}\()\s*(?:i\d|ptr|[<%;bdfhpx])").finditer(text):
            line = text[max(bracket.start() - 48, 0) : bracket.start()].rpartition("\n")[2]
            words = line.replace("(", " ").replace("[", " ").split()
            while words and words[-1] in flags:
                words.pop()
            if not words or words[-1] in opcodes:
                return True
        return False

    return Rule(since(min(opcodes_by_version)), is_needed, lazily("constants.make_instructions", opcodes_by_version))


def replace(versions: range, hint: str, pattern: str, template: str, description: str) -> Rule:
    """Replaces `pattern` with a template in which `{1}` is its first group."""

    def fill(match: re.Match[str]) -> str:
        return template.format(match[0], *match.groups(""))

    def apply(source: Source) -> None:
        source.substitute(pattern, fill if "{" in template else template, description)

    return Rule(versions, in_code(hint, pattern), apply)


def rename(versions: range, new: str, old: str) -> Rule:
    """A keyword that those versions spell as `old`."""
    return replace(versions, new, word(new), old, f"{new} becomes {old}")


def promise(version: int, keyword: str) -> Rule:
    """An attribute or flag, new in `version`, that only promises something: without it the code does the same."""
    arguments = r"(?:\s*\((?>(?:[^()]++|\([^()]*+\))*)\))?"
    return replace(before(version), keyword, f"{word(keyword)}{arguments} ?", "", f"{keyword} is dropped")


def flags(version: int, opcode: str, dropped: str, kept: str = "") -> Rule:
    """Flags that only promise something, and that `opcode` takes from `version` on."""
    kept = kept and rf"(?:\s+{kept})?"
    pattern = rf"({word(opcode)}{kept})(?:\s+(?:{dropped})\b)+"
    return replace(before(version), opcode, pattern, "{1}", f"{opcode} loses its newer flags")


def field(version: int, name: str, node: str = "") -> Rule:
    """A field of debug info that is new in `version`. `node` is needed if other nodes had the field before."""
    return rewrite(before(version), node or f"{name}:", node or f"{name}:", "debug_nodes.drop_field", name, node)


def attribute(versions: range, new: str, old: str) -> Rule:
    """A string attribute that those versions spell as `old`."""

    def apply(source: Source) -> None:
        pattern, replacement = (regex(r'"[^"]*"').sub(lambda s: source.hide(s[0]), text) for text in (new, old))
        source.substitute(pattern, replacement, f"{new} becomes {old}")

    return Rule(versions, in_text(new), apply)


def refuse(versions: range, hint: str, pattern: str = "", construct: str = "") -> Rule:
    """A construct that those versions cannot express. It is the keyword `hint`, unless there is a pattern."""
    pattern = pattern or word(hint)
    came = versions.start == OLDEST
    reason = f"it came with LLVM {versions.stop}" if came else f"it went with LLVM {versions.start}"

    def apply(source: Source) -> None:
        if found := regex(pattern).search(source.code):
            raise source.cannot_express(construct or found[0], found.start(), reason)

    return Rule(versions, in_code(hint, pattern), apply, exact_only=True)


def intrinsics(version: int, names: str) -> Rule:
    """Intrinsics that are new in `version`. An older opt would take a call for an ordinary one, and exit 0."""
    choices = "|".join(names.replace(".", r"\.").split())
    return unknown(before(version), "llvm.", rf"(?:{choices})(?![\w])", f"it came with LLVM {version}")


def arithmetic(version: int, names: str) -> Rule:
    """Intrinsics that are new in `version`, and only compute. They split like any other call, so they stay."""
    pattern = rf"@llvm\.(?:{'|'.join(names.split())})\."
    description = f"arithmetic intrinsics of LLVM {version} stay, and count as ordinary functions"

    def apply(source: Source) -> None:
        places = regex(pattern).finditer(source.code)
        source.edit([(place.start(), place.start(), "") for place in places], description)

    return Rule(before(version), in_code("@llvm.", pattern), apply)


def unknown(versions: range, prefix: str, rest: str, reason: str) -> Rule:
    """Refuses calls of the functions whose names start with `prefix`, followed by the pattern `rest`."""
    callee = prefix.replace(".", r"\.") + rest

    def apply(source: Source) -> None:
        for call in calls(source.code, rf"{callee}[\w.]*+"):
            if call.kind != "declare":
                raise source.cannot_express(call.callee, call.start, reason)

    return Rule(versions, in_code(f"@{prefix}", f"@{callee}"), apply, exact_only=True)
