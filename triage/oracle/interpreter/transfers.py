"""Whether symmetric transfers stay tail calls.

The input's run notes who transfers to whom, and whose resumed parts are ever on the stack together. If the output
then calls one resume function from another and keeps the caller's stack frame, where the input only ever
transferred, the tail call is lost. That shows at the first transfer, long before a stack would overflow.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from .code import Site
from .halts import Fault, Kind

if TYPE_CHECKING:
    from .machine import Activation


class Transfers:
    def __init__(self, of_input: Transfers | None) -> None:
        self._of_input = of_input
        self.made: set[tuple[str, str]] = set()
        self.nested: set[tuple[str, str]] = set()

    def resuming(self, activation: Activation, name: str, is_destroyed: bool) -> None:
        """An unsplit coroutine is resumed or destroyed."""
        if not is_destroyed:
            self.nested.update((outer, name) for outer in activation.resumed)
        activation.resumed |= {name}

    def entering_piece(self, stack: list[Activation], site: Site, name: str, role: str) -> None:
        """A function that splitting made is called, and is already on the stack."""
        caller = stack[-2]
        if self._of_input is None or role != "resume" or caller.site is not site:
            return
        if caller.code and caller.code.piece:
            pair = (caller.code.piece[0], name)
            if pair in self._of_input.made and pair not in self._of_input.nested:
                raise Fault(Kind.LOST_TAIL_CALL, f"transfers to {name} by a call that is not musttail")
