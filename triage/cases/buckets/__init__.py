"""Sorts failures into buckets, and does to buckets what people ask.

Whatever a person may ask takes their name for the history, and raises ValidationError with a message for them.
"""

from .contents import affected, case_counts, cases_in, described_by, is_untouched, live_faults, matching
from .editing import DESCRIPTION, Conflict, add_note, delete_note, describe, rewrite_note
from .filing import acquit, causes_in, convict, record
from .regrouping import merge, split, unmerge

__all__ = [
    "DESCRIPTION",
    "Conflict",
    "acquit",
    "add_note",
    "affected",
    "case_counts",
    "cases_in",
    "causes_in",
    "convict",
    "delete_note",
    "describe",
    "described_by",
    "is_untouched",
    "live_faults",
    "matching",
    "merge",
    "record",
    "rewrite_note",
    "split",
    "unmerge",
]
