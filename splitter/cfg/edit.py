"""Changes to the control-flow graph, with the phis put right once, at the end."""

from collections.abc import Callable, Mapping
from itertools import pairwise

from splitter.ir.building import Builder, form_of
from splitter.ir.calls import Call
from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.values import Constant, Value, poison

from .fold import FOLDED, decided_successor, fold, is_foldable
from .graph import ControlFlow, reachable, reversed_graph, successor_graph


class CFGEdit:
    """Until `finish`, phis name the blocks that their edges used to leave. A wholly new edge gets poison."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._origins: dict[Block, Block] = {}

    def stands_for(self, new: Block, old: Block) -> Block:
        """Says that edges out of `new` carry the values that those out of `old` did."""
        self._origins[new] = self._origins.get(old, old)
        return new

    def cut_after(self, names: dict[Instruction, str]) -> None:
        """Ends each instruction's block with a jump right after it. The rest goes to a block of the given name."""
        builder = Builder(self._function)
        for block in dict.fromkeys([instruction.block for instruction in names]):
            instructions = block.instructions
            ends = [end for end, instruction in enumerate(instructions, 1) if instruction in names]
            current = block
            block.instructions = instructions[: ends[0]]
            for start, end in pairwise([*ends, len(instructions)]):
                last = instructions[start - 1]
                builder.instructions = instructions[start:end]
                rest = self.stands_for(builder.new_block(names[last]), block)
                builder.location = last.location
                builder.jump(rest)
                builder.append_to(current)
                current = rest

    def cut_normal_edge(self, invoke: Instruction) -> Block:
        """A new block that runs when the invoke returns, and only then."""
        return self.cut_edge(invoke, invoke.successors[0])

    def cut_edge(self, terminator: Instruction, target: Block) -> Block:
        """A new block on the first of its edges to `target`."""
        builder = Builder(self._function, terminator.location)
        builder.jump(target)
        landing = self.stands_for(builder.new_block("%returned"), terminator.block)
        terminator.set_successor(terminator.successors.index(target), landing)
        return landing

    def finish(self, *, keeps_unreachable: bool = False) -> ControlFlow:
        """Also removes the blocks that the entry does not lead to, unless told to keep them. Returns the graph."""

        def inherited(phi: Instruction, source: Block, values: Mapping[Block, Value]) -> Value:
            return values.get(self._origins.get(source, source)) or poison(phi.type)

        function = self._function
        graph = successor_graph(function.blocks) if keeps_unreachable else remove_unreachable_blocks(function)
        flow = match_phis_to_edges(graph, inherited)
        self._origins.clear()
        return flow


def remove_unreachable_blocks(function: Function) -> dict[Block, list[Block]]:
    """Returns the graph that is left. Phis still name the blocks that are gone."""
    graph = successor_graph(function.blocks)
    alive = reachable(graph, function.blocks[:1])
    if len(alive) < len(graph):
        for block in graph.keys() - alive:
            del graph[block]
        function.blocks = list(graph)
    return graph


def match_phis_to_edges(
    graph: dict[Block, list[Block]], missing: Callable[[Instruction, Block, Mapping[Block, Value]], Value]
) -> ControlFlow:
    """Gives each phi one entry for each edge. `missing` is given a phi, a new edge's source, and the old entries."""
    predecessors = reversed_graph(graph)
    for block in graph:
        if block.instructions[0].opcode != "phi":
            continue
        sources = predecessors[block]
        for phi in block.phis:
            if phi.incoming_blocks != sources:
                values = phi.values_by_block()
                phi.operands = []
                for source in sources:
                    phi.operands += (values.get(source) or missing(phi, source, values), source)
    return ControlFlow(graph, predecessors)


def replace_terminator(block: Block, builder: Builder) -> None:
    """The builder's instructions, the last of them a terminator, take the place of the block's own."""
    block.instructions.pop()
    builder.append_to(block)


def end_with(function: Function, block: Block, text: str, *operands: Value) -> None:
    """Gives the block another terminator, at the debug location of the one that it had."""
    builder = Builder(function, block.terminator.location)
    builder.add(text, *operands)
    replace_terminator(block, builder)


def fold_in(function: Function, unknown: Value, constant: Constant) -> set[Block]:
    """Gives a value that no instruction defines its constant, and removes what then cannot run. With null for %m:

    %c = icmp ne ptr %m, null                    =>    br label %done
    br i1 %c, label %free, label %done

    Returns the blocks that may have changed.
    """
    changed: set[Block] = set()
    has_decided = False
    known: dict[Value, Value] = {unknown: constant}
    while known:
        users = function.replace(known)
        known = {}
        for user in users:
            changed.add(user.block)
            if target := decided_successor(user):
                end_with(function, user.block, "br label %_", target)
                has_decided = True
            elif user.opcode in FOLDED:
                constants = [each for each in user.operands if is_foldable(each)]
                if len(constants) == len(user.operands) and (result := fold(user, constants)):
                    known[user] = result
    if has_decided:
        CFGEdit(function).finish()
        changed.update([block for block in function.blocks if block.instructions[0].opcode == "phi"])
    return changed


def set_unwind_destination(function: Function, edge: Instruction, destination: Block | None) -> None:
    """Of an invoke, catchswitch or cleanupret, which keeps its users. None is the caller:

    invoke void @g() to label %next unwind label %pad    =>    call void @g()
                                                               br label %next
    """
    if edge.opcode != "invoke":
        pad, *handlers = edge.operands[:-1] if edge.unwind_destination else edge.operands
        labels = ", ".join(["label %_"] * len(handlers))
        head = "cleanupret from %_" if edge.opcode == "cleanupret" else f"catchswitch within %_ [{labels}]"
        edge.form = form_of(function.module, f"{head} unwind {'label %_' if destination else 'to caller'}")
        edge.operands = [pad, *handlers, *([destination] if destination else [])]
    elif destination is not None:
        edge.set_successor(1, destination)
    else:
        builder = Builder(function, edge.location)
        builder.jump(edge.successors[0])
        call = Call(edge)
        call.successors = []
        call.write(function.module)
        edge.attachments = ""  # an invoke's branch weights are not a call's
        builder.append_to(edge.block)
