"""Which declarations a few others need, by their names. It lets one trial drop all the rest."""

from collections import defaultdict
from collections.abc import Iterable

from .outline import Declaration
from .tokens import COROUTINE_WORDS

#: No coroutine compiles without these.
PROTOCOL = frozenset(
    """
    coroutine_traits coroutine_handle from_address address promise_type get_return_object initial_suspend final_suspend
    unhandled_exception await_ready await_suspend await_resume return_void return_value
    """.split()  # noqa: SIM905
)
_OF_ANY_COROUTINE = PROTOCOL | {"get_return_object_on_allocation_failure", "nothrow"}

#: What the compiler looks up when it meets a keyword.
IMPLIED = {
    "co_return": _OF_ANY_COROUTINE,
    "co_await": _OF_ANY_COROUTINE | {"await_transform"},
    "co_yield": _OF_ANY_COROUTINE | {"yield_value"},
    "for": frozenset({"begin", "end", "initializer_list"}),
    "typeid": frozenset({"type_info"}),
}


def needed(declarations: list[Declaration], roots: Iterable[int]) -> set[int]:
    """The positions of the roots and of all that they need. A member counts only once its class does."""
    by_word, members = defaultdict(list), defaultdict(list)
    classes = {name for each in declarations if each.kind == "class" for name in each.names}
    for position, each in enumerate(declarations):
        members[each.parent].append(position)
        for word in each.names | (each.about & classes):
            by_word[word].append(position)
    kept: set[int] = set()
    wanted: set[str] = set()

    def is_due(position: int) -> bool:
        each = declarations[position]
        if each.parent is not None and declarations[each.parent].kind == "class":
            return each.parent in kept and (each.is_implicit or not wanted.isdisjoint(each.names))
        if each.is_implicit:
            return each.parent is None or each.parent in kept
        if each.kind == "operator":
            own = each.about & classes
            return own <= wanted and bool(own or each.about & {"new", "delete"})
        return not wanted.isdisjoint(each.names) and (each.about & classes) <= wanted

    waiting = [*roots, *filter(is_due, range(len(declarations)))]
    while waiting:
        position = waiting.pop()
        if position in kept:
            continue
        kept.add(position)
        each = declarations[position]
        words = each.mentions.union(*(IMPLIED[word] for word in each.mentions & IMPLIED.keys())) - wanted
        wanted |= words
        woken = [*members[position], *(other for word in words for other in by_word.get(word, ()))]
        waiting += [other for other in woken if other not in kept and is_due(other)]
        if each.parent is not None:
            waiting.append(each.parent)
    return kept


def likeliest_first(declarations: list[Declaration]) -> list[int]:
    """Where a fault may start: at a coroutine, and otherwise near the end, where the user's own code is."""
    positions = reversed(range(len(declarations)))
    return sorted(positions, key=lambda position: COROUTINE_WORDS.isdisjoint(declarations[position].mentions))
