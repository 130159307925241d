"""What the checker of the coroutine rules says about a case."""

from django.db import models

from .case import Case
from .work import Work


class Inspection(Work):
    case = models.OneToOneField(Case, models.CASCADE, related_name="inspection")
    findings = models.JSONField(default=list, blank=True)  # each has rule, severity, line, function and message
    obstacle = models.TextField(blank=True)  # why the rules could not be checked, if they could not
