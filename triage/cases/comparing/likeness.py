"""Which outputs are the same? Those with one hash, and those of which their comparison says so.

So a mark or a count never contradicts the page that it leads to. Outputs are compared when somebody first asks, which
costs a run nothing. `patience` is for how many seconds new comparisons are begun: a page asks again for the rest.
"""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations

from triage.cases.models import Run
from triage.sandbox.errors import ChildError, InfrastructureError

from . import comparisons

PAGE_PATIENCE = 0.5
Pair = tuple[Run, Run]


def are_same(pairs: Sequence[Pair], patience: float = math.inf) -> list[bool | None]:
    """For pairs of runs that have outputs, each pair of one case. None where it is not known yet."""
    deadline = time.monotonic() + patience
    differing = [(a, b) for a, b in pairs if a.output_hash != b.output_hash]
    kept = comparisons.kept_answers([comparisons.sameness(*pair) for pair in differing])
    answers = {
        pair: _settled(pair, deadline) if answer is None else answer
        for pair, answer in zip(differing, kept, strict=True)
    }
    return [answers.get(pair, True) for pair in pairs]


def _settled(pair: Pair, deadline: float) -> bool | None:
    if time.monotonic() >= deadline:
        return None
    question = comparisons.sameness(*pair)
    try:
        return question.answer()
    except ChildError:  # too much to compare, so all that is known is that the texts differ
        question.keep(False)
        return False
    except InfrastructureError:
        return None


class Likeness:
    """Of the outputs of one case. Runs are compared within each of `alike`, from the oldest LLVM to the newest.

    An old LLVM may equal two newer ones that differ in what it cannot spell. So a run is held against the newest
    member of a group: if it equals that, it equals them all.
    """

    def __init__(self, alike: Iterable[Sequence[Run]], patience: float) -> None:
        self.unsettled = 0
        self._deadline = time.monotonic() + patience
        self._firsts: dict[Run, Run] = {}  # the first member of each run's group
        ordered = [sorted((run for run in runs if run.output_id), key=comparisons.spelling_of) for runs in alike]
        pairs = [pair for runs in ordered for pair in combinations(runs, 2)]
        self._known = dict(zip(pairs, are_same(pairs, patience=0), strict=True))
        for runs in ordered:
            newest: dict[Run, Run] = {}
            for run in runs:
                first = next((first for first in reversed(newest) if self._ask((newest[first], run))), run)
                self._firsts[run], newest[first] = first, run

    def _ask(self, pair: Pair) -> bool:
        answer = self._known[pair]
        if answer is None:
            answer = _settled(pair, self._deadline)
        self.unsettled += answer is None
        return bool(answer)

    def groups(self, runs: Iterable[Run]) -> list[list[Run]]:
        """In the order of `runs`."""
        groups = defaultdict(list)
        for run in runs:
            groups[self._firsts.get(run, run)].append(run)
        return list(groups.values())
