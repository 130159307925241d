"""Runs both modules and gives the verdict."""

from .verdicts import Verdict


def check(before: str, after: str) -> Verdict:
    """Whether `after` behaves like `before`. Both may be in any dialect; lines refer to the texts as given."""
    return Verdict("inconclusive", "The interpreter is not there yet.")
