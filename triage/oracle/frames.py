"""What the input's run borrows from the output: the values of coro.size and coro.align, and async context sizes."""

from splitter.ir.function import Function
from splitter.ir.instructions import CALLS, Instruction
from splitter.ir.values import Global, Integer
from triage.outputs.coroutines import SplitCoroutine

from .interpreter.coroutines.async_ import size_records
from .interpreter.processor import FrameFacts
from .interpreter.program import Program


def frame_facts(coroutine: Function, output: Program, split: SplitCoroutine | None) -> FrameFacts:
    if coroutine.ref in output.coroutines:
        return FrameFacts()
    ramp = output.module.function(coroutine.ref)
    size, align = _replacement(coroutine, ramp, "coro.size"), _replacement(coroutine, ramp, "coro.align")
    stated_size, stated_align = (split and split.stated) or (0, 0)
    return FrameFacts(
        size=size or frame_type_size(split, output) or stated_size,
        align=align or stated_align,
        is_certain=size > 0,
        # A coroutine that never suspends is given no resume function, and its frame goes on the stack.
        is_elided=not (split and split.has_header),
    )


def frame_type_size(split: SplitCoroutine | None, output: Program) -> int:
    """Under the data layout of the run, which need not be the one that the module's triple implies today."""
    frame = output.module.named_type(split.type_name) if split and split.type_name else None
    return output.layout.size(frame) if frame else 0


def _replacement(coroutine: Function, ramp: Function | None, intrinsic: str) -> int:
    """The constant that the ramp passes where the coroutine passes the intrinsic's result; 0 if that is unclear."""
    for call in _direct_calls(coroutine):
        for position, argument in enumerate(call.arguments):
            if isinstance(argument, Instruction) and argument.intrinsic == intrinsic:
                passed = _constants_passed(ramp, call, position) - _constants_passed(coroutine, call, position)
                if len(passed) == 1:
                    return passed.pop()
    return 0


def _direct_calls(function: Function | None) -> list[Instruction]:
    instructions = function.instructions() if function else ()
    return [call for call in instructions if call.opcode in CALLS and isinstance(call.callee, Global)]


def _constants_passed(function: Function | None, like: Instruction, position: int) -> set[int]:
    calls = [call for call in _direct_calls(function) if call.callee.ref == like.callee.ref]
    return {
        value.value for call in calls for value in call.arguments[position : position + 1] if isinstance(value, Integer)
    }


def async_records(original: Program, output: Program) -> dict[str, bytearray]:
    """The function pointer records, as the output has filled them in."""
    records = {}
    for function in original.module.definitions:
        if "@llvm.coro.id.async" in function.source or "@llvm.coro.async.size.replace" in function.source:
            for ref in size_records(function):
                variable = output.variable(ref)
                if variable is not None and variable.initializer is not None:
                    records[ref] = output.image(variable.initializer)
    return records
