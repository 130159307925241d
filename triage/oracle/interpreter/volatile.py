"""Volatile accesses. No pass may add, drop or reorder one, so each is told to the world."""

from splitter.ir.instructions import Instruction
from splitter.ir.types import ArrayType, StructType
from splitter.ir.values import Value

from .code import Code, Step
from .data import Datum, PartlyUndefined, Registers
from .freedoms import UNDEFINED_BITS
from .halts import in_bytes
from .processor import Processor

VOLATILE = "volatile memory"
_ANYWHERE = "memory"
_TRANSFERS = ("memcpy", "memmove", "memset")


def is_volatile(instruction: Instruction) -> bool:
    if instruction.intrinsic.startswith(_TRANSFERS):
        return any(flag.ref == "true" for flag in instruction.further_arguments)
    return "volatile" in instruction.form.flags


def reporting(code: Code, access: Instruction) -> Step:
    """The step that follows the access."""
    processor = code.processor

    def place(pointer: Value, registers: Registers) -> str:
        return _ANYWHERE if pointer in code.promoted else _place(processor, registers[code.slot(pointer)])

    def transfer(registers: Registers) -> None:
        size = processor.freedoms.choose("the pieces of a volatile memcpy", registers[code.slot(access.length)], 0)
        amount = in_bytes(size)
        if not access.intrinsic.startswith("memset"):
            _tell(processor, f"reads {amount} of {place(access.source, registers)}")
        _tell(processor, f"writes {amount} of {place(access.destination, registers)}")

    if access.intrinsic:
        return transfer
    pointer, stored = access.pointer, None if access.opcode == "load" else access.value
    deed = ("writes " if stored else "reads ") + in_bytes(processor.layout.store_size((stored or access).type))

    def single(registers: Registers) -> None:
        where = place(pointer, registers)
        value = _value(processor, registers[code.slot(stored)]) if stored and where != _ANYWHERE else ""
        _tell(processor, f"{deed} of {where}{value}")

    return single


def _tell(processor: Processor, what: str) -> None:
    processor.world.output(VOLATILE, what.encode())


def _place(processor: Processor, address: Datum) -> str:
    """In words that hold for both modules: a local may have moved into a frame, which may lie in any large object."""
    allocation = processor.memory.find(address)
    variable = processor.program.variable(allocation.name) if allocation and allocation.name else None
    return variable.ref if variable and not isinstance(variable.value_type, ArrayType | StructType) else _ANYWHERE


def _value(processor: Processor, value: Datum) -> str:
    if type(value) is PartlyUndefined:
        value = processor.freedoms.choose(UNDEFINED_BITS, value, 0)
    return f" with {value}" if type(value) is int and value not in processor.memory.space.everything else ""
