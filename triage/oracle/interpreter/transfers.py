"""Whether guaranteed tail calls stay tail calls.

The input's run notes who transfers to whom, and whose resumed parts are ever on the stack together. If the output
then calls one resume function from another and keeps the caller's stack frame, where the input only ever
transferred, the tail call is lost. That shows at the first transfer, long before a stack would overflow.
Other chains, such as those of async continuations, show by a stack that grows where the input's did not.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from .code import Site
from .halts import UndefinedBehaviour, UndefinedKind

if TYPE_CHECKING:
    from .threads import Activation


class Transfers:
    def __init__(self, of_input: Transfers | None) -> None:
        self._of_input = of_input
        self.made: set[tuple[str, str]] = set()
        self.nested: set[tuple[str, str]] = set()
        #: The deepest stack on which a coroutine was resumed; 0 if that says nothing.
        self.deepest = 0
        self._resumed_then: dict[tuple[frozenset[str], str, bool], frozenset[str]] = {}

    def resuming(self, stack: list[Activation], name: str, is_destroyed: bool) -> None:
        """An unsplit coroutine is resumed or destroyed, and is already on the stack."""
        activation = stack[-1]
        situation = (activation.resumed, name, is_destroyed)
        if situation not in self._resumed_then:
            self._resumed_then[situation] = activation.resumed | {name}
            self.nested.update((outer, name) for outer in activation.resumed if not is_destroyed)
        activation.resumed = self._resumed_then[situation]
        self.deepest = max(self.deepest, len(stack))

    def entering_clone(self, stack: list[Activation], site: Site, name: str, role: str) -> None:
        """A function that splitting made is called, and is already on the stack."""
        caller, of_input = stack[-2], self._of_input
        if of_input is None or role != "resume":
            return
        if caller.site is site and caller.code and caller.code.clone:
            pair = (caller.code.clone.coroutine, name)
            if pair in of_input.made and pair not in of_input.nested:
                raise UndefinedBehaviour(
                    UndefinedKind.LOST_TAIL_CALL, f"transfers to {name} by a call that is not musttail"
                )
        if of_input.deepest and len(stack) > 2 * of_input.deepest:
            raise UndefinedBehaviour(UndefinedKind.LOST_TAIL_CALL, f"resumes {name} on a stack that keeps growing")
