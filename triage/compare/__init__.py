"""Compares two split modules, and explains why the verifier rejects one. Text goes in, plain values come out."""

from .modules import UnreadableSide, are_same, compare
from .results import Comparison

__all__ = ["Comparison", "UnreadableSide", "are_same", "compare"]
