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

from .behaviour.studying import study
from .judge import check
from .signatures import title_of
from .single_module import CannotRunError, printed_by, undefined_behaviour
from .verdicts import Counterexample, Coverage, Gap, Place, Verdict

__all__ = [
    "CannotRunError",
    "Counterexample",
    "Coverage",
    "Gap",
    "Place",
    "Verdict",
    "check",
    "printed_by",
    "study",
    "title_of",
    "undefined_behaviour",
]
