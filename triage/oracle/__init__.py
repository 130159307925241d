"""The oracle: interprets a module before and after splitting, and compares what an observer could see."""

from .judge import check
from .verdicts import Counterexample, Coverage, Place, Verdict

__all__ = ["Counterexample", "Coverage", "Place", "Verdict", "check"]
