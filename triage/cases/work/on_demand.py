"""Caps on the children that pages start outside the queue. A caller that gets no turn raises `Busy`."""

from django.conf import settings

from triage.sandbox.caps import Cap

# Comparisons, explanations and reports, each of which may take a run's time and memory.
ANALYSES = Cap(max(2, settings.JOBS), patience_seconds=20)
# A page does without these.
NAMES = Cap(2, patience_seconds=2)
# Reading an upload may mean compiling it. Its sender would rather wait than send it again.
UPLOADS = Cap(max(4, settings.JOBS), patience_seconds=2 * settings.LIMITS.seconds)
