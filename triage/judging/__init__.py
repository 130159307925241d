"""Runs a case, asks the oracle about the output, and folds both into one judgement."""

from .folding import Judgement, fold, is_optimised, judge
from .studying import in_source, study
from .subject import Subject, ask_oracle

__all__ = ["Judgement", "Subject", "ask_oracle", "fold", "in_source", "is_optimised", "judge", "study"]
