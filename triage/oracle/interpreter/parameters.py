"""Attributes that say what becomes of the memory behind a parameter."""

from splitter.ir.instructions import Instruction
from splitter.ir.reading.attributes import attribute_argument
from splitter.ir.values import Argument

from .code import Code, Step
from .data import Datum, Registers
from .halts import UndefinedBehaviour, UndefinedKind
from .memory import Allocation, State, Storage
from .promises.words import spans_in


def on_entry(code: Code) -> list[Step]:
    steps, processor = [], code.processor
    for parameter in code.function.header.arguments:
        words = parameter.attributes
        if attribute_argument(words, "inalloca") and (code.is_coroutine or code.is_part):
            steps.append(_popped_on_return(code, parameter))
        if processor.is_strict and any(word.startswith(("dead_on_return", "dead_on_unwind")) for word in words):
            steps.append(_dead_afterwards(code, parameter))
        if processor.is_pedantic and attribute_argument(words, "initializes"):
            steps.append(_initialized_here(code, parameter))
    return steps


def _behind(code: Code, address: Datum) -> Allocation | None:
    allocation = code.processor.memory.find(address)
    return allocation if allocation is not None and allocation.state is State.LIVE else None


def _popped_on_return(code: Code, parameter: Argument) -> Step:
    """The arguments lie on the caller's stack, and so do not outlast the ramp."""
    slot = code.slot(parameter)

    def step(registers: Registers) -> None:
        if allocation := _behind(code, registers[slot]):
            code.processor.stack[-1].popped += (allocation,)

    return step


def _dead_afterwards(code: Code, parameter: Argument) -> Step:
    words, slot = parameter.attributes, code.slot(parameter)
    stated = attribute_argument(words, "dead_on_return")
    size = int(stated or attribute_argument(words, "dereferenceable") or 0)
    if not size and (returned := attribute_argument(words, "sret")):
        size = code.processor.layout.size(code.function.module.parse_type(returned))

    def step(registers: Registers) -> None:
        allocation, activation = _behind(code, registers[slot]), code.processor.stack[-1]
        if allocation is not None and (size or not allocation.guests):
            dead = (allocation, registers[slot] - allocation.base, size)
            activation.dead_on_unwind += (dead,)
            activation.dead_on_return += (dead,) * (stated is not None)

    return step


def _initialized_here(code: Code, parameter: Argument) -> Step:
    """The caller's stores to those bytes may go, so they hold nothing until the function writes them."""
    spans, slot = spans_in(parameter.attributes, "initializes"), code.slot(parameter)

    def step(registers: Registers) -> None:
        if allocation := _behind(code, registers[slot]):
            for low, high in spans:
                allocation.discard(registers[slot] - allocation.base + low, high - low)

    return step


def before_call(code: Code, call: Instruction) -> Step | None:
    """An `inalloca` argument is not passed: the callee finds it on top of the stack."""
    passed = call.form.argument_attributes
    if not (passed and passed[-1] and attribute_argument(passed[-1], "inalloca")):
        return None
    *_, in_place = call.arguments
    slot = code.slot(in_place)

    def step(registers: Registers) -> None:
        allocation, _ = code.processor.memory.reach(registers[slot], 0)
        if allocation.is_frame or allocation.storage not in (Storage.STACK, Storage.OUTSIDE):
            raise UndefinedBehaviour(
                UndefinedKind.INALLOCA, f"passes {allocation} as inalloca, but that is not on the stack", allocation
            )

    return step
