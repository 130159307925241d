"""Notices when a coroutine destroys a local that it has never built.

That is a fault of the front end even where the destructor touches no member, so that the IR stays well defined.
"""

import re

from ..interpreter.code import Code, Segment, Site
from ..interpreter.data import Datum
from ..interpreter.machine import Machine
from ..interpreter.memory import Allocation, State
from ..interpreter.processor import Callee

DESTRUCTOR = re.compile(r'^@"?_Z.*D[012](?:B\w+)?Ev"?$|^@"\?\?(?:1|_D|_G)')


class DestructorWatch(Machine):
    def destroying_unbuilt(self, local: Allocation) -> None:
        if coroutine := self.stack[-1].coroutine:
            coroutine.has_destroyed_unbuilt = True

    def may_inline(self, caller: Code, ref: str) -> bool:
        return not (caller.is_coroutine and DESTRUCTOR.search(ref))

    def _resolve(self, ref: str) -> Callee:
        callee = super()._resolve(ref)

        def destroy(site: Site, arguments: list[Datum]) -> Segment | None:
            if site.code and site.code.is_coroutine and arguments:
                local = self.memory.find(arguments[0])
                if local and local.state is State.DORMANT and not local.starts and local in self.stack[-1].locals:
                    self.destroying_unbuilt(local)
            return callee(site, arguments)

        return destroy if DESTRUCTOR.search(ref) else callee
