"""How far may a plain load move without giving another value? Never past a call, nor past a store that may reach it."""

from .graph import Graph
from .terms import Role, Step, Term, is_slot
from .variables import replace

MOST_CARRIED = 64  # loads that move on together; a bound keeps the cost of a long block in proportion


def is_unaffected(read: Step, effect: Step) -> bool:
    """Whether `read` is a plain load from a slot, and `effect` a plain store to other bytes of the same frame."""
    if not (read.size and effect.size and is_slot(read.operands[0])):
        return False
    (frame, start), (other_frame, other_start) = _place(read.operands[0]), _place(effect.operands[1])
    return frame is other_frame and (start + read.size <= other_start or other_start + effect.size <= start)


def _place(address: Term) -> tuple[Term, int]:
    return (address.operands[0], address.slot.offset) if is_slot(address) else (address, 0)


def merge_repeated_loads(graph: Graph) -> bool:
    """With nothing between them that may change it, two loads from one address give one value."""
    replaced: dict[Term, Term] = {}
    for node in graph.nodes:
        seen: dict[tuple[object, ...], Step] = {}
        for step in node.steps:
            if step.role is Role.EFFECT:
                carried = seen.items() if len(seen) < MOST_CARRIED else ()
                seen = {key: load for key, load in carried if is_unaffected(load, step)}
            elif step.opcode == "load":
                first = seen.setdefault((step.template, *step.operands), step)
                if first is not step:
                    replaced[step] = first
    replace(graph, replaced)
    return bool(replaced)


def speculate_loads(graph: Graph) -> bool:
    """As SimplifyCFG does: the arm of a test that only makes loads which cannot fail makes them before the test."""
    changed = False
    for node in reversed(graph.nodes):
        for edge in node.edges if node.subject else ():
            arm = edge.target
            is_alone = len(graph.incoming[arm]) == 1 and not edge.moves and arm.terminator is None
            if is_alone and 0 < len(arm.steps) < MOST_CARRIED and all(step.is_safe for step in arm.steps):
                node.steps += arm.steps
                arm.steps = []
                changed = True
    return changed
