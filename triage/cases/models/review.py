"""The close look at what a case's programs do. Most cases have none: their versions agree, and nothing is expected."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec
from django.db import models

from .case import Case
from .work import Work

if TYPE_CHECKING:
    from triage.judging.behaviours import Conclusion
    from triage.oracle.behaviour.values import Behaviour


class Review(Work):
    case = models.OneToOneField(Case, models.CASCADE, related_name="review")
    # What people have said. The later one replaces the other.
    expected = models.TextField(null=True, blank=True)
    chosen = models.CharField(max_length=16, blank=True)  # the label of the behaviour that is right

    studies = models.JSONField(default=list, blank=True)  # pairs of a check's label and a Behaviour, oldest first
    studied_by = models.CharField(max_length=32, blank=True)  # the fingerprint of our code
    is_of_front_ends = models.BooleanField(default=False)  # or else all that ran were given one IR
    fault_line = models.IntegerField(null=True, blank=True)  # of the input's own fault, for the case's timeline

    @cached_property
    def behaviours(self) -> "dict[str, Behaviour]":
        """By the label that the oracle's check gave."""
        from triage.oracle.behaviour.values import Behaviour

        found = dict(msgspec.convert(self.studies, list[tuple[str, Behaviour]]))
        for label, behaviour in found.items():
            # The check had the sizes of the version's real frames, and the study had to assume some.
            if behaviour.label and not (label.endswith(behaviour.label) or behaviour.misuse or behaviour.doubt):
                found[label] = replace(behaviour, doubt="what it prints depends on how its frames are allocated")
        return found

    @cached_property
    def conclusion(self) -> "Conclusion":
        from triage.judging.behaviours import conclude

        found = conclude(list(self.behaviours.values()), self.expected, self.chosen)
        if self.is_of_front_ends:
            return found
        return replace(found, groups=tuple(replace(group, blame=None) for group in found.groups))

    @property
    def caveat(self) -> str:
        """Why the expected output has not been met or could not be checked, where no run's outcome says so."""
        from triage.judging.behaviours import against_expected, meets

        if self.expected is None or self.conclusion.input_fault:
            return ""
        for group in self.conclusion.groups:
            behaviour = group.behaviour
            if group.blame or behaviour.misuse or meets(behaviour, self.expected):
                continue
            if behaviour.doubt:
                return f"The expected output is not met, but that proves nothing: {behaviour.doubt}."
            return f"The input itself {against_expected(behaviour, self.expected)}, so no version is blamed."
        if self.conclusion.groups:
            return ""
        doubts = [each.doubt or f"it {each.ending}" for each in self.behaviours.values()]
        return f"The expected output could not be checked: {doubts[-1] if doubts else 'no run shows what main does'}."
