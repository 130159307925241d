"""What the input's run borrows from the output: the values of coro.size and coro.align, and async context sizes."""

from splitter.ir.errors import IRError
from splitter.ir.function import Function
from splitter.ir.instructions import CALLS, Instruction
from splitter.ir.names import suffixed
from splitter.ir.reading.attributes import attribute_argument
from splitter.ir.values import Global, Integer

from .interpreter.coroutines.async_ import size_records
from .interpreter.processor import FrameFacts
from .interpreter.program import Program


def frame_facts(coroutine: Function, output: Program) -> FrameFacts:
    if coroutine.ref in output.coroutines:
        return FrameFacts()
    ramp, resume = output.module.function(coroutine.ref), output.module.function(suffixed(coroutine.ref, ".resume"))
    attributes = resume.header.arguments[0].attributes if resume and resume.header.arguments else []
    size = _replacement(coroutine, ramp, "coro.size")
    return FrameFacts(
        size=size
        or frame_type_size(coroutine.ref, output)
        or int(attribute_argument(attributes, "dereferenceable") or 0),
        align=_replacement(coroutine, ramp, "coro.align") or int(attribute_argument(attributes, "align") or 0),
        is_certain=size > 0,
        # A coroutine that never suspends is given no resume function, and its frame goes on the stack.
        is_elided=resume is None,
    )


def frame_type_size(coroutine: str, output: Program) -> int:
    try:
        frame = output.module.named_type("%" + suffixed(coroutine, ".Frame")[1:])
        return output.layout.size(frame) if frame else 0
    except IRError:
        return 0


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
