"""Runs one case on one implementation."""

from .implementations import Implementation
from .limits import DEFAULT_LIMITS, Limits
from .results import Result


def run(
    text: str,
    passes: str,
    implementation: Implementation,
    limits: Limits = DEFAULT_LIMITS,
    *,
    reference: Implementation | None = None,
    brief: bool = False,
) -> Result:
    """Whatever the input does to the implementation is an outcome; a failure of ours raises InfrastructureError."""
    raise NotImplementedError


def reuse_key(passes: str, implementation: Implementation, reference: Implementation | None = None) -> str:
    """A result of a case stays good for as long as this stays the same."""
    raise NotImplementedError
