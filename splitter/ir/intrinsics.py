"""The one table of intrinsics: all of the coroutines', and those others whose arguments are asked for by name.

Names are as `Global.intrinsic` has them, without `llvm.` and without the suffix for overloaded types.
"""

from typing import NamedTuple


class Intrinsic(NamedTuple):
    #: The names of the arguments that every call has. `Instruction` has a property for those that are read.
    arguments: tuple[str, ...]
    #: The first LLVM that has it, or 0 if all that we read do.
    since: int
    #: Whether a call can go once nothing uses its result.
    is_pure: bool
    #: Whether types may follow its name, as in `llvm.coro.size.i64`.
    is_overloaded: bool
    can_be_invoked: bool


def _row(
    arguments: str = "", *, since: int = 0, pure: bool = False, overloaded: bool = False, invoked: bool = False
) -> Intrinsic:
    return Intrinsic(tuple(arguments.split()), since, pure, overloaded, invoked)


_RETCON_ID = _row("storage_size storage_align storage prototype allocator deallocator")
_AWAIT_SUSPEND = _row("awaiter handle wrapper", since=19, invoked=True)
MEMORY_COPIES = (
    "memcpy",
    "memcpy.inline",
    "memmove",
    "memcpy.element.unordered.atomic",
    "memmove.element.unordered.atomic",
)
MEMORY_FILLS = ("memset", "memset.inline", "memset.element.unordered.atomic")

INTRINSICS = {
    # What makes a function a coroutine
    "coro.id": _row("align promise coroutine resumers"),
    "coro.id.retcon": _RETCON_ID,
    "coro.id.retcon.once": _RETCON_ID,
    "coro.id.async": _row("storage_size storage_align context_index async_function_pointer"),
    "coro.alloc": _row("coro_id", pure=True),
    "coro.begin": _row("coro_id memory"),
    "coro.begin.custom.abi": _row("coro_id memory", since=20),
    "coro.free": _row("coro_id handle", pure=True),
    "coro.dead": _row("handle", since=23),
    "coro.size": _row(pure=True, overloaded=True),
    "coro.align": _row(pure=True, overloaded=True),
    "coro.frame": _row(pure=True),
    "coro.is_in_ramp": _row(since=22, pure=True),
    # Suspends and ends. Further arguments are what is yielded, or a function to tail-call and what it is given.
    "coro.save": _row("handle", pure=True),
    "coro.suspend": _row("save final"),
    "coro.suspend.retcon": _row(overloaded=True),
    "coro.suspend.async": _row("context_index resume_function projection tail_callee", overloaded=True),
    "coro.await.suspend.void": _AWAIT_SUSPEND,
    "coro.await.suspend.bool": _AWAIT_SUSPEND,
    "coro.await.suspend.handle": _AWAIT_SUSPEND,
    "coro.end": _row("handle unwinds"),
    "coro.end.async": _row("handle unwinds"),
    "coro.end.results": _row(since=18),
    # Memory of run-time size
    "coro.alloca.alloc": _row("length align", overloaded=True),
    "coro.alloca.get": _row("allocation"),
    "coro.alloca.free": _row("allocation"),
    # What can be done with any coroutine's handle
    "coro.resume": _row("handle", invoked=True),
    "coro.destroy": _row("handle", invoked=True),
    "coro.done": _row("handle"),
    "coro.promise": _row("pointer align from_promise"),
    "coro.subfn.addr": _row("handle index"),
    "coro.noop": _row(),
    # For Swift's callers
    "coro.prepare.retcon": _row("coroutine"),
    "coro.prepare.async": _row("coroutine"),
    "coro.async.resume": _row(),
    "coro.async.size.replace": _row("destination source"),
    "coro.async.context.alloc": _row("task async_function_pointer"),
    "coro.async.context.dealloc": _row("context"),
    # Not the coroutines'
    **dict.fromkeys(MEMORY_COPIES, _row("destination source length", overloaded=True)),
    **dict.fromkeys(MEMORY_FILLS, _row("destination value length", overloaded=True)),
    "assume": _row("condition"),
    "ptrmask": _row("pointer right", overloaded=True),
    "stackrestore": _row("pointer", overloaded=True),
}

#: Each ABI by the intrinsic that identifies its coroutines: its name, and its suspend intrinsic.
ABIS = {
    "coro.id": ("switch", "coro.suspend"),
    "coro.id.retcon": ("retcon", "coro.suspend.retcon"),
    "coro.id.retcon.once": ("retcon.once", "coro.suspend.retcon"),
    "coro.id.async": ("async", "coro.suspend.async"),
}
SUSPENDS = frozenset(suspend for _, suspend in ABIS.values())
BEGINS = frozenset({"coro.begin", "coro.begin.custom.abi"})
ENDS = frozenset({"coro.end", "coro.end.async"})
AWAIT_SUSPENDS = tuple(name for name, row in INTRINSICS.items() if row is _AWAIT_SUSPEND)
#: Those whose result is the pointer that they are given, and those that do not keep it.
FORWARDING_INTRINSICS = frozenset({"launder.invariant.group", "strip.invariant.group", "ptrmask", "ptr.annotation"})
NOCAPTURE_INTRINSICS = frozenset(
    {*MEMORY_COPIES, *MEMORY_FILLS, "coro.id", "coro.promise", "prefetch", "objectsize", "assume", "fake.use"}
    | {"invariant.start", "invariant.end", "va_start", "va_end", "va_copy"}
)
PRESPLIT = "presplitcoroutine"
