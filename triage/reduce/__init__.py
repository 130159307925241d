"""Shrinks a failing case to a small test that is still a whole coroutine.

`steps.py` lists what is tried, `edits/` does it, and `search.py` keeps what still shows the fault. `cpp/` reduces
the source of C++.
"""

from collections.abc import Callable

from triage.judging import Subject

from .fault import DoesNotFail, find_fault, without_source
from .search import ModuleSearch
from .trials import Progress

__all__ = ["DoesNotFail", "Progress", "Subject", "reduce"]


def reduce(
    text: str,
    subject: Subject,
    signature: str = "",
    *,
    jobs: int | None = None,
    report: Callable[[Progress], None] = lambda progress: None,
) -> Progress:
    """Keeps the first fault that has `signature` in its message, or raises DoesNotFail.

    `report` is called after each candidate, in the caller's thread, and may raise to end the reduction.
    """
    subject, text = without_source(subject, text)
    return ModuleSearch(find_fault(subject, text, signature), text, jobs, report).run()
