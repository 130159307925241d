"""Memory whose size is known only at run time: coro.alloca.*, and saving and restoring the stack."""

from splitter.analysis.crossing import SuspendCrossing
from splitter.analysis.pointers import through_variable
from splitter.cfg.graph import reachable
from splitter.ir.instructions import Block, Instruction
from splitter.ir.types import PTR, VOID
from splitter.ir.values import NONE, Integer, Value
from splitter.lowering.coroutine import Template

from .abi.base import Abi

_BLOCKS_TO_LEAVE = 2


def lower_coro_allocas(template: Template, abi: Abi) -> set[Value]:
    """On the stack if it is freed before any suspend, and else from the ABI's allocator. Returns what stands for each.

    %token = call token @llvm.coro.alloca.alloc.i32(i32 %n, i32 8)    =>    %p = alloca i8, i32 %n, align 8
    %p = call ptr @llvm.coro.alloca.get(token %token)
    """
    calls = template.shape.calls
    crossing = template.crossing
    users: dict[Value, list[Instruction]] = {}
    for user in (*calls["coro.alloca.get"], *calls["coro.alloca.free"]):
        users.setdefault(user.allocation, []).append(user)

    made: set[Value] = set()
    replacements: dict[Value, Value] = {}
    for request in calls["coro.alloca.alloc"]:
        if request.block not in crossing.graph:
            continue
        frees = [user for user in users.get(request, ()) if user.intrinsic == "coro.alloca.free"]
        allocated = reachable(crossing.graph, [request.block], avoiding={free.block for free in frees})
        if allocated.isdisjoint(crossing.points):
            memory = _on_stack(template, request, frees)
        else:
            memory = _on_heap(template, abi, request, frees)
        made.add(memory)
        replacements[request] = NONE
        replacements.update(dict.fromkeys(users.get(request, ()), memory))
    template.function.replace(replacements)
    return made


def _on_heap(template: Template, abi: Abi, request: Instruction, frees: list[Instruction]) -> Value:
    builder = template.builder(request)
    memory = abi.allocate(builder, request, request.length)
    builder.insert_before(request)
    for free in frees:
        builder = template.builder(free)
        abi.deallocate(builder, memory)
        builder.insert_before(free)
    return memory


def _on_stack(template: Template, request: Instruction, frees: list[Instruction]) -> Value:
    crossing = template.crossing
    size, align = request.length, request.align
    builder = template.builder(request)
    needs_restoring = not all(_leaves_soon(crossing, free.block, _BLOCKS_TO_LEAVE) for free in frees)
    saved = builder.intrinsic(PTR, "stacksave.p0", ref="%stack") if needs_restoring else None
    alignment = f", align {align.value}" if isinstance(align, Integer) and align.value > 0 else ""
    memory = builder.add(f"alloca i8, {size.type} %_{alignment}", size, name="%memory")
    memory.line = request.line
    builder.insert_before(request)
    if saved is not None:
        for free in frees:
            builder = template.builder(free)
            builder.intrinsic(VOID, "stackrestore.p0", saved)
            builder.insert_before(free)
    return memory


def _leaves_soon(crossing: SuspendCrossing, block: Block, steps: int) -> bool:
    """Leaving the function gives the memory back too."""
    successors = [each for each in crossing.graph[block] if each not in crossing.points]
    return not successors or (steps > 0 and all(_leaves_soon(crossing, each, steps - 1) for each in successors))


def stale_stack_restores(template: Template) -> list[Instruction]:
    """A stack pointer from before a suspend belongs to a function that has returned, and so restored it already."""
    crossing = template.crossing
    restores = template.shape.calls["stackrestore"]
    users = template.function.users() if restores else {}
    homes = {restore: crossing.home(through_variable(restore.pointer, users)) for restore in restores}
    return [restore for restore in restores if crossing.crosses(homes[restore], restore.block)]
