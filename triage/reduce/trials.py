"""What the searches in IR and in C++ share: the best so far, and how candidates are tried against it.

Several are tried at a time, but the first in order that holds is the one taken. So the result does not depend on how
many run at once, or on which is quickest.
"""

import hashlib
import logging
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

from splitter.ir.errors import IRError
from triage.clang.unit import Unit
from triage.running.results import Signature, Stage
from triage.sandbox import children
from triage.sandbox.errors import ChildError
from triage.sandbox.limits import CORES, Limits

log = logging.getLogger(__name__)

T = TypeVar("T")
Best = TypeVar("Best")

# About half of all candidates hold, and those tried beside one that does are wasted.
MOST_JOBS = 8


@dataclass(frozen=True)
class Progress:
    """`text` is the best so far, and shows the fault."""

    text: str
    signature: Signature
    step: str
    trials: int
    stage: Stage | None = None  # of the fault
    unit: Unit | None = None  # if the text is C++
    witness: str = ""  # at the end: the toolchain that was held to get each step right
    expected: str | None = None  # at the end: what that one's program prints, if only this shows the fault

    @property
    def lines(self) -> int:
        return self.text.count("\n")


class Search(ABC, Generic[Best]):
    def __init__(self, start: Best, limits: Limits, jobs: int | None, report: Callable[[Progress], None]) -> None:
        self._best = start
        self._limits = limits
        self._jobs = jobs or min(CORES, MOST_JOBS)
        self._pool = ThreadPoolExecutor(self._jobs, thread_name_prefix="reduce")
        self._report = report
        self._step = ""
        self._trials = 0
        #: Whether a text shows the fault, by its digest.
        self._verdicts: dict[bytes, bool] = {}

    def run(self) -> Progress:
        with self._pool:
            self._take_steps()
            return self._progress()

    @abstractmethod
    def _take_steps(self) -> None: ...

    @abstractmethod
    def _progress(self) -> Progress: ...

    def _call(self, function: Callable[..., T], *arguments: object) -> T | None:
        """Input on which our own code fails is what a reducer is for, so that costs one candidate and no more."""
        try:
            return children.call(function, *arguments, limits=self._limits)
        except (IRError, ChildError) as error:
            log.info("%s failed in the step '%s': %s", function.__name__, self._step, getattr(error, "stderr", error))
            return None

    def _take_first(self, trials: Iterable[Callable[[], Best | None]]) -> int | None:
        """Each trial gives its candidate if that holds. The first such becomes the best; this returns its position."""
        waiting = enumerate(trials)
        running: deque[tuple[int, Future[Best | None]]] = deque()
        while True:
            for position, trial in islice(waiting, self._jobs - len(running)):
                running.append((position, self._pool.submit(trial)))
            if not running:
                return None
            position, future = running.popleft()
            candidate = future.result()
            self._trials += 1
            self._best = candidate or self._best
            self._report(self._progress())
            if candidate:
                return position


def digest_of(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
