"""A signature for people. That of a miscompile is an id, which stays the same when its words change."""

from triage.oracle.signatures import title_of
from triage.running.results import Outcome, Signature

#: What a reduction keeps where two versions' programs differ, and nothing says which is right. No run has it.
CHANGE_OF_BEHAVIOUR = Signature("behaviour", "the program does something else than with another version")

# The other kinds say by themselves what has happened.
LEADS = {"stack": "Crash: ", "assertion": "Assertion failed: ", "exception": "Crash of the splitter: "}
LEADS |= {Outcome.TIMEOUT: "Out of time: ", Outcome.OUT_OF_MEMORY: "Out of memory: "}

CAUSES = {
    "order": "used before it is defined, in one block",
    "invoke": "the result of an invoke, used where that unwinds",
    "no-frame": "on a path that never reaches coro.begin",
    "bypass": "a path goes round the definition",
}


def title(key: str, cause: str = "") -> str:
    """`cause` is that of a verifier's complaint, as its explanation gives it."""
    return LEADS.get(key.partition(": ")[0], "") + _text(key) + (f" ({CAUSES[cause]})" if cause else "")


def in_words(key: str) -> str:
    return f"{key.partition(': ')[0]}: {_text(key)}"


def _text(key: str) -> str:
    kind, _, text = key.partition(": ")
    return title_of(text) if kind == Outcome.MISCOMPILE else text


def matching(keys: list[str], text: str) -> list[str]:
    """Those that are this text, as an id or in words, or else those that have it."""
    exact = [key for key in keys if text in (key, in_words(key))]
    return exact or [key for key in keys if text in key or text in in_words(key)]
