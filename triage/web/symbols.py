"""Users' symbols, as a page shows them."""

from triage.compare.names import demangle_each
from triage.sandbox import children
from triage.sandbox.errors import ChildError, InfrastructureError


def readable(symbols: list[str]) -> list[str]:
    """Demangled in a child. They stay as they are if that fails: the page is worth more than its names."""
    try:
        return children.call(demangle_each, symbols) if symbols else []
    except (ChildError, InfrastructureError):
        return symbols
