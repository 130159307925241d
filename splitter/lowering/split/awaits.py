"""What happens between coro.save and a suspend: the call of await_suspend, or a coroutine that resumes itself."""

from splitter.analysis.references import is_local
from splitter.analysis.shape import is_final
from splitter.cfg.graph import Graph, reachable, reversed_graph, successor_graph
from splitter.ir.calls import Call
from splitter.ir.function import Function
from splitter.ir.instructions import CALLS, Instruction
from splitter.ir.intrinsics import AWAIT_SUSPENDS
from splitter.ir.types import I8, PTR, VOID, FunctionType
from splitter.ir.values import NONE, Integer, Value
from splitter.lowering.attributes import supports_tail_calls
from splitter.lowering.coroutine import Coroutine


def lower_await_suspends(coroutine: Coroutine) -> None:
    """
    call void @llvm.coro.await.suspend.void(ptr %awaiter, ptr %h, ptr @wrapper)
    =>
    call void @wrapper(ptr %awaiter, ptr %h)
    """
    results: dict[Value, Value] = {}
    transfers: dict[Instruction, Value] = {}
    for name in AWAIT_SUSPENDS:
        gives_handle = name == "coro.await.suspend.handle"
        for request in coroutine.shape.calls[name]:
            wrapper = coroutine.module.function(request.wrapper.ref)
            if gives_handle and request.opcode == "call" and only_forwards(wrapper):
                results[request] = NONE
                transfers[request] = request.awaiter
                continue
            call = Call(request)
            call.callee, _ = call.arguments.pop()
            if gives_handle:
                call.type, call.return_attributes = FunctionType(PTR, (PTR, PTR)), []
            builder = coroutine.builder(request)
            results[request] = built = call.build(builder)
            builder.substitute(request)
            if gives_handle:
                transfers[built] = built
    _transfer_control(coroutine, transfers)
    coroutine.function.replace(results)


def only_forwards(wrapper: Function | None) -> bool:
    """Whether this is the wrapper that translation makes up for a symmetric transfer in the style of LLVM 18."""
    if wrapper is None or "alwaysinline" not in wrapper.header_source or not is_local(wrapper):
        return False
    first = wrapper.blocks[0].instructions[0]
    return first.opcode == "ret" and first.operands == wrapper.header.arguments[:1]


def _transfer_control(coroutine: Coroutine, calls: dict[Instruction, Value]) -> None:
    """After each call, resumes the coroutine beside it. A clone does so by a tail call, or the stack would grow.

    %next = call ptr @wrapper(...)
    %function = call ptr @llvm.coro.subfn.addr(ptr %next, i8 0)
    musttail call fastcc void %function(ptr %next)
    ret void
    """
    lookups = {}
    for call, handle in calls.items():
        builder = coroutine.builder(call)
        lookup = builder.intrinsic(PTR, "coro.subfn.addr", handle, Integer(I8, 0), ref="%resume.function")
        builder.call(VOID, lookup, handle, convention="fastcc")
        if call.opcode == "invoke":
            builder.insert(coroutine.edit.cut_normal_edge(call), 0)
        else:
            builder.insert_after(call)
        if _is_saved(lookup):
            lookups[lookup] = call
    coroutine.edit.cut_after(dict.fromkeys(lookups, "%transfer.in.ramp"))
    marker = "musttail" if calls and supports_tail_calls(coroutine.function) else ""
    for lookup, call in lookups.items():
        builder = coroutine.builder(call)
        builder.call(VOID, lookup, calls[call], convention="fastcc", marker=marker)
        builder.ret()
        coroutine.leave_in_clones(lookup.block, builder, "%transfer")


def _is_saved(start: Instruction) -> bool:
    """Whether the frame already says where to go on. If not, that is left to do, and the resume is no tail call."""
    instructions = start.block.instructions[start.block.instructions.index(start) :]
    seen = set()
    while True:
        for each in instructions:
            if each.intrinsic in ("coro.save", "coro.suspend"):
                return each.intrinsic == "coro.suspend" and isinstance(each.save, Instruction)
        last = instructions[-1]
        if len(last.successors) != 1 or last in seen:
            return True
        seen.add(last)
        instructions = last.successors[0].instructions


def drop_needless_suspends(coroutine: Coroutine) -> None:
    """A coroutine that does nothing but resume or destroy itself before it suspends can simply go on.

    %save = call token @llvm.coro.save(ptr %h)
    call void @llvm.coro.resume(ptr %h)                          =>    (uses of %s become 0)
    %s = call i8 @llvm.coro.suspend(token %save, i1 false)

    The others are numbered as LLVM does it: the final one comes last, and a gap is filled from the end.
    """
    shape = coroutine.shape
    suspends = shape.suspends
    final = next(filter(is_final, suspends), None)
    if final is not None:
        suspends[suspends.index(final)] = suspends[-1]
        suspends.pop()
    own_lookups = {lookup for lookup in shape.calls["coro.subfn.addr"] if lookup.handle is shape.begin}
    self_calls = [each for each in coroutine.function.users_of(own_lookups) if each.callee in own_lookups]
    following = {_next_instruction(call): call for call in self_calls if call.opcode in CALLS}
    predecessors = reversed_graph(successor_graph(coroutine.function.blocks)) if following else {}

    replacements: dict[Value, Value] = {}
    position = 0
    while position < len(suspends):
        suspend = suspends[position]
        call = following.get(suspend) if suspend.intrinsic == "coro.suspend" else None
        if call is None or not _is_only_call_since_save(predecessors, call, suspend):
            position += 1
            continue
        assert isinstance(call.callee, Instruction)
        replacements[suspend] = call.callee.index
        replacements[suspend.save] = NONE
        builder = coroutine.builder(call)
        if call.opcode == "invoke":
            builder.jump(call.successors[0])
        builder.substitute(call)
        suspends[position] = suspends[-1]
        suspends.pop()
    coroutine.function.replace(replacements)
    if final is not None:
        suspends.append(final)


def _next_instruction(call: Instruction) -> Instruction:
    instructions = call.block.instructions
    later = call.successors[0].instructions if call.opcode == "invoke" else instructions[instructions.index(call) + 1 :]
    return next(each for each in later if each.opcode != "debug")


def _is_only_call_since_save(predecessors: Graph, call: Instruction, suspend: Instruction) -> bool:
    """Any other call might resume the coroutine as well."""
    save = suspend.save
    if not isinstance(save, Instruction):
        return False
    if call.opcode == "invoke" and len(predecessors[suspend.block]) > 1:
        return False
    before_call = call.block.instructions[: call.block.instructions.index(call)]
    if save.block is call.block:
        if save not in before_call:
            return False
        between = before_call[before_call.index(save) :]
    else:
        blocks = reachable(predecessors, predecessors[call.block], avoiding={save.block})
        between = [*save.block.instructions[save.block.instructions.index(save) :], *before_call]
        between += [instruction for block in blocks for instruction in block.instructions]
    return not any(each.opcode in CALLS and not each.intrinsic for each in between)
