"""Edits of the normal flow: whole suspend points, and the edges that keep blocks alive."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import takewhile

from splitter.analysis.shape import DESTROYED, RESUMED, is_final
from splitter.cfg import graph
from splitter.cfg.edit import end_with
from splitter.cfg.fold import decided_successor
from splitter.cfg.graph import Graph, reachable, reversed_graph
from splitter.ir.building import Builder
from splitter.ir.instructions import Block, Instruction
from splitter.ir.intrinsics import AWAIT_SUSPENDS
from splitter.ir.types import I1
from splitter.ir.values import FALSE, Value

from ..body import Body
from ..draft import Edit
from ..flaws import is_dead_end
from ..skeleton import Skeleton


def later_suspend_points(body: Body) -> Iterator[Edit]:
    """Most faults need some suspend, and no particular one. Halving would take many runs to find that out."""
    if later := body.skeleton.suspends[1:]:
        yield partial(_remove_suspends, body, later)


def suspend_points(body: Body) -> Iterator[Edit]:
    """Goes on as if resumed at once. A final suspend cannot be resumed, so there as if destroyed."""
    if len(body.skeleton.suspends) > 1:
        for suspend in body.skeleton.suspends:
            yield partial(_remove_suspend, body, suspend)


def destroy_paths(body: Body) -> Iterator[Edit]:
    """Sends a suspend's destroy edge straight to coro.free, past the cleanups that it shares with the resumed path.

    switch i8 %suspend, label %end [ i8 0, label %resume  i8 1, label %await.cleanup ]
    switch i8 %suspend, label %end [ i8 0, label %resume  i8 1, label %coro.free ]
    """
    distances = _distances(body.skeleton.flow, [free.block for free in body.skeleton.frees])
    for switch, position in _destroy_edges(body.skeleton):
        if distances.get(switch.successors[position]):
            yield partial(_skip_to_goal, switch, position, body.skeleton.flow, distances)


def shared_cleanups(body: Body) -> Iterator[Edit]:
    """For a fault that needs those cleanups: gives the destroy edge a copy of them, in one block.

    Clang tells the two paths apart by a phi and a switch. Folding that would have a destroyed coroutine run on.
    """
    skeleton = body.skeleton
    distances = _distances(skeleton.flow, [free.block for free in skeleton.frees])
    suspending = _distances(skeleton.flow, [suspend.block for suspend in skeleton.suspends])
    for switch, position in _destroy_edges(skeleton):
        if distances.get(target := switch.successors[position]) and target in suspending:
            yield partial(_copy_path, body, switch, position, distances)


def side_branches(body: Body) -> Iterator[Edit]:
    """Makes a branch always take the shortest way through the coroutine, so that all can be folded together."""
    route = _Route(body.skeleton)
    for block in _branching(body):
        yield partial(body.jump, block, route.next_after(block))


def edges(body: Body) -> Iterator[Edit]:
    """Removes one successor of a branch. What was the side branch may be the one that the fault needs."""
    for block in _branching(body):
        for successor in dict.fromkeys(block.successors):
            yield partial(remove_edge, body, block, successor)


def remove_edge(body: Body, block: Block, lost: Block) -> None:
    branch = block.terminator
    others = [successor for successor in dict.fromkeys(block.successors) if successor is not lost]
    possible = [successor for successor in others if not is_dead_end(successor)]
    if not possible:
        return
    if len(others) == 1:
        body.jump(block, others[0])
    elif branch.opcode == "switch":
        (value, default), *cases = branch.incoming
        default = possible[-1] if default is lost else default
        kept = [each for case in cases if case[1] not in (lost, default) for each in case]
        branch.operands = [value, default, *kept]
    else:
        labels = ", ".join(["label %_"] * len(others))
        end_with(body.function, block, f"indirectbr {branch.pointer.type} %_, [{labels}]", branch.pointer, *others)


def _branching(body: Body) -> Iterator[Block]:
    for block in body.function.blocks:
        branch = block.terminator
        is_choice = branch.opcode in ("br", "switch", "indirectbr") and len(set(branch.successors)) > 1
        if is_choice and branch not in body.skeleton.pinned and not decided_successor(branch):
            yield block


def _destroy_edges(skeleton: Skeleton) -> Iterator[tuple[Instruction, int]]:
    """Each switch on a suspend, and the position of that edge among its successors."""
    for suspend, branches in skeleton.decisions.items():
        for switch in branches:
            if switch.opcode == "switch" and switch.condition is suspend:
                cases = enumerate(switch.incoming)
                yield from ((switch, position) for position, (value, _) in cases if value.ref == DESTROYED.ref)


def _copy_path(body: Body, switch: Instruction, position: int, distances: dict[Block, int]) -> None:
    builder = Builder(body.function)
    copies: dict[Value, Value] = {}
    source, block = switch.block, switch.successors[position]
    visited = set()
    while True:
        entering = {phi: value for phi in block.phis for value, edge in phi.incoming if edge is source}
        copies.update({phi: copies.get(value, value) for phi, value in entering.items()})
        if not distances[block]:
            break
        visited.add(block)
        for original in block.instructions[len(entering) :]:
            copy = copies[original] = original.copy()
            copy.operands = [copies.get(operand, operand) for operand in original.operands]
            copy.ref = original.ref and body.function.fresh(original.ref)
            builder.instructions.append(copy)
        following = decided_successor(builder.instructions.pop())
        if following is None or following not in distances or following in visited:
            following = _closest(body.skeleton.flow[block], distances)
        source, block = block, following
    builder.jump(block)
    path = builder.new_block("%destroy0")
    switch.set_successor(position, path)
    for phi in entering:
        phi.operands += [copies[phi], path]


def _remove_suspends(body: Body, suspends: list[Instruction]) -> None:
    for suspend in suspends:
        _remove_suspend(body, suspend)


def _remove_suspend(body: Body, suspend: Instruction) -> None:
    if suspend.intrinsic == "coro.suspend":
        body.replace(suspend, DESTROYED if is_final(suspend) else RESUMED)
        save = suspend.save
        if isinstance(save, Instruction):
            following = save.block.instructions[save.block.instructions.index(save) :]
            between = takewhile(lambda each: each is not suspend, following)
            body.remove(*(each for each in between if each.opcode == "call" and each.intrinsic in AWAIT_SUSPENDS))
    elif suspend.type == I1:  # a returned continuation is told whether to unwind
        body.replace(suspend, FALSE)
    else:
        arguments = [each for each in suspend.arguments if isinstance(each, Instruction)]
        body.remove(suspend, *(each for each in arguments if each.intrinsic == "coro.async.resume"))


class _Route:
    """The shortest way to the frame's allocation, on to a suspend, to the frame's release, and out."""

    def __init__(self, skeleton: Skeleton) -> None:
        flow = skeleton.flow
        suspending = [suspend.block for suspend in skeleton.suspends]
        exits = [block for block, successors in flow.items() if not successors and not is_dead_end(block)]
        self._after_suspends = reachable(flow, suspending)
        self._way_in = [
            _distances(flow, [call.block for call in skeleton.allocations]),
            _distances(flow, suspending),
        ]
        self._way_out = [
            _distances(flow, [call.block for call in skeleton.releases]),
            _distances(flow, [block for block in exits if block.terminator.opcode != "unreachable"]),
            _distances(flow, exits),
        ]

    def next_after(self, block: Block) -> Block:
        legs = self._way_out if block in self._after_suspends else self._way_in + self._way_out
        for distances in legs:
            if distances.get(block):
                return _closest(block.successors, distances)
        return min(block.successors, key=is_dead_end)


def _distances(flow: Graph, goals: Iterable[Block]) -> dict[Block, int]:
    """How many edges lie between a block and the nearest goal, for those that lead to one."""
    return graph.distances(reversed_graph(flow), goals)


def _closest(blocks: Iterable[Block], distances: dict[Block, int]) -> Block:
    return min(blocks, key=lambda block: distances.get(block, len(distances)))


def _skip_to_goal(switch: Instruction, position: int, flow: Graph, distances: dict[Block, int]) -> None:
    block = switch.successors[position]
    while distances[block]:
        block = _closest(flow[block], distances)
    switch.set_successor(position, block)
