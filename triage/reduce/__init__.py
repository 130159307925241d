"""Shrinks a failing case to a small test that is still a whole coroutine.

`steps.py` lists what is tried, `edits/` does it, and `search.py` keeps what still shows the fault. `cpp/` reduces
the source of C++.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from triage.judging import Subject

from .fault import DoesNotFail, find_fault, without_source
from .search import Progress, Search

__all__ = ["DoesNotFail", "Progress", "Subject", "reduce"]

# About half of all candidates hold, and those tried beside one that does are wasted.
MOST_JOBS = 8


def default_jobs() -> int:
    return min(os.cpu_count() or 1, MOST_JOBS)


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
    jobs = jobs or default_jobs()
    subject, text = without_source(subject, text)
    fault = find_fault(subject, text, signature)
    with ThreadPoolExecutor(jobs, thread_name_prefix="reduce") as pool:
        return Search(fault, text, pool, jobs, report).run()
