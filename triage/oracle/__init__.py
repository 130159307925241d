"""The oracle: interprets a module before and after splitting, and compares what an observer could see.

judge, exploring     which runs are made, and what they add up to
trial, driving       one run on both modules, and the doubts that a difference has to survive
causes, counterexamples
                     a difference in words
world/               unknown functions and the caller's objects: recorded on the input, replayed on the output
interpreter/         IR, memory, the coroutine intrinsics and the runtime libraries
"""

from .alone import CannotRunError, printed_by, undefined_behaviour
from .judge import check, compare
from .signatures import title_of
from .subjects import Subject, read_subject
from .verdicts import Counterexample, Coverage, Place, Verdict

__all__ = [
    "CannotRunError",
    "Counterexample",
    "Coverage",
    "Place",
    "Subject",
    "Verdict",
    "check",
    "compare",
    "printed_by",
    "read_subject",
    "title_of",
    "undefined_behaviour",
]
