"""coro-early: lowers the intrinsics that work on any coroutine's handle, and marks the coroutines themselves."""

from collections.abc import Callable

from splitter.analysis.shape import declined, functions_with_intrinsics, is_true
from splitter.ir.building import Builder
from splitter.ir.calls import Call
from splitter.ir.function import Function
from splitter.ir.instructions import Instruction
from splitter.ir.intrinsics import ABIS, INTRINSICS, PRESPLIT
from splitter.ir.layout import align_up
from splitter.ir.module import Module
from splitter.ir.types import I8, I32, PTR
from splitter.ir.values import Global, Integer, Value

Rewrite = Callable[[Builder, Instruction], Value]


def lower_early(module: Module) -> None:
    for function in functions_with_intrinsics(module):
        calls = function.intrinsic_calls()
        names = {call.intrinsic for call in calls}
        if "coro.suspend" in names:
            # While it is suspended, others may reach what its arguments point to.
            for argument in function.header.arguments:
                argument.attributes = [each for each in argument.attributes if each != "noalias"]
        if names & (ABIS.keys() - {"coro.id"}) and PRESPLIT not in function.attributes:
            function.header.attributes.insert(0, PRESPLIT)
        rewrite_calls(function, calls, HANDLE_OPERATIONS)


def rewrite_calls(function: Function, calls: list[Instruction], rewrites: dict[str, Rewrite]) -> None:
    """`rewrites` has, by intrinsic, a function that builds what stands for the call."""
    results: dict[Value, Value] = {}
    built: dict[Instruction, list[Instruction]] = {}
    for call in calls:
        if call.intrinsic not in rewrites:
            continue
        arity = len(INTRINSICS[call.intrinsic].arguments)
        if len(call.arguments) < arity:
            raise declined(call, f"llvm.{call.intrinsic} takes {arity} arguments")
        builder = Builder.near(function, call)
        results[call] = rewrites[call.intrinsic](builder, call)
        if builder.instructions:
            built[call] = builder.instructions
    for block in {call.block for call in built}:
        instructions, block.instructions = block.instructions, []
        block.insert(0, [each for instruction in instructions for each in built.get(instruction, (instruction,))])
    function.replace(results)


def _resume_or_destroy(builder: Builder, call: Instruction) -> Value:
    """
    call void @llvm.coro.destroy(ptr %h)    =>    %function = call ptr @llvm.coro.subfn.addr(ptr %h, i8 1)
                                                  call fastcc void %function(ptr %h)
    """
    index = Integer(I8, 1 if call.intrinsic == "coro.destroy" else 0)
    indirect = Call(call)
    indirect.callee = builder.intrinsic(PTR, "coro.subfn.addr", call.handle, index, ref="%function")
    indirect.convention = "fastcc"
    return indirect.build(builder)


def _done(builder: Builder, call: Instruction) -> Value:
    resume = builder.load(PTR, call.handle, builder.function.module.layout.alignment(PTR), "%resume.function")
    return builder.add("icmp eq ptr %_, null", resume, name="%done")


def _promise(builder: Builder, call: Instruction) -> Value:
    """The promise follows the two function pointers. The same distance leads from it back to the frame."""
    address, align, is_reversed = call.arguments
    if not isinstance(align, Integer) or not isinstance(is_reversed, Integer) or align.value < 0:
        raise declined(call, "the alignment and the direction must be constants")
    distance = align_up(2 * builder.function.module.layout.size(PTR), align.value or 1)
    return builder.offset(address, Integer(I32, -distance if is_true(is_reversed) else distance), "%promise")


def _noop(builder: Builder, _: Instruction) -> Value:
    """The handle of a coroutine that does nothing: one constant frame for the whole module."""
    module = builder.function.module
    frame, function = "@NoopCoro.Frame.Const", "@__NoopCoro_ResumeDestroy"
    if frame not in module:
        contents = f"{{ ptr, ptr }} {{ ptr {function}, ptr {function} }}"
        module.add(frame, f"{frame} = private constant {contents}", before=builder.function.ref)
        space = " addrspace(0)" if module.layout.program_address_space else ""
        text = f"\ndefine internal fastcc void {function}(ptr %frame){space} {{\nentry:\n  ret void\n}}"
        module.add(function, text, after=builder.function.ref)
    return Global(frame)


HANDLE_OPERATIONS: dict[str, Rewrite] = {
    "coro.resume": _resume_or_destroy,
    "coro.destroy": _resume_or_destroy,
    "coro.done": _done,
    "coro.promise": _promise,
    "coro.noop": _noop,
}
