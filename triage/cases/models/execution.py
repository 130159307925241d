"""A program that is built and really run. The row asks for it; only a process whose owner has agreed does it."""

from functools import cached_property
from typing import TYPE_CHECKING

import msgspec
from django.db import models

from .case import Case
from .run import Run
from .work import Work

if TYPE_CHECKING:
    from triage.native.values import NativeTrial


class Execution(Work):
    case = models.ForeignKey(Case, models.CASCADE, related_name="executions")
    run = models.OneToOneField(Run, models.CASCADE, null=True, blank=True, related_name="execution")  # none for GCC

    result = models.JSONField(null=True, blank=True)  # a NativeTrial; null if there was nothing to build from
    compiler = models.TextField(blank=True)  # the name of one that is no toolchain
    # The case's review says these, since it knows what is expected, and whether the program is itself wrong.
    verdict = models.CharField(max_length=16, blank=True)
    message = models.TextField(blank=True)

    class Meta(Work.Meta):
        constraints = [models.UniqueConstraint(fields=["case"], condition=models.Q(run=None), name="one_gcc_each")]

    @cached_property
    def trial(self) -> "NativeTrial | None":
        from triage.native.values import NativeTrial

        return msgspec.convert(self.result, NativeTrial) if self.result else None
