"""Exceptions in flight, and the instructions that they meet: landing pads and funclets."""

from __future__ import annotations

from collections.abc import Callable

from splitter.ir.instructions import Instruction
from splitter.ir.values import Constant

from .addresses import PAGE_BITS
from .code import Code, ExitMaker, Leave, Segment
from .data import Datum, Registers, known
from .halts import UndefinedBehaviour, UndefinedKind
from .memory import Allocation
from .threads import Thrown


class CatchObjects(set[Allocation]):
    """The locals that the Windows runtime has filled for a handler."""


def selector_of(descriptor: int) -> int:
    return (descriptor >> PAGE_BITS & 0xFFFFF) + 1


def _landingpad(code: Code, pad: Instruction) -> Leave:
    processor, result, body = code.processor, code.result(pad), code.after(pad)
    clauses, is_cleanup = code.values(pad.operands), "cleanup" in pad.form.flags

    def choose(thrown: Thrown, registers: Registers) -> int | None:
        for kind, operand in zip(pad.form.clauses, clauses(registers), strict=True):
            if kind == "filter":
                if not any(allowed in thrown.types for allowed in operand):
                    return 0xFFFFFFFF
            elif operand == 0 or operand in thrown.types:
                thrown.adjustment = thrown.types.get(operand, 0)
                return selector_of(operand)
        return 0 if is_cleanup else None

    def leave(registers: Registers) -> Segment | None:
        thrown = processor.thread.in_flight
        selector = choose(thrown, registers)
        if selector is None:
            return processor.unwind_to_caller(thrown)
        registers[result] = (thrown.address, selector)
        return body

    return leave


def _resume(code: Code, resume: Instruction) -> Leave:
    processor, operand = code.processor, code.slot(resume.value)

    def leave(registers: Registers) -> Segment | None:
        value = registers[operand]
        return processor.unwind_to_caller(processor.exception_at(value[0] if type(value) is tuple else value))

    return leave


def _onwards(code: Code, instruction: Instruction) -> Callable[[Thrown], Segment | None]:
    """Follows the unwind edge of a catchswitch or cleanupret."""
    processor, destination = code.processor, instruction.unwind_destination
    if destination is None:
        return processor.unwind_to_caller
    target = code.edge(instruction.block, destination)

    def follow(thrown: Thrown) -> Segment:
        processor.thread.in_flight = thrown
        return target

    return follow


def _cleanuppad(code: Code, pad: Instruction) -> Leave:
    processor, token, body = code.processor, code.result(pad), code.after(pad)

    def leave(registers: Registers) -> Segment:
        registers[token] = processor.thread.in_flight
        return body

    return leave


def _cleanupret(code: Code, instruction: Instruction) -> Leave:
    token, onwards = code.slot(instruction.from_pad), _onwards(code, instruction)
    return lambda registers: onwards(registers[token])


def _catchswitch(code: Code, switch: Instruction) -> Leave:
    processor, onwards = code.processor, _onwards(code, switch)
    handlers = [
        (code.values(block.pad.pad_arguments[:1]), code.edge(switch.block, block))
        for block in switch.successors
        if block.pad is not None and block is not switch.unwind_destination
    ]

    def leave(registers: Registers) -> Segment | None:
        thrown = processor.thread.in_flight
        for caught_type, handler in handlers:
            if all(descriptor == 0 or descriptor in thrown.types for descriptor in caught_type(registers)):
                return handler
        return onwards(thrown)

    return leave


def _catchpad(code: Code, pad: Instruction) -> Leave:
    processor, token, body = code.processor, code.result(pad), code.after(pad)
    arguments = code.values(pad.pad_arguments)

    def receive(thrown: Thrown, descriptor: Datum, flags: Datum, place: Datum) -> None:
        *_, named = pad.pad_arguments
        if not isinstance(named, Constant) and not (isinstance(named, Instruction) and named.opcode == "alloca"):
            raise UndefinedBehaviour(
                UndefinedKind.CATCH_OBJECT, f"catches into {named.ref}, but the runtime can only fill an alloca"
            )
        local, _ = processor.memory.reach(place, 0)
        processor.state_of(CatchObjects).add(local)
        address = thrown.address + thrown.types.get(descriptor, 0)
        if known(flags, "catches with") & _BY_REFERENCE:
            processor.memory.store(place, address)
        else:
            processor.memory.copy(place, address, min(thrown.size or local.size, local.size))

    def leave(registers: Registers) -> Segment:
        thrown = registers[token] = processor.thread.in_flight
        processor.thread.caught.append(thrown)
        given = arguments(registers)
        if len(given) == 3 and given[2] != 0:
            receive(thrown, *given)
        return body

    return leave


def _catchret(code: Code, instruction: Instruction) -> Leave:
    processor, token = code.processor, code.slot(instruction.from_pad)
    target = code.edge(instruction.block, instruction.successors[0])

    def leave(registers: Registers) -> Segment:
        # Handlers that were left by unwinding have had no catchret.
        while processor.thread.caught and processor.thread.caught.pop() is not registers[token]:
            pass
        return target

    return leave


_BY_REFERENCE = 8

EXITS: dict[str, ExitMaker] = {
    "landingpad": _landingpad,
    "resume": _resume,
    "cleanuppad": _cleanuppad,
    "cleanupret": _cleanupret,
    "catchswitch": _catchswitch,
    "catchpad": _catchpad,
    "catchret": _catchret,
}
