"""How far may a plain load move without giving another value? Never past a call, nor past a store that may reach it."""

from .graph import Graph
from .terms import Formula, Literal, Role, Step, Term, is_slot
from .variables import replace

MOST_CARRIED = 64  # loads that move on together; a bound keeps the cost of a long block in proportion


def is_unaffected(read: Step, effect: Step) -> bool:
    """Whether `effect` is a plain store to one slot of a frame, and `read` loads another."""
    if read.opcode != "load" or effect.opcode != "store" or effect.template.startswith(("store v", "store a")):
        return False
    source, target = read.operands[0], effect.operands[1]
    if not is_slot(source):
        return False
    if target is source.operands[0]:
        return bool(source.detail[2]) and effect.template.startswith("store ptr ")
    return (
        is_slot(target)
        and target.operands == source.operands
        and target.detail[0] == source.detail[0]
        and target is not source
    )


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
    """As SimplifyCFG does: the arm of a test that only makes loads which cannot fail makes them before the test.

    Such a load loses its metadata, which may have held only in the arm.
    """
    changed = False
    for node in reversed(graph.nodes):
        for edge in node.edges if node.subject else ():
            arm = edge.target
            is_alone = len(graph.incoming[arm]) == 1 and not edge.moves and arm.terminator is None
            if is_alone and 0 < len(arm.steps) < MOST_CARRIED and all(map(_cannot_fail, arm.steps)):
                for load in arm.steps:
                    load.template = load.template.partition(", !")[0]
                node.steps += arm.steps
                arm.steps = []
                changed = True
    return changed


def _cannot_fail(step: Step) -> bool:
    if step.opcode != "load" or step.role is not Role.READ:
        return False
    (address,) = step.operands
    if isinstance(address, Formula):
        return is_slot(address) and type(address.operands[0]) is Term  # of the frame that a clone is given
    return (
        address.name[0] == "@"
        if isinstance(address, Literal)
        else isinstance(address, Step) and address.role is Role.STACK
    )
