"""Does a module keep the rules for coroutines? LLVM's verifier does not know them, and its passes assume them.

An error means that the input is ill-formed, and that no splitter can be blamed for what it does with it. A warning
is for input that is allowed, but that front ends do not emit on purpose or that no splitter can get right.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from splitter.cfg.edit import remove_unreachable_blocks
from splitter.cfg.graph import ControlFlow, Graph, reachable, reversed_graph
from splitter.cfg.verify import faults as ssa_faults
from splitter.ir.function import Function
from splitter.ir.instructions import CALLS, Block, Instruction
from splitter.ir.intrinsics import PRESPLIT
from splitter.ir.module import Module
from splitter.ir.values import Constant, Value
from splitter.releases import SPLITTER_SPELLING
from splitter.versions import translate

from .analysis.addresses import Local, PointerUses, Users, local_values
from .analysis.shape import Shape, functions_with_intrinsics, is_unwinding
from .analysis.structure import Breach, structural_breaches

Severity = Literal["error", "warning"]


class BrokenRule(NamedTuple):
    rule: str
    severity: Severity
    line: int
    function: str
    message: str


def check(text: str) -> list[BrokenRule]:
    """In the order of their lines. Raises IRError if the text cannot be read."""
    module = Module(translate(text, SPLITTER_SPELLING, exact=False).text)
    findings = [finding for function in functions_with_intrinsics(module) for finding in _check_function(function)]
    return sorted(set(findings), key=lambda finding: (finding.line, finding))


def _check_function(function: Function) -> list[BrokenRule]:
    """Each stage relies on the one before it having found nothing."""

    def findings(severity: Severity, breaches: Iterator[Breach]) -> list[BrokenRule]:
        return [BrokenRule(rule, severity, place.line, function.ref, message) for place, rule, message in breaches]

    invalid = [BrokenRule("valid-ir", "error", each.line, function.ref, each.message) for each in ssa_faults(function)]
    if invalid:
        return invalid
    graph = remove_unreachable_blocks(function)
    shape = Shape(function)
    errors = findings("error", structural_breaches(function, shape, ControlFlow(graph, reversed_graph(graph))))
    if not shape.begins and shape.ids and not shape.suspends:
        errors += findings("error", iter([Breach(shape.ids[0], "one-begin", "the coroutine has no coro.begin")]))
    if errors or not shape.begins:
        return errors
    users = function.users()
    errors = findings("error", _errors(function, shape, graph, users))
    return errors + findings("warning", _warnings(function, shape, graph, users))


def _errors(function: Function, shape: Shape, graph: Graph, users: Users) -> Iterator[Breach]:
    if shape.abi == "switch" and PRESPLIT not in function.attributes:
        yield Breach(shape.id, "presplit", f"{function.ref} is a coroutine, but is not marked {PRESPLIT}")
    normal_ends = [end for end in shape.ends if not is_unwinding(end) and end.intrinsic == "coro.end"]
    for extra in normal_ends[1:]:
        message = f"LLVM allows one coro.end that does not unwind, and there is one at line {normal_ends[0].line}"
        yield Breach(extra, "one-normal-end", message)
    for suspend in shape.suspends:
        if suspend.funclet:
            yield Breach(suspend, "suspend-in-funclet", "a coroutine cannot suspend inside a funclet")
    for save in shape.calls["coro.save"]:
        for extra in users.get(save, ())[1:]:
            yield Breach(extra, "one-suspend-per-save", f"the coro.save at line {save.line} already has a suspend")
    for place in _reached_after(graph, shape.suspends, stops=shape.ends):
        if place.opcode == "ret" and shape.abi != "async":
            yield Breach(place, "end-before-return", "after a suspend, this returns without passing coro.end")
        elif place.intrinsic == "coro.suspend.retcon" and shape.abi == "retcon.once":
            yield Breach(place, "suspend-once", "a retcon.once coroutine can reach this suspend after another")


def _reached_after(graph: Graph, starts: list[Instruction], stops: list[Instruction]) -> Iterator[Instruction]:
    """The instructions that can run after one of `starts`, with none of `stops` between."""
    starting, stopping = set(starts), set(stops)
    stopped = {stop.block for stop in stops}
    onward: list[Block] = []
    for block in dict.fromkeys(start.block for start in starts):
        is_running = False
        for instruction in block.instructions:
            if is_running:
                yield instruction
            is_running = instruction in starting or (is_running and instruction not in stopping)
        onward += graph[block] if is_running else []
    passed = reachable(graph, onward, avoiding=stopped)
    entered = passed.union(onward, *(graph[block] for block in passed))
    for block in entered:
        for instruction in block.instructions:
            if instruction in stopping:
                break
            yield instruction


def _warnings(function: Function, shape: Shape, graph: Graph, users: Users) -> Iterator[Breach]:
    if not shape.suspends:
        return
    yield from _addresses_kept_early(function, shape, graph, users)
    if shape.abi != "switch":
        return
    memory = shape.begin.memory
    if isinstance(memory, Constant) and not memory.ref.startswith("@"):
        yield Breach(shape.begin, "frame-memory", f"the memory for the frame is {memory.ref}")
    elif not shape.calls["coro.size"]:
        yield Breach(shape.begin, "frame-memory", "the frame is allocated without asking coro.size how large it is")
    for suspend in shape.suspends:
        if suspend not in users:
            yield Breach(suspend, "suspend-result", "its result is ignored, so the coroutine runs on when it suspends")


def _addresses_kept_early(function: Function, shape: Shape, graph: Graph, users: Users) -> Iterator[Breach]:
    """The one thing that no splitter can put right: the local moves into the frame, and the kept address does not."""
    block = shape.begin.block
    position = block.instructions.index(shape.begin)
    early_blocks = reachable(reversed_graph(graph), [block]) - {block}
    early: set[Value] = {*block.instructions[:position], *(each for at in early_blocks for each in at.instructions)}
    for value in local_values(function):
        local = Local(function.module, value, users)
        is_used_later = local.value is shape.promise or not early.issuperset(local.users)
        stays = isinstance(local.value, Instruction) and "!coro.outside.frame" in local.value.attachments
        if stays or not is_used_later or early.isdisjoint(local.escapes):
            continue
        for call in PointerUses(function.module, local.value, users, looks_into_callees=True).escapes:
            if call in early and call.opcode in CALLS and not call.intrinsic.startswith("coro."):
                message = (
                    f"before coro.begin, {call.callee.ref} may keep the address of {local.value.ref}; "
                    "if the local then moves into the frame, that copy cannot be updated"
                )
                yield Breach(call, "address-before-begin", message)
