"""Frames without the heap: coro-elide for a ramp that was inlined, and `.noalloc` ramps for callers that promise."""

from copy import copy

from splitter.analysis.pointers import strip_pointer_casts
from splitter.analysis.shape import functions_with_intrinsics, is_split_already
from splitter.cfg.cloning import Cloner
from splitter.cfg.graph import reachable, successor_graph
from splitter.cfg.sccp import PhiTables
from splitter.ir.building import Builder
from splitter.ir.calls import Call
from splitter.ir.function import Function
from splitter.ir.instructions import CALLS, Block, Instruction
from splitter.ir.module import Module
from splitter.ir.names import suffixed
from splitter.ir.reading.attributes import attribute_argument
from splitter.ir.types import PTR
from splitter.ir.values import FALSE, NULL, Aggregate, Argument, Global, Integer, Value

from .split.debug.subprograms import Subprogram


def elide(module: Module) -> None:
    for function in functions_with_intrinsics(module):
        for identity in filter(is_split_already, function.intrinsic_calls()):
            clones = _clones_of(module, identity)
            if len(clones) >= 3 and strip_pointer_casts(identity.coroutine).ref != function.ref:
                _elide_one(function, identity, clones)


def _clones_of(module: Module, identity: Instruction) -> list[Value]:
    table = module.variable(strip_pointer_casts(identity.resumers).ref)
    return list(table.initializer.members) if table and isinstance(table.initializer, Aggregate) else []


def _frame_text(module: Module, resume: Value) -> str | None:
    """The type and alignment of an alloca for the frame, from what its resume function says of it."""
    function = module.function(strip_pointer_casts(resume).ref)
    attributes = function.header.arguments[0].attributes if function and function.header.arguments else []
    size = attribute_argument(attributes, "dereferenceable")
    return f"[{size} x i8], align {attribute_argument(attributes, 'align') or 1}" if size else None


def _add_frame(function: Function, text: str) -> Value:
    builder = Builder(function)
    frame = builder.cast("addrspacecast", builder.alloca(text, "%elided.frame"), PTR)
    builder.insert(function.blocks[0], 0)
    for instruction in function.instructions():
        if "tail" in instruction.form.flags:  # which promises not to touch this function's stack
            call = Call(instruction)
            call.marker = ""
            call.write(function.module)
    return frame


def _on_given_frame(users: list[Instruction], frame: Value) -> dict[Value, Value]:
    """What the users of a coro.id become when the frame is neither allocated nor freed."""
    results = {"coro.alloc": FALSE, "coro.begin": frame, "coro.free": NULL}
    return {user: results[user.intrinsic] for user in users if user.intrinsic in results}


def _elide_one(function: Function, identity: Instruction, clones: list[Value]) -> None:
    """Calls the clones directly. If every path destroys the coroutine, its frame becomes an alloca.

    %f = call ptr @llvm.coro.subfn.addr(ptr %h, i8 1)    =>    call fastcc void @g.cleanup(ptr %elided.frame)
    call fastcc void %f(ptr %h)
    """
    users = function.users_of([identity])
    begins = [user for user in users if user.intrinsic == "coro.begin"]
    lookups = [user for user in function.users_of(begins) if user.intrinsic == "coro.subfn.addr"]
    indices = {each: index.value for each in lookups if isinstance(index := each.index, Integer)}
    destroys = [lookup for lookup, index in indices.items() if index == 1]
    frame_text = _frame_text(function.module, clones[0])
    is_elided = (
        any(user.intrinsic == "coro.alloc" for user in users)
        and len(begins) == 1
        and _is_always_destroyed(function, begins[0], destroys)
    )
    replacements: dict[Value, Value] = {}
    if is_elided and frame_text:
        replacements = _on_given_frame(users, _add_frame(function, frame_text))
    destroy = clones[2 if replacements else 1]
    replacements.update({each: destroy if index else clones[0] for each, index in indices.items() if index in (0, 1)})
    function.replace(replacements)


def _is_always_destroyed(function: Function, begin: Instruction, destroys: list[Instruction]) -> bool:
    """Before the function returns, and before it starts the coroutine again."""
    later_in_block = begin.block.instructions[begin.block.instructions.index(begin) :]
    if any(destroy in later_in_block for destroy in destroys):
        return True
    graph = successor_graph(function.blocks)
    for block, successors in graph.items():
        chooser = block.terminator.condition if block.terminator.opcode == "switch" else None
        if isinstance(chooser, Instruction) and chooser.intrinsic == "coro.suspend" and len(successors) == 3:
            del successors[0]  # a caller that suspends has not ended
    alive: set[Block] = reachable(graph, graph[begin.block], avoiding={destroy.block for destroy in destroys})
    has_escaped = any(
        user.opcode not in ("load", "getelementptr", "debug") and not user.intrinsic and not _calls_clone(user)
        for user in function.users_of([begin])
    )
    exits = ("ret", "resume", "cleanupret") if has_escaped else ("ret",)
    leaves = any(block.terminator.opcode in exits and not graph[block] for block in (*alive, begin.block))
    return bool(destroys) and not leaves and begin.block not in alive


def _calls_clone(user: Instruction) -> bool:
    """Or stores one in the frame's header, as an inlined ramp does."""
    if user.opcode == "store":
        return not isinstance(user.value, Instruction) or user.value.intrinsic != "coro.begin"
    return user.opcode in CALLS and isinstance(user.callee, Instruction) and user.callee.intrinsic == "coro.subfn.addr"


def promising_calls(caller: Function) -> list[Instruction]:
    """Those marked `coro_elide_safe`: the caller, a coroutine, outlives the coroutine that they start."""
    expand = caller.module.expand
    calls = [each for each in caller.instructions() if each.opcode in CALLS and isinstance(each.callee, Global)]
    return [call for call in calls if "coro_elide_safe" in expand(call.form.attributes)]


def add_noalloc_variant(ramp: Function) -> None:
    """A copy of a ramp that takes its frame as one more argument."""
    module = ramp.module
    identities = [
        each
        for each in ramp.intrinsic_calls()
        if is_split_already(each) and strip_pointer_casts(each.coroutine).ref == ramp.ref
    ]
    if not identities or "noinline" in ramp.attributes or ramp.header.variadic:
        return
    identity = identities[0]
    clones = _clones_of(module, identity)
    resume = module.function(clones[0].ref)
    assert resume is not None
    frame = Argument(PTR, ramp.fresh("%frame"), resume.header.arguments[0].attributes)

    header = copy(ramp.header)
    header.linkage, header.attachments = ["internal"], dict(header.attachments)
    header.trailers = {word: text for word, text in header.trailers.items() if word != "comdat"}
    header.arguments = [*header.arguments, frame]
    assumptions = _on_given_frame(ramp.users_of([identity]), frame)
    blocks = Cloner(ramp, ramp.blocks[0], header.arguments, assumptions, PhiTables()).blocks
    variant = ramp.sibling(module.fresh(suffixed(ramp.ref, ".noalloc")), header, blocks)
    if "!dbg" in ramp.header.attachments:
        Subprogram(ramp).give_copy_to(variant)


def use_noalloc_variants(caller: Function) -> None:
    """coro-annotation-elide. The alloca escapes, so it ends up in the caller's own frame.

    call ptr @g(i32 1) coro_elide_safe    =>    %elided.frame = alloca [40 x i8], align 8
                                                call ptr @g.noalloc(i32 1, ptr %elided.frame)
    """
    module = caller.module
    replacements: dict[Value, Value] = {}
    for call in promising_calls(caller):
        variant = Global(suffixed(call.callee.ref, ".noalloc"))
        frame_text = _frame_text(module, Global(suffixed(call.callee.ref, ".resume")))
        if variant.ref in module and frame_text:
            builder = Builder.near(caller, call)
            frame = _add_frame(caller, frame_text)
            on_frame = Call(call)
            on_frame.callee = variant
            on_frame.arguments.append((frame, []))
            replacements[call] = on_frame.build(builder)
            builder.substitute(call)
    caller.replace(replacements)
