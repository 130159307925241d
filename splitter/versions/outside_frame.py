"""Allocas that are marked to stay out of the frame, for the versions that do not know the mark."""

from splitter.analysis.shape import Shape, is_unwinding
from splitter.cfg.edit import CFGEdit, replace_terminator
from splitter.cfg.graph import reachable, successor_graph
from splitter.ir.building import Builder
from splitter.ir.function import Function
from splitter.ir.instructions import Instruction
from splitter.ir.metadata import KEPT_ON_STACK
from splitter.ir.types import I64, VOID
from splitter.ir.values import Integer
from splitter.versions.bodies import definitions
from splitter.versions.lifetimes import allocas_behind, is_marker
from splitter.versions.parsed import InexpressibleError, restructure
from splitter.versions.source import Source

OUTSIDE_FRAME = r",\s*!coro\.outside\.frame\s*(?:!\d+|!\{\s*\})"


def keep_on_the_stack(source: Source) -> None:
    """Drops `!coro.outside.frame`. That is enough for an alloca that is done with before any suspend.

    LLVM 15 to 17 leave any other on the stack if no suspend lies between the start of its lifetime and a use.
    So its markers give way to one after the last suspend, on a branch that folds away once the frame has a size:

        call i1 @llvm.coro.end(ptr %frame, i1 false)
        %no.frame = icmp eq i64 %size, 0
        br i1 %no.frame, label %never, label %rest
      never:
        store volatile ptr %alloca, ptr %cell
        %hidden = load volatile ptr, ptr %cell
        call void @llvm.lifetime.start.p0(i64 -1, ptr %hidden)
        br label %rest

    A marker on the alloca itself would make it dead until then. coro-split follows the pointer through the cell,
    but stack colouring does not, and by LangRef that is what decides: the alloca lives as long as its function.
    It gets a mark of ours, which LLVM ignores, so that the oracle still knows that a suspend ends its contents.
    """
    description = "a lifetime marker that never runs keeps an alloca out of the frame"
    restructure(source, definitions(source.code, r"!coro\.outside\.frame"), _add_late_markers, description)
    source.substitute(OUTSIDE_FRAME, "", "!coro.outside.frame is dropped")


def _add_late_markers(function: Function) -> list[Instruction]:
    shape = Shape(function)
    used = _used_after(function, shape.suspends)
    allocas = [each for each in function.instructions() if each in used and "!coro.outside.frame" in each.attachments]
    if not allocas:
        return []
    end = next((end for end in shape.ends if not is_unwinding(end)), None)
    if not end or any(suspend.intrinsic != "coro.suspend" for suspend in shape.suspends):
        construct = f"!coro.outside.frame on {allocas[0].ref}, which is used after a suspend"
        raise InexpressibleError(construct, allocas[0], "it came with LLVM 18")

    markers = filter(is_marker, function.intrinsic_calls())
    function.remove([marker for marker in markers if allocas_behind(marker.arguments[-1:]).intersection(allocas)])
    # The result of coro.end answers the is_in_ramp calls in its block, so those stay with it.
    last = [end, *(each for each in end.block.instructions if each.intrinsic == "coro.is_in_ramp")][-1]
    edit = CFGEdit(function)
    edit.cut_after({last: "%rest"})
    (rest,) = end.block.successors
    builder = Builder.near(function, end)
    for alloca in allocas:
        alloca.attachments += f", {KEPT_ON_STACK} !{{}}"
        cell = builder.add(f"alloca {alloca.type}", name="%cell")
        builder.add(f"store volatile {alloca.type} %_, ptr %_", alloca, cell)
        hidden = builder.add(f"load volatile {alloca.type}, ptr %_", cell, name="%hidden")
        space = getattr(alloca.type, "address_space", 0)
        builder.intrinsic(VOID, f"lifetime.start.p{space}", Integer(I64, -1), hidden)
        builder.instructions.remove(cell)
        function.blocks[0].insert(0, [cell])
    builder.jump(rest)
    never = builder.new_block("%never")
    size = builder.intrinsic(I64, "coro.size.i64", ref="%frame.size")
    builder.branch(builder.add("icmp eq i64 %_, 0", size, name="%no.frame"), never, rest)
    replace_terminator(end.block, builder)
    edit.finish(keeps_unreachable=True)
    return allocas


def _used_after(function: Function, suspends: list[Instruction]) -> set[Instruction]:
    """The allocas. Markers and debug records are no uses."""
    targets = [target for suspend in suspends for target in suspend.block.successors]
    later = [each for block in reachable(successor_graph(function.blocks), targets) for each in block.instructions]
    for suspend in suspends:
        later += suspend.block.instructions[suspend.block.instructions.index(suspend) :]
    users = (each for each in later if each.opcode != "debug" and not is_marker(each))
    return allocas_behind({operand for user in users for operand in user.operands if isinstance(operand, Instruction)})
