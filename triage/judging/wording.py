"""A signature for people. That of a miscompile is an id, which stays the same when its words change."""

from triage.oracle.signatures import title_of
from triage.running.results import Outcome


def title(key: str) -> str:
    """Without its kind."""
    kind, _, text = key.partition(": ")
    return title_of(text) if kind == Outcome.MISCOMPILE else text


def in_words(key: str) -> str:
    return f"{key.partition(': ')[0]}: {title(key)}"


def matching(keys: list[str], text: str) -> list[str]:
    """Those that are this text, as an id or in words, or else those that have it."""
    exact = [key for key in keys if text in (key, in_words(key))]
    return exact or [key for key in keys if text in key or text in in_words(key)]
