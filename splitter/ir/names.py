"""The spelling of names. A "ref" is a name with its sigil, quoted only where it must be: `%x`, `@"a b"`."""

import re

from .strings import STRING

NAME = rf"(?:[-0-9A-Za-z_.$]++|{STRING})"  # spelt out, a class is matched faster than with `\w`
_PLAIN = re.compile(r"[-A-Za-z_.][-\w.]*", re.ASCII)


def canonical(ref: str) -> str:
    """Quoted just where LLVM prints quotes, so that one name has one ref."""
    if ref[-1] == '"':
        return ref[0] + ref[2:-1] if _PLAIN.fullmatch(ref, 2, len(ref) - 1) else ref
    return f'{ref[0]}"{ref[1:]}"' if "$" in ref and "$" in ref[1:] and ref[0] != "!" else ref


def bare(ref: str) -> str:
    """The name without sigil and quotes. Escapes stay as they are."""
    return ref[1:].strip('"')


def suffixed(ref: str, suffix: str) -> str:
    """`@"a b"` and `.resume` make `@"a b.resume"`."""
    if ref[-1] == '"':
        return f'{ref[:-1]}{suffix}"'
    return f'{ref[0]}"{ref[1:]}{suffix}"' if ref[1].isdigit() else ref + suffix
