"""The `memory(…)` attribute. A version with fewer kinds of memory gets the nearest promise that is still true."""

import re

from splitter.versions.source import Source, regex
from splitter.versions.syntax import word

ATTRIBUTE = rf"{word('memory')}\s*\(([^()]*)\)"
ACCESSES = ("none", "read", "write", "readwrite")  # by their two bits
OTHER = ""
#: LLVM 15's keywords: for each of those accesses, and for arguments' and inaccessible memory by a bit each.
HOW = ("readnone", "readonly", "writeonly", "")
WHERE = ("", "argmemonly", "inaccessiblememonly", "inaccessiblemem_or_argmemonly")


def _effects(arguments: str) -> dict[str, int]:
    """The access to each kind of memory that is named, to those that every version knows, and to the rest."""
    named = regex(r"\b(?:(\w+)\s*:\s*)?(none|readwrite|read|write)\b").findall(arguments)
    effects = {location: ACCESSES.index(access) for location, access in named}
    other = effects.get(OTHER, 0)
    return {OTHER: other, "argmem": other, "inaccessiblemem": other} | effects


def _exceptions(effects: dict[str, int]) -> list[str]:
    return [f"{location}: {ACCESSES[access]}" for location, access in effects.items() if access != effects[OTHER]]


def merge(source: Source, locations: str, into: str) -> None:
    """`memory(argmem: read, errnomem: write)` becomes `memory(write, argmem: read, inaccessiblemem: none)`."""

    def merged(attribute: re.Match[str]) -> str:
        if not regex(locations).search(attribute[1]):
            return attribute[0]
        effects = _effects(attribute[1])
        for location in [location for location in effects if regex(locations).fullmatch(location)]:
            effects[into] |= effects.pop(location)
        return f"memory({', '.join([ACCESSES[effects[OTHER]], *_exceptions(effects)])})"

    source.substitute(ATTRIBUTE, merged, f"memory(…) counts newer kinds of memory as {into or 'other memory'}")


def spell_as_keywords(source: Source) -> None:
    """`memory(argmem: read)` becomes `readonly argmemonly`."""

    def keywords(attribute: re.Match[str]) -> str:
        effects = _effects(attribute[1])
        other, arguments, inaccessible = effects[OTHER], effects["argmem"], effects["inaccessiblemem"]
        where = "" if other else WHERE[bool(arguments) + 2 * bool(inaccessible)]
        return f"{HOW[other | arguments | inaccessible]} {where}".strip()

    source.substitute(ATTRIBUTE, keywords, "memory(…) becomes readonly, argmemonly and their like")


def with_one_attribute(attributes: list[str]) -> list[str]:
    """A function's, in one spelling for each meaning: `argmemonly readonly` becomes `memory(argmem: read)`."""
    others = []
    effects, places = _effects("readwrite"), 0
    for attribute in attributes:
        if attribute in HOW:
            effects = _effects(ACCESSES[HOW.index(attribute)])
        elif attribute in WHERE:
            places = WHERE.index(attribute)
        elif attribute.startswith("memory("):
            effects = _effects(attribute)
        else:
            others.append(attribute)
    if places:
        access = effects[OTHER]
        effects = {OTHER: 0, "argmem": access if places & 1 else 0, "inaccessiblemem": access if places & 2 else 0}
    parts = sorted(_exceptions(effects))
    if effects[OTHER] or not parts:
        parts.insert(0, ACCESSES[effects[OTHER]])
    return others if parts == ["readwrite"] else [*others, f"memory({', '.join(parts)})"]
