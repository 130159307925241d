"""The oracle: interprets a module before and after splitting, and compares what an observer could see.

judge, exploring     which runs are made, and what they add up to
steering, reachability
                     values that lead to the other side of a branch, and the blocks that no values lead to
trial, driving       one run on both modules, and the freedoms that might account for a difference
causes, signatures, counterexamples
                     a difference in words
behaviour/           what one module's main does, and where it goes wrong
world/               unknown functions and the caller's objects: recorded on the input, replayed on the output
interpreter/         IR, memory, the coroutine intrinsics and the runtime libraries
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .signatures import title_of
from .verdicts import Counterexample, Gap, Verdict

if TYPE_CHECKING:
    from .behaviour.studying import study
    from .judge import check
    from .single_module import CannotRunError, printed_by, undefined_behaviour

__all__ = [
    "CannotRunError",
    "Counterexample",
    "Gap",
    "Verdict",
    "check",
    "printed_by",
    "study",
    "title_of",
    "undefined_behaviour",
]


def __getattr__(name: str) -> object:
    """Pages and most commands only show verdicts, and so need not wait for the interpreter to load."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = {"check": ".judge", "study": ".behaviour.studying"}.get(name, ".single_module")
    return getattr(import_module(home, __name__), name)
