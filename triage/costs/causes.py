"""Why a frame has another size: what it has taken in, given up or stopped sharing."""

from collections import Counter
from collections.abc import Sequence

from triage.sentences import joined

from .records import Cost, Member, quoted

MOST_NAMED = 3


def of_frame(old: Cost, new: Cost) -> str:
    """Only what works towards the change is named, the largest first. Empty if the slots are not known."""
    if not (old.slots and new.slots):
        return ""
    grew = new.frame_size > old.frame_size
    small, large = (old, new) if grew else (new, old)
    had, owned = _sizes(small), _sizes(small, owners_only=True)
    has = _sizes(large)

    found: list[tuple[int, str]] = []
    for what, size in _sizes(large, owners_only=True).items():
        name = _name(what, large)
        if what not in had:
            found.append((size, f"{name} is {'now' if grew else 'no longer'} kept in the frame"))
        elif has[what] > had[what]:
            before, after = (had[what], has[what]) if grew else (has[what], had[what])
            found.append((has[what] - had[what], f"{name} takes {after:,} bytes instead of {before:,}"))
        elif size > owned[what]:
            found.append((size - owned[what], f"{name} {'no longer' if grew else 'now'} shares its bytes with others"))
    more = large.padding - small.padding
    if small.is_whole and large.is_whole and more > max([size for size, _ in found], default=0):
        found.append((more, f"padding takes {new.padding:,} bytes instead of {old.padding:,}"))

    sentences = [sentence for _, sentence in sorted(found, key=lambda each: -each[0])]
    rest = len(sentences) - MOST_NAMED
    return "; ".join([*sentences[:MOST_NAMED], *[f"and {rest} more"] * (rest > 0)])


def of_stack(old: Cost, new: Cost) -> str:
    """What leaves the frame goes to the stack, and the other way round. The rest is the register allocator's."""
    assert old.stack_size is not None and new.stack_size is not None
    if not (old.slots and new.slots):
        return ""
    grew = new.stack_size > old.stack_size
    inside, outside = (old, new) if grew else (new, old)
    kept = _sizes(outside)
    least = abs(new.stack_size - old.stack_size) / 2
    moved = [
        _name(what, inside) for what, size in _sizes(inside).most_common() if what not in kept and size > max(least, 8)
    ]
    return f"the frame {'no longer' if grew else 'now'} holds {listed(moved)}" if moved else ""


def listed(words: Sequence[str]) -> str:
    return joined([*words[:MOST_NAMED], *[f"{len(words) - MOST_NAMED} more"] * (len(words) > MOST_NAMED)])


Identity = tuple[str, int]


def _identity(member: Member) -> Identity:
    """Versions call a temporary's type by different names, or by none."""
    return "" if member.is_temporary else member.what, member.place.line


def _sizes(cost: Cost, *, owners_only: bool = False) -> Counter[Identity]:
    """A variable may lie in several slots, piece by piece. The owner of a slot is the largest that shares it."""
    sizes: Counter[Identity] = Counter()
    for slot in cost.slots:
        for member in slot.members[:1] if owners_only else slot.members:
            sizes[_identity(member)] += member.size
    return sizes


def _name(identity: Identity, cost: Cost) -> str:
    members = (member for slot in cost.slots for member in slot.members if _identity(member) == identity)
    member = max(members, key=lambda each: each.size)
    if member.variable or not member.place:
        return member.what
    where = f"line {member.place.line}" if member.place.path == cost.place.path else quoted(member.place)
    return f"{member.what} at {where}"
