"""What the checker of the coroutine rules says about a case."""

from typing import TYPE_CHECKING

from django.db import models

from .case import Case
from .work import Work

if TYPE_CHECKING:
    from splitter.rules import BrokenRule


class Inspection(Work):
    case = models.OneToOneField(Case, models.CASCADE, related_name="inspection")
    findings = models.JSONField(default=list, blank=True)
    obstacle = models.TextField(blank=True)  # why the rules could not be checked, if they could not

    @property
    def broken_rules(self) -> "list[BrokenRule]":
        """The findings, errors first."""
        from splitter.rules import BrokenRule

        return sorted((BrokenRule(**each) for each in self.findings), key=lambda broken: broken.severity != "error")
