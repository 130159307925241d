"""The pieces of English that messages of every package are made of."""

from collections.abc import Sequence

LONGEST_QUOTATION = 120


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters alone."""
    return text[:1].upper() + text[1:]


def joined(items: Sequence[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def quotation(line: str) -> str:
    """Of what a program prints."""
    return f'"{line[:LONGEST_QUOTATION]}{"..." * (len(line) > LONGEST_QUOTATION)}"'
