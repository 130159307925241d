"""How the costs of one file differ between two compilers, and why. Pure functions."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from . import causes
from .records import Calls, Cost, Place, quoted


class ChangeKind(StrEnum):
    LOST_TAIL_CALL = "lost-tail-call"
    FRAME_GREW = "frame-grew"
    LOST_ELISION = "lost-elision"
    STACK_GREW = "stack-grew"
    LOST_DEBUG_INFO = "lost-debug-info"
    GAINED_TAIL_CALL = "gained-tail-call"
    FRAME_SHRANK = "frame-shrank"
    GAINED_ELISION = "gained-elision"
    STACK_SHRANK = "stack-shrank"
    GAINED_DEBUG_INFO = "gained-debug-info"

    @property
    def label(self) -> str:
        return self.replace("-", " ")

    @property
    def is_worse(self) -> bool:
        return self in _OPPOSITES


#: Each change for the worse, with that for the better.
_OPPOSITES = {
    ChangeKind.LOST_TAIL_CALL: ChangeKind.GAINED_TAIL_CALL,
    ChangeKind.FRAME_GREW: ChangeKind.FRAME_SHRANK,
    ChangeKind.LOST_ELISION: ChangeKind.GAINED_ELISION,
    ChangeKind.STACK_GREW: ChangeKind.STACK_SHRANK,
    ChangeKind.LOST_DEBUG_INFO: ChangeKind.GAINED_DEBUG_INFO,
}


class CostChange(NamedTuple):
    """`before` and `after` count bytes, tail calls, elided calls or described variables."""

    kind: ChangeKind
    key: str
    name: str
    place: Place  # of the coroutine; for an elision, of the call
    before: int
    after: int
    size: int  # how many bytes are at stake
    cause: str
    caller: str = ""

    @property
    def sentence(self) -> str:
        return f"{quoted(self.name)}: {self.cause}"

    @property
    def rank(self) -> tuple[bool, bool, int, str]:
        """What is worse comes first; of that a lost tail call, which can overflow the stack; and then the largest."""
        return not self.kind.is_worse, self.kind is not ChangeKind.LOST_TAIL_CALL, -self.size, self.name


def changes(base: Sequence[Cost], candidate: Sequence[Cost]) -> Iterator[CostChange]:
    for old, new in _paired(base, candidate):
        for compare in (_tail_calls, _frame, _elisions, _stack, _debug_info):
            yield from compare(old, new)


def _paired(base: Sequence[Cost], candidate: Sequence[Cost]) -> Iterator[tuple[Cost, Cost]]:
    """Versions mangle some names differently, and number lambdas differently. Where two might be meant, none is."""
    likenesses: tuple[Callable[[Cost], Hashable], ...] = (
        lambda cost: (cost.symbol, cost.place),
        lambda cost: cost.place or None,
        lambda cost: cost.symbol,
    )
    for likeness in likenesses:
        sides: dict[Hashable, tuple[list[Cost], list[Cost]]] = defaultdict(lambda: ([], []))
        for side, costs in enumerate((base, candidate)):
            for cost in costs:
                sides[likeness(cost)][side].append(cost)
        pairs = {key: (old[0], new[0]) for key, (old, new) in sides.items() if key and len(old) == len(new) == 1}
        yield from pairs.values()
        base, candidate = ([cost for cost in costs if likeness(cost) not in pairs] for costs in (base, candidate))


def _change(kind: ChangeKind, is_worse: bool, cost: Cost, counts: tuple[int, int], size: int, cause: str) -> CostChange:
    return CostChange(kind if is_worse else _OPPOSITES[kind], cost.key, cost.name, cost.place, *counts, size, cause)


def _frame(old: Cost, new: Cost) -> Iterator[CostChange]:
    before, after = sizes = old.frame_size, new.frame_size
    if before != after:
        cause = "; ".join(filter(None, [f"{before:,} to {after:,} bytes", causes.of_frame(old, new)]))
        yield _change(ChangeKind.FRAME_GREW, after > before, new, sizes, abs(after - before), cause)


def _stack(old: Cost, new: Cost) -> Iterator[CostChange]:
    before, after = old.stack_size, new.stack_size
    if before is not None and after is not None and before != after:
        cause = f"its resume function takes {after:,} bytes of stack instead of {before:,}"
        cause = "; ".join(filter(None, [cause, causes.of_stack(old, new)]))
        yield _change(ChangeKind.STACK_GREW, after > before, new, (before, after), abs(after - before), cause)


def _tail_calls(old: Cost, new: Cost) -> Iterator[CostChange]:
    """Fewer tail calls alone are no loss: one to a coroutine that does nothing may just be left out."""
    if old.transfers is None or new.transfers is None:
        return
    counts = old.transfers.tail_calls, new.transfers.tail_calls
    fewer, more = sorted((old.transfers, new.transfers), key=lambda transfers: transfers.tail_calls)
    turned = min(more.tail_calls - fewer.tail_calls, fewer.plain_calls - more.plain_calls)
    if turned <= 0:
        return
    is_lost = counts[1] < counts[0]
    total = more.tail_calls
    which = "its symmetric transfer" if total == 1 else f"{turned} of its {total} symmetric transfers"
    verb, noun = ("is", "a guaranteed tail call") if turned == 1 else ("are", "guaranteed tail calls")
    what = f"no longer {noun}, so a long chain can overflow the stack" if is_lost else f"now {noun}"
    yield _change(ChangeKind.LOST_TAIL_CALL, is_lost, new, counts, 0, f"{which} {verb} {what}")


def _telling(old: Cost, new: Cost) -> Iterator[tuple[Calls, Calls]]:
    """The callers in which an elision has become an allocation, or the other way round.

    One that inlining has only moved or copied has not. The allocation may also turn up in a function that is no longer
    inlined, so what no caller accounts for by itself goes to those that are left.
    """
    sides = [{calls.caller: calls for calls in cost.calls} for cost in (old, new)]
    unexplained, left = 0, []
    for caller in dict.fromkeys([*sides[0], *sides[1]]):
        before, after = (side.get(caller, Calls(caller, Place())) for side in sides)
        more = after.allocations - before.allocations
        if (before.elided - after.elided) * more > 0:
            yield before, after
        else:
            unexplained += more
            left.append((before, after))
    yield from ((before, after) for before, after in left if (before.elided - after.elided) * unexplained > 0)


def _elisions(old: Cost, new: Cost) -> Iterator[CostChange]:
    for before, after in _telling(old, new):
        caller, lost = before.caller, before.elided - after.elided
        known = after if after.place else before
        total = max(len(known.sites), before.elided, after.elided)
        calls = "the call" if total == 1 else f"{abs(lost)} of the {total} calls"
        when, size = ("now", new.frame_size) if lost > 0 else ("no longer", old.frame_size)
        amount = f"takes {size:,} bytes" if abs(lost) == 1 else f"take {size:,} bytes each"
        cause = f"{calls} in {quoted(caller)} {when} {amount} from the heap"
        counts = before.elided, after.elided
        found = _change(ChangeKind.LOST_ELISION, lost > 0, new, counts, abs(lost) * new.frame_size, cause)
        yield found._replace(caller=caller, place=known.sites[0] if len(known.sites) == 1 else known.place or new.place)


def _debug_info(old: Cost, new: Cost) -> Iterator[CostChange]:
    if old.debug_info is None or new.debug_info is None:
        return
    counts = len(old.debug_info.described), len(new.debug_info.described)
    for is_lost, had, lacks in ((True, old.debug_info, new.debug_info), (False, new.debug_info, old.debug_info)):
        missing = ["the frame's type"] * (had.has_frame_type and not lacks.has_frame_type)
        missing += [quoted(name) for name in had.described if name in lacks.undescribed]
        if missing:
            when = "no longer" if is_lost else "now"
            cause = f"the debug info of its resume function {when} has {causes.listed(missing)}"
            yield _change(ChangeKind.LOST_DEBUG_INFO, is_lost, new, counts, 0, cause)
