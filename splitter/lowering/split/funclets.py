"""An unwinding coro.end in a Windows funclet: in a clone, the exception goes to the caller and nothing else runs.

The cleanups that follow belong to the ramp, and would free the frame. But all edges that leave a funclet must agree
on one destination, so if another edge goes on to a pad, this one must as well. It then passes through that pad, and
those after it, without running their bodies:

    inner:                                          outer:
      invoke void @g() ... unwind label %outer        %skip = phi i1 [ true, %inner.end ], [ false, %inner ]
    inner.end:                                        %pad = cleanuppad within none []
      cleanupret from %p unwind label %outer          br i1 %skip, label %outer.skipped, label %outer.body
"""

from splitter.analysis.shape import declined, is_unwinding
from splitter.cfg.edit import CFGEdit, replace_terminator, set_unwind_destination
from splitter.cfg.funclets import enclosing_pads, funclet_exits
from splitter.cfg.ssa import restore_dominance
from splitter.ir.building import Builder
from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.types import I1, PTR
from splitter.ir.values import FALSE, TRUE, Global, Value
from splitter.lowering.coroutine import Coroutine

_THROW = "@_CxxThrowException"


def leave_funclets_at_ends(coroutine: Coroutine) -> list[Instruction]:
    """Returns the `cleanupret` that now follows each such end in the clones."""
    exits = []
    for end in coroutine.shape.ends:
        builder = coroutine.builder(end)
        if builder.funclet is None or not is_unwinding(end):
            continue
        if not isinstance(builder.funclet, Instruction) or builder.funclet.opcode != "cleanuppad":
            raise declined(end, "only a cleanuppad can pass the exception on, and this funclet is not one")
        leaving = builder.add("cleanupret from %_ unwind to caller", builder.funclet)
        leaving.line = end.line
        exits.append(leaving)
        coroutine.leave_in_clones(end.block, builder, "%unwound")
    return exits


def agree_on_destinations(clone: Function, exits: list[Instruction]) -> None:
    """`exits` are the clone's copies of what `leave_funclets_at_ends` returned."""
    destinations = _agreed_destinations(clone, set(exits))
    edit = CFGEdit(clone)
    # For each pad that is passed through, the edges that may do so, each with whether it does.
    skipping: dict[Block, dict[Instruction, Value]] = {}
    edges: list[tuple[Instruction, Value]] = [(leaving, TRUE) for leaving in exits]
    for edge, skips in edges:
        if edge.opcode == "cleanupret":
            agreed = (destinations[pad] for pad in enclosing_pads(edge.from_pad) if pad in destinations)
            set_unwind_destination(clone, edge, next(agreed, None))
        if destination := edge.unwind_destination:
            if destination not in skipping:
                edges += _add_way_through(clone, edit, destination, edge)
            skipping.setdefault(destination, {}).setdefault(edge, skips)  # one of `exits` always skips
    if not skipping:
        return
    flow = edit.finish(keeps_unreachable=True)  # there are none, since no edge has gone
    for block, skipped in skipping.items():
        flag = block.instructions[0]
        flag.operands = []
        for source in flow.predecessors[block]:
            flag.operands += (skipped.get(source.terminator, FALSE), source)
    restore_dominance(clone, flow, skipping)


def _add_way_through(
    clone: Function, edit: CFGEdit, block: Block, cause: Instruction
) -> list[tuple[Instruction, Value]]:
    """Returns the edges by which the exception then goes on."""
    pad = block.pad
    assert pad is not None
    builder = Builder.near(clone, pad)
    flag = builder.phi(I1, "%skip")
    builder.insert(block, 0)
    if pad.opcode == "cleanuppad":
        if block.instructions[-2] is pad and block.terminator.opcode == "cleanupret":
            return [(block.terminator, flag)]  # it has no body to skip
        leaving = builder.add("cleanupret from %_ unwind to caller", pad)
        leaving.line = cause.line
        _skip_body(edit, pad, flag, builder)
        return [(leaving, TRUE)]

    personality = clone.header.personality
    if personality is None or "CxxFrameHandler" not in personality.ref:
        reason = f"the exception must pass the handlers at line {pad.line}, and only C++'s can throw it again"
        raise declined(cause, reason)
    edges: list[tuple[Instruction, Value]] = [(pad, flag)]
    for handler in dict.fromkeys(pad.successors):
        if handler is not pad.unwind_destination and (catch := handler.pad):
            edges.append((_throw_again(builder, catch, pad.unwind_destination), TRUE))
            _skip_body(edit, catch, flag, builder)
    return edges


def _skip_body(edit: CFGEdit, pad: Instruction, flag: Value, instead: Builder) -> None:
    block = pad.block
    edit.cut_after({pad: block.ref})
    skipped = instead.new_block("%skipped")
    instead.branch(flag, skipped, block.successors[0])
    replace_terminator(block, instead)


def _throw_again(builder: Builder, catch: Instruction, destination: Block | None) -> Instruction:
    """A catchswitch cannot be kept from choosing a handler, so the handler does what `throw;` does."""
    module = builder.function.module
    convention = "x86_stdcallcc " if module.layout.size(PTR) == 4 and module.triple.startswith("i") else ""
    if _THROW not in module:
        module.add(_THROW, f"declare {convention}void {_THROW}(ptr, ptr)")
    call = f'{convention}void %_(ptr null, ptr null) [ "funclet"(token %_) ]'
    if destination is None:
        throw = builder.add(f"call {call}", Global(_THROW), catch)
        builder.add("unreachable")
        return throw
    builder.add("unreachable")
    never = builder.new_block("%unreachable")
    return builder.add(
        f"invoke {call}\n          to label %_ unwind label %_", Global(_THROW), catch, never, destination
    )


def _agreed_destinations(clone: Function, ignored: set[Instruction]) -> dict[Instruction, Block | None]:
    """For each funclet that some edge leaves, where that edge goes; None is the caller."""
    destinations = {}
    for pad, edges in funclet_exits(clone).items():
        for edge in edges:
            if edge not in ignored:
                destinations[pad] = edge.unwind_destination
                break
    return destinations
