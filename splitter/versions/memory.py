"""The `memory(…)` attribute. A version with fewer kinds of memory gets the nearest promise that is still true."""

import re

from splitter.versions.source import Source, regex
from splitter.versions.syntax import word

ATTRIBUTE = rf"{word('memory')}\s*\(([^()]*)\)"
ACCESSES = ("none", "read", "write", "readwrite")  # by their two bits
OTHER = ""


def _effects(attribute: re.Match[str]) -> dict[str, int]:
    """The access to each kind of memory that is named, to those that every version knows, and to the rest."""
    named = regex(r"\b(?:(\w+)\s*:\s*)?(none|readwrite|read|write)\b").findall(attribute[1])
    effects = {location: ACCESSES.index(access) for location, access in named}
    other = effects.get(OTHER, 0)
    return {OTHER: other, "argmem": other, "inaccessiblemem": other} | effects


def merge(source: Source, locations: str, into: str) -> None:
    """`memory(argmem: read, errnomem: write)` becomes `memory(write, argmem: read, inaccessiblemem: none)`."""

    def merged(attribute: re.Match[str]) -> str:
        if not regex(locations).search(attribute[1]):
            return attribute[0]
        effects = _effects(attribute)
        for location in [location for location in effects if regex(locations).fullmatch(location)]:
            effects[into] |= effects.pop(location)
        other = effects.pop(OTHER)
        exceptions = [f"{location}: {ACCESSES[access]}" for location, access in effects.items() if access != other]
        return f"memory({', '.join([ACCESSES[other], *exceptions])})"

    source.substitute(ATTRIBUTE, merged, f"memory(…) counts newer kinds of memory as {into or 'other memory'}")


def spell_as_keywords(source: Source) -> None:
    """`memory(argmem: read)` becomes `readonly argmemonly`."""

    def keywords(attribute: re.Match[str]) -> str:
        effects = _effects(attribute)
        other, arguments, inaccessible = effects[OTHER], effects["argmem"], effects["inaccessiblemem"]
        how = ("readnone", "readonly", "writeonly", "")[other | arguments | inaccessible]
        places = ("", "argmemonly", "inaccessiblememonly", "inaccessiblemem_or_argmemonly")
        where = "" if other else places[bool(arguments) + 2 * bool(inaccessible)]
        return f"{how} {where}".strip()

    source.substitute(ATTRIBUTE, keywords, "memory(…) becomes readonly, argmemonly and their like")
