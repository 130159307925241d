"""Which rules does a coroutine break that it cannot be split without? `rules` has these and all the others."""

from collections.abc import Iterator
from typing import NamedTuple

from splitter.cfg.graph import ControlFlow, reachable
from splitter.ir.function import Function
from splitter.ir.instructions import Instruction
from splitter.ir.intrinsics import ABIS, AWAIT_SUSPENDS, ENDS, INTRINSICS
from splitter.ir.types import I1, IntType
from splitter.ir.values import Integer

from .conventions import mismatches
from .shape import Shape, is_final


class Breach(NamedTuple):
    """A rule that an instruction breaks."""

    instruction: Instruction
    rule: str
    message: str


_NO_PROMISE = ("null", "undef", "poison", "zeroinitializer")


def structural_breaches(function: Function, shape: Shape, flow: ControlFlow) -> Iterator[Breach]:
    malformed = list(_malformed_calls(shape))
    yield from malformed
    if malformed:
        return
    if not shape.begins:
        if shape.suspends:
            yield Breach((shape.ids or shape.suspends)[0], "one-begin", "the coroutine has no coro.begin")
        return
    for extra in shape.begins[1:]:
        yield Breach(extra, "one-begin", f"the coroutine already has a coro.begin, at line {shape.begin.line}")
    if not shape.ids:
        yield Breach(shape.begin, "one-id", "the coroutine has no coro.id")
        return
    if shape.begin.intrinsic == "coro.begin.custom.abi":
        yield Breach(shape.begin, "custom-abi", "a custom ABI is defined by a plugin of opt, not by the IR")
    mismatched = list(_mismatched_suspends(shape))
    yield from mismatched or (Breach(call, "abi-arguments", message) for call, message in mismatches(function, shape))
    yield from _misplaced_calls(function, shape, flow)


def _malformed_calls(shape: Shape) -> Iterator[Breach]:
    others = [call for calls in shape.calls.values() for call in calls]
    for call in (*shape.ids, *shape.begins, *shape.suspends, *shape.ends, *others):
        name = call.intrinsic
        if name not in INTRINSICS or not name.startswith("coro."):
            continue
        count = len(call.form.argument_attributes)
        if count < len(INTRINSICS[name].arguments) or (name in AWAIT_SUSPENDS and call.further_arguments):
            yield Breach(call, "signature", f"llvm.{name} does not take {count} arguments")
        elif call.opcode != "call" and not INTRINSICS[name].can_be_invoked:
            yield Breach(call, "signature", f"llvm.{name} cannot be invoked")
        elif name in ("coro.size", "coro.align") and not isinstance(call.type, IntType):
            yield Breach(call, "signature", f"llvm.{name} returns an integer")
        elif name == "coro.suspend" or name in ENDS:
            flag = call.unwinds if name in ENDS else call.final
            if not isinstance(flag, Integer) or flag.type != I1:
                yield Breach(call, "constant-flag", f"the second argument of llvm.{name} must be true or false")


def _mismatched_suspends(shape: Shape) -> Iterator[Breach]:
    abi, expected = ABIS[shape.id.intrinsic]
    for suspend in shape.suspends:
        if suspend.intrinsic != expected:
            yield Breach(suspend, "one-abi", f"the {abi} ABI suspends with llvm.{expected}")
    for call in shape.calls["coro.await.suspend.handle"] if abi != "switch" else ():
        yield Breach(call, "one-abi", f"the {abi} ABI has no symmetric transfer")
    finals = list(filter(is_final, shape.suspends))
    for extra in finals[1:]:
        yield Breach(extra, "one-final-suspend", f"the coroutine already has a final suspend, at line {finals[0].line}")
    for suspend in shape.suspends:
        save = suspend.save if suspend.intrinsic == "coro.suspend" else None
        if isinstance(save, Instruction) and save.intrinsic != "coro.save":
            yield Breach(suspend, "signature", "the first argument of llvm.coro.suspend must be a coro.save, or none")
    if shape.id.intrinsic == "coro.id" and shape.promise is None and shape.id.promise.ref not in _NO_PROMISE:
        yield Breach(shape.id, "promise", "the promise must be an alloca, or null")


def _misplaced_calls(function: Function, shape: Shape, flow: ControlFlow) -> Iterator[Breach]:
    block = shape.begin.block
    before = reachable(flow.successors, function.blocks[:1], avoiding={block})
    earlier_in_block = set(block.instructions[: block.instructions.index(shape.begin)])
    saves = [suspend.save for suspend in shape.suspends if suspend.intrinsic == "coro.suspend"]
    for call in (*shape.suspends, *saves, *shape.calls["coro.frame"]):
        if isinstance(call, Instruction) and (call.block in before or call in earlier_in_block):
            yield Breach(call, "begin-first", f"llvm.{call.intrinsic} can be reached without passing coro.begin")
    if block in reachable(flow.predecessors, flow.predecessors[block]):
        yield Breach(shape.begin, "one-begin", "coro.begin is in a loop, and so can run more than once")
