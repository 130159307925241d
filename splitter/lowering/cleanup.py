"""coro-cleanup: lowers the intrinsics that were kept only so that the frame could still be elided."""

from splitter.analysis.pointers import strip_pointer_casts
from splitter.analysis.references import is_local
from splitter.analysis.shape import Shape, functions_with_intrinsics
from splitter.cfg.cloning import prune
from splitter.cfg.sccp import PhiTables
from splitter.ir.building import Builder
from splitter.ir.function import Function
from splitter.ir.instructions import Instruction
from splitter.ir.intrinsics import ABIS, BEGINS, PRESPLIT
from splitter.ir.module import Module
from splitter.ir.types import I32, PTR
from splitter.ir.values import NONE, NULL, TRUE, Integer, Value, poison

from .async_records import context_size, set_context_size
from .early import HANDLE_OPERATIONS, Rewrite, rewrite_calls
from .empty_cleanups import remove_empty_cleanups

_ONLY_FOR_SPLITTING = ("coro.end", "coro.suspend.retcon")


def clean_up(module: Module) -> None:
    for function in functions_with_intrinsics(module):
        calls = function.intrinsic_calls()
        called = {call.intrinsic for call in calls}
        rewrite_calls(function, calls, _REWRITES)
        if PRESPLIT in function.attributes:
            if is_local(function):  # nothing calls it, or it would have been split
                function.replace({call: poison(call.type) for call in calls if call.intrinsic in _ONLY_FOR_SPLITTING})
        elif "coro.begin" in called:
            if "coro.alloc" in called:
                _fold_choices(function)
            remove_empty_cleanups(function)


def results_in_ramp(function: Function, shape: Shape) -> dict[Value, Value]:
    """What `clean_up` would make of the calls that tie a coroutine to its frame. None of them builds anything."""
    builder = Builder(function)
    calls = (*shape.ids, *shape.begins, *shape.calls["coro.alloc"], *shape.calls["coro.free"])
    return {call: _REWRITES[call.intrinsic](builder, call) for call in calls}


def _fold_choices(function: Function) -> None:
    """Removes what hung on coro.alloc, now that it is known."""
    if any(block.terminator.opcode in ("indirectbr", "callbr") for block in function.blocks):
        return  # their targets must stay blocks of their own
    function.name_values()
    prune(function, {}, PhiTables(), {})


def _function_from_frame(builder: Builder, call: Instruction) -> Value:
    position = Integer(I32, 1 if call.index.ref == "1" else 0)
    address = builder.add("getelementptr inbounds { ptr, ptr }, ptr %_, i32 0, i32 %_", call.handle, position)
    return builder.load(PTR, address, builder.function.module.layout.alignment(PTR), "%function")


def _copy_context_size(builder: Builder, call: Instruction) -> Value:
    module = builder.function.module
    target, source = strip_pointer_casts(call.destination), strip_pointer_casts(call.source)
    size = context_size(module, source)
    if size is not None and context_size(module, target) is not None:
        set_context_size(module, target, size)
    return NONE


_REWRITES: dict[str, Rewrite] = {
    **dict.fromkeys(ABIS, lambda *_: NONE),
    **dict.fromkeys(BEGINS, lambda _, call: call.memory),
    **dict.fromkeys(("coro.prepare.retcon", "coro.prepare.async"), lambda _, call: call.coroutine),
    **{name: HANDLE_OPERATIONS[name] for name in ("coro.promise", "coro.noop")},  # LLVM's coro-early may leave these
    "coro.alloc": lambda *_: TRUE,
    "coro.free": lambda _, call: call.handle,
    "coro.async.resume": lambda *_: NULL,
    "coro.subfn.addr": _function_from_frame,
    "coro.async.size.replace": _copy_context_size,
}
