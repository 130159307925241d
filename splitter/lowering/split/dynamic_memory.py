"""Memory whose size is known only at run time: coro.alloca.*, and saving and restoring the stack."""

from splitter.analysis.crossing import SuspendCrossing
from splitter.analysis.pointers import through_variable
from splitter.cfg.graph import reachable
from splitter.ir.instructions import Block, Instruction
from splitter.ir.types import PTR, VOID
from splitter.ir.values import NONE, Integer, Value
from splitter.lowering.coroutine import Coroutine

from .abi.base import Abi

_BLOCKS_TO_LEAVE = 2


def lower_coro_allocas(coroutine: Coroutine, abi: Abi) -> None:
    """On the stack if it is freed before any suspend, and else from the ABI's allocator.

    %token = call token @llvm.coro.alloca.alloc.i32(i32 %n, i32 8)    =>    %p = alloca i8, i32 %n, align 8
    %p = call ptr @llvm.coro.alloca.get(token %token)
    """
    calls = coroutine.shape.calls
    crossing = coroutine.crossing
    users: dict[Value, list[Instruction]] = {}
    for user in (*calls["coro.alloca.get"], *calls["coro.alloca.free"]):
        users.setdefault(user.arguments[0], []).append(user)

    replacements: dict[Value, Value] = {}
    for request in calls["coro.alloca.alloc"]:
        if request.block not in crossing.graph:
            continue
        frees = [user for user in users.get(request, ()) if user.intrinsic == "coro.alloca.free"]
        allocated = reachable(crossing.graph, [request.block], avoiding={free.block for free in frees})
        if allocated.isdisjoint(crossing.points):
            memory = _on_stack(coroutine, request, frees)
        else:
            memory = _on_heap(coroutine, abi, request, frees)
        replacements[request] = NONE
        replacements.update(dict.fromkeys(users.get(request, ()), memory))
    coroutine.function.replace(replacements)


def _on_heap(coroutine: Coroutine, abi: Abi, request: Instruction, frees: list[Instruction]) -> Value:
    builder = coroutine.builder(request)
    memory = abi.allocate(builder, request, request.arguments[0])
    builder.insert_before(request)
    for free in frees:
        builder = coroutine.builder(free)
        abi.deallocate(builder, memory)
        builder.insert_before(free)
    return memory


def _on_stack(coroutine: Coroutine, request: Instruction, frees: list[Instruction]) -> Value:
    crossing = coroutine.crossing
    size, align = request.arguments
    builder = coroutine.builder(request)
    needs_restoring = not all(_leaves_soon(crossing, free.block, _BLOCKS_TO_LEAVE) for free in frees)
    saved = builder.intrinsic(PTR, "stacksave.p0", ref="%stack") if needs_restoring else None
    alignment = f", align {align.value}" if isinstance(align, Integer) and align.value > 0 else ""
    memory = builder.add(f"alloca i8, {size.type} %_{alignment}", size, name="%memory")
    memory.line = request.line
    builder.insert_before(request)
    coroutine.own_allocas.add(memory)
    if saved is not None:
        for free in frees:
            builder = coroutine.builder(free)
            builder.intrinsic(VOID, "stackrestore.p0", saved)
            builder.insert_before(free)
    return memory


def _leaves_soon(crossing: SuspendCrossing, block: Block, steps: int) -> bool:
    """Leaving the function gives the memory back too."""
    successors = [each for each in crossing.graph[block] if each not in crossing.points]
    return not successors or (steps > 0 and all(_leaves_soon(crossing, each, steps - 1) for each in successors))


def stale_stack_restores(coroutine: Coroutine) -> list[Instruction]:
    """A stack pointer from before a suspend belongs to a function that has returned, and so restored it already."""
    crossing = coroutine.crossing
    restores = coroutine.shape.calls["stackrestore"]
    users = coroutine.function.users() if restores else {}
    homes = {restore: crossing.home(through_variable(restore.arguments[0], users)) for restore in restores}
    return [restore for restore in restores if crossing.crosses(homes[restore], restore.block)]
