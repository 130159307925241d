"""Which changes of cost fail a gate."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from triage.sentences import counted

from .changes import ChangeKind, CostChange

#: Bytes, or a share of the frame.
GROWTH = re.compile(r"([0-9]{1,12})|([0-9]{1,6}(?:\.[0-9]{1,3})?)%")


@dataclass(frozen=True)
class Budgets:
    """Empty and None mean no limit. A lost tail call always fails."""

    frame_growth: str = ""  # of any one frame, in the form of GROWTH
    lost_elisions: int | None = None  # of all calls together

    def __bool__(self) -> bool:
        return bool(self.frame_growth) or self.lost_elisions is not None

    def exceeded_by(self, changes: Sequence[CostChange]) -> dict[str, list[CostChange]]:
        """Each objection in words, with the changes that it is about."""
        of_kind = {kind: [change for change in changes if change.kind is kind] for kind in ChangeKind}
        found = {}
        if lost := of_kind[ChangeKind.LOST_TAIL_CALL]:
            found[f"Coroutines that lose a tail call: {len(lost):,}."] = lost
        if grown := list(filter(self._grows_too_much, of_kind[ChangeKind.FRAME_GREW])):
            limit = self.frame_growth if self.frame_growth.endswith("%") else counted(int(self.frame_growth), "byte")
            found[f"Frames that grow by more than {limit}: {len(grown):,}."] = grown
        calls = sum(change.before - change.after for change in of_kind[ChangeKind.LOST_ELISION])
        if self.lost_elisions is not None and calls > self.lost_elisions:
            objection = f"Calls that lose their elision: {calls:,}, with a budget of {self.lost_elisions:,}."
            found[objection] = of_kind[ChangeKind.LOST_ELISION]
        return found

    def _grows_too_much(self, change: CostChange) -> bool:
        limit = GROWTH.fullmatch(self.frame_growth)
        if limit is None:
            return False
        return change.size > int(limit[1]) if limit[1] else 100 * change.size > float(limit[2]) * change.before
