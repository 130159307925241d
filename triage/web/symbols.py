"""Users' symbols, as a page shows them."""

from triage.cases.work import on_demand
from triage.compare.names import demangle_each
from triage.sandbox import children
from triage.sandbox.errors import ChildError, InfrastructureError


def readable(symbols: list[str]) -> list[str]:
    """Demangled in a child. They stay as they are if that fails: the page is worth more than its names."""
    if not symbols:
        return []
    try:
        with on_demand.NAMES.turn():
            return children.call(demangle_each, symbols)
    except (ChildError, InfrastructureError):
        return symbols
