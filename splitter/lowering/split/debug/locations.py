"""A location for a call that the lowering adds."""

from splitter.ir.function import Function


def location_for_call(function: Function, location: str) -> str:
    """In a function with debug info, a call that could be inlined must have one."""
    subprogram = function.header.attachments.get("!dbg")
    return location or (f"!DILocation(line: 0, scope: {subprogram})" if subprogram else "")
