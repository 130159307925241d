"""The intrinsics that every ABI has. In a function that is already split they mean what coro-cleanup makes of them."""

from splitter.ir.instructions import CALLS, Instruction
from splitter.ir.names import bare
from splitter.ir.values import Value

from ..code import Code, ExitMaker, Leave, Segment, Step, StepMaker
from ..data import Datum, Registers, known
from ..halts import NotModelled
from ..library import heap
from ..memory import State
from ..program import is_split_id
from ..steps import calling, moving
from .async_ import AsyncCoroutine
from .instance import Coroutine, Coroutines, running
from .retcon import RetconCoroutine
from .switch import SwitchCoroutine, frame_size, is_elided

_ABIS: dict[str, type[Coroutine]] = {
    "coro.id": SwitchCoroutine,
    "coro.id.retcon": RetconCoroutine,
    "coro.id.retcon.once": RetconCoroutine,
    "coro.id.async": AsyncCoroutine,
}
_OWN_ALLOCATOR = "the input uses a split coroutine with an allocator of its own, whose call may be elided"


def _own_id(code: Code, token: Value) -> Instruction | None:
    """The coro.id, unless it belongs to a split coroutine, such as one whose ramp was inlined here."""
    if not code.is_coroutine or not isinstance(token, Instruction) or token.intrinsic not in _ABIS:
        return None
    return None if is_split_id(token) else token


def _begin(code: Code, call: Instruction) -> Step:
    processor, id_ = code.processor, _own_id(code, call.coro_id)
    if id_ is None:
        return moving(code.result(call), code.slot(call.memory))

    def begin(memory: Datum) -> int:
        activation = processor.stack[-1]
        if activation.coroutine is not None:
            raise NotModelled("a second coro.begin")
        coroutine = _ABIS[id_.intrinsic](activation, code)
        coroutine.begin(id_, memory)
        processor.state_of(Coroutines).add(coroutine, activation)
        return coroutine.handle

    return calling(code, call, begin, [call.memory])


def _has_own_allocator(alloc: Instruction) -> bool:
    allocating = [instruction for block in alloc.block.successors[:1] for instruction in block.instructions]
    callees = [call.callee.ref for call in allocating if call.opcode in CALLS and not call.intrinsic]
    return not all(bare(ref) in heap.MODELS for ref in callees)


def _alloc(code: Code, call: Instruction) -> Step:
    if _own_id(code, call.coro_id) is not None:
        return calling(code, call, lambda: int(not is_elided(code)), [])
    has_own_allocator = _has_own_allocator(call)

    def allocate() -> int:
        if has_own_allocator:
            code.processor.doubt(_OWN_ALLOCATOR, faults=(), changes_events=False)
        return 1

    return calling(code, call, allocate, [])


def _free(code: Code, call: Instruction) -> Step:
    token, frame = call.coro_id, call.handle
    if not code.is_coroutine or (isinstance(token, Instruction) and _own_id(code, token) is None):
        return moving(code.result(call), code.slot(frame))

    def free(handle: Datum) -> Datum:
        coroutine = code.processor.stack[-1].coroutine
        if coroutine is None:
            return handle
        coroutine.is_releasing = True
        return 0 if isinstance(coroutine, SwitchCoroutine) and coroutine.is_elided else handle

    return calling(code, call, free, [frame])


def _size(code: Code, call: Instruction) -> Step:
    def size() -> int:
        code.processor.state_of(Coroutines).measured.add(code.function.ref)
        return frame_size(code)

    return calling(code, call, size, [])


def _align(code: Code, call: Instruction) -> Step:
    def align() -> int:
        strictest = max([16, *[alloca.form.align for alloca in code.function.instructions()]])
        return code.processor.conditions.frames(code.function).align or strictest

    return calling(code, call, align, [])


def _end(code: Code, end: Instruction) -> Leave:
    processor, onwards = code.processor, code.after(end)
    unwinds, funclet = code.slot(end.unwinds), end.funclet

    def leave(registers: Registers) -> Segment | None:
        activation = processor.stack[-1]
        if activation.coroutine is None:
            return onwards
        if not registers[unwinds]:
            return activation.coroutine.end(end, registers, onwards)
        activation.coroutine.end_by_unwinding()
        if funclet and not activation.is_ramp:
            return processor.unwind_to_caller(registers[code.slot(funclet)])
        return onwards

    return leave


def _alloca_alloc(code: Code, call: Instruction) -> Step:
    def allocate(size: Datum, align: Datum) -> int:
        return code.processor.add_local(known(size, "sizes an alloca by"), max(align, 1), call).base

    return calling(code, call, allocate, call.arguments)


def _alloca_free(code: Code, call: Instruction) -> Step:
    return calling(
        code, call, lambda token: code.processor.memory.reach(token, 0)[0].become(State.GONE), call.arguments
    )


def _token(code: Code, call: Instruction) -> Step:
    """Holds the intrinsic's arguments, for those that take the token."""
    return calling(code, call, lambda *arguments: arguments, call.arguments)


STEPS: dict[str, StepMaker] = {
    **dict.fromkeys([*_ABIS, "coro.end.results"], _token),
    "coro.begin": _begin,
    "coro.alloc": _alloc,
    "coro.free": _free,
    "coro.size": _size,
    "coro.align": _align,
    "coro.frame": lambda code, call: calling(code, call, lambda: running(code).handle, []),
    "coro.is_in_ramp": lambda code, call: calling(code, call, lambda: int(code.processor.stack[-1].is_ramp), []),
    "coro.alloca.alloc": _alloca_alloc,
    "coro.alloca.get": lambda code, call: moving(code.result(call), code.slot(call.allocation)),
    "coro.alloca.free": _alloca_free,
}
EXITS: dict[str, ExitMaker] = {"coro.end": _end, "coro.end.async": _end}
