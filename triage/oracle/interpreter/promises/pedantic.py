"""Promises about memory, which only a pedantic run checks: `inbounds`, `!tbaa`, alias scopes, `!invariant.load`,
`noalias`, `memory` and `unnamed_addr`. Each check is a step that follows its instruction.

Addresses carry no provenance here, so `noalias` is only checked against the other arguments and named globals.
"""

import re
from collections.abc import Iterator, Mapping

from splitter.ir.instructions import Instruction
from splitter.ir.metadata import members, node_text
from splitter.ir.module import Module
from splitter.ir.types import PointerType

from ..code import Code, Step
from ..data import POISON, Datum, Registers, known
from ..halts import UndefinedBehaviour, UndefinedKind
from ..memory import Allocation, State, Storage
from ..threads import Activation
from .words import attachments

_MEMBER = re.compile(r"(!\d+)(?:, i\d+ (\d+))?")
_MOST_CALLERS = 32


class _Writes(dict[Allocation, dict[int, tuple[Mapping[str, str], Activation]]]):
    """By object and address: the metadata of the last store, and the call that made it."""


class _Invariants(dict[int, Datum]):
    """What `!invariant.load` has read at each address."""


def after(code: Code, instruction: Instruction) -> Step | None:
    if instruction.opcode == "getelementptr":
        is_bounded = not instruction.form.flags.isdisjoint(("inbounds", "nuw"))
        return _in_bounds(code, instruction) if is_bounded and isinstance(instruction.type, PointerType) else None
    if instruction.opcode in ("load", "store") and instruction.pointer not in code.promoted:
        return _access(code, instruction)
    if instruction.opcode == "icmp" and isinstance(instruction.left.type, PointerType):
        return _comparing(code, instruction)
    if instruction.intrinsic == "assume":
        return _assuming(code, instruction)
    if instruction.intrinsic.startswith(("memcpy", "memmove", "memset", "lifetime.")):
        target = instruction.marked if instruction.intrinsic[0] == "l" else instruction.destination
        return _forgetting(code, code.slot(target))
    return None


def _in_bounds(code: Code, step_over: Instruction) -> Step:
    source, result, memory = code.slot(step_over.pointer), code.result(step_over), code.processor.memory
    flags = step_over.form.flags

    def step(registers: Registers) -> None:
        start, address = registers[source], registers[result]
        if type(address) is not int or address == start:
            return
        allocation = memory.find(start)
        is_outside = start == 0
        if allocation is not None and not allocation.is_open_ended and not allocation.guests:
            is_outside = not 0 <= address - allocation.base <= allocation.size
        if ("inbounds" in flags and is_outside) or ("nuw" in flags and address < start):
            registers[result] = POISON

    return step


def _comparing(code: Code, comparison: Instruction) -> Step:
    """Here no two objects meet. In truth one may follow another, take a dead one's place, or be merged with it."""
    program, memory, result = code.processor.program, code.processor.memory, code.result(comparison)
    slots = code.slot(comparison.left), code.slot(comparison.right)

    def is_mergeable(allocation: Allocation) -> bool:
        variable = program.variable(allocation.name) if allocation.name else None
        return variable is not None and variable.kind == "constant" and "unnamed_addr" in variable.linkage

    def may_meet(address: int, allocation: Allocation) -> bool:
        is_past_the_end = address == allocation.base + allocation.size and not allocation.is_open_ended
        return is_past_the_end or allocation.state is not State.LIVE

    def step(registers: Registers) -> None:
        left, right = (registers[slot] for slot in slots)
        one, other = memory.find(left), memory.find(right)
        if one is None or other is None or one is other:
            return
        if may_meet(left, one) or may_meet(right, other) or (is_mergeable(one) and one.data == other.data):
            registers[result] = POISON

    return step


def _assuming(code: Code, assume: Instruction) -> Step:
    """Its bundles, such as `"align"(ptr %p, i64 16)`."""
    nonnull, aligned = (code.values(assume.bundle(tag) or []) for tag in ("nonnull", "align"))

    def step(registers: Registers) -> None:
        address, align, *offset = aligned(registers) or (0, 1)
        if 0 in nonnull(registers) or (known(address, "assumes") - sum(offset)) % align:
            raise UndefinedBehaviour(UndefinedKind.ASSUMPTION, "assumes something false")

    return step


def _forgetting(code: Code, slot: int) -> Step:
    def step(registers: Registers) -> None:
        if allocation := code.processor.memory.find(registers[slot]):
            code.processor.state_of(_Writes).pop(allocation, None)

    return step


def _access(code: Code, access: Instruction) -> Step:
    processor, module, pointer = code.processor, code.function.module, code.slot(access.pointer)
    nodes, is_store = attachments(access), access.opcode == "store"

    def step(registers: Registers) -> None:
        address, activation = registers[pointer], processor.stack[-1]
        allocation = processor.memory.find(address)
        if allocation is None:
            return
        _mind_callers(processor.stack, allocation, is_store)
        writes = processor.state_of(_Writes).setdefault(allocation, {})
        if is_store:
            writes[address] = (nodes, activation)
        elif address in writes:
            stored, writer = writes[address]
            if "tbaa" in nodes and "tbaa" in stored and not _types_alias(module, nodes["tbaa"], stored["tbaa"]):
                raise UndefinedBehaviour(
                    UndefinedKind.PROMISE, f"reads {allocation} as another type than it was written with"
                )
            if writer is activation and (_excludes(module, nodes, stored) or _excludes(module, stored, nodes)):
                raise UndefinedBehaviour(
                    UndefinedKind.PROMISE, f"reads what it wrote to {allocation}, though the two are not to alias"
                )
        if "invariant.load" in nodes:
            value = registers[code.result(access)]
            if type(value) is int and processor.state_of(_Invariants).setdefault(address, value) != value:
                raise UndefinedBehaviour(UndefinedKind.PROMISE, f"changes {allocation}, which it loads as invariant")

    return step


def _mind_callers(stack: list[Activation], allocation: Allocation, is_store: bool) -> None:
    """A function that is `memory(none)` or `memory(read)` may still do as it likes with its own objects."""
    if allocation.is_constant:
        return
    for activation in stack[:-_MOST_CALLERS:-1]:
        if activation is allocation.activation or activation.code is None:
            return
        stated = next((word for word in activation.code.function.attributes if word.startswith("memory(")), "write")
        if allocation.storage is not Storage.HEAP and "write" not in stated and (is_store or "read" not in stated):
            raise UndefinedBehaviour(
                UndefinedKind.PROMISE, f"touches {allocation} within {activation.code.function.ref}, which is {stated}"
            )


def _excludes(module: Module, one: Mapping[str, str], other: Mapping[str, str]) -> bool:
    if "noalias" not in one or "alias.scope" not in other:
        return False
    return not set(members(module, one["noalias"])).isdisjoint(members(module, other["alias.scope"]))


def _access_path(module: Module, tag: str) -> Iterator[tuple[str, int]]:
    """The type of the whole object, then of each member on the way to the scalar, then that one's ancestors.
    Each comes with the offset of the access in it."""
    base, *rest = _MEMBER.findall(node_text(module, tag))
    node, offset = base[0], int(rest[0][1] or 0) if rest else 0
    for _ in range(64):
        yield node, offset
        fields = [(inner, int(start or 0)) for inner, start in _MEMBER.findall(node_text(module, node))]
        before = [field for field in fields if field[1] <= offset]
        if not before:
            return
        node, offset = before[-1][0], offset - before[-1][1]


def _types_alias(module: Module, one_tag: str, other_tag: str) -> bool:
    if one_tag == other_tag:
        return True
    one, other = list(_access_path(module, one_tag)), list(_access_path(module, other_tag))
    return one[0] in other or other[0] in one or one[-1][0] != other[-1][0]


def on_parameters(code: Code) -> list[Step]:
    pointers = [each for each in code.function.header.arguments if isinstance(each.type, PointerType)]
    restricted = [each for each in pointers if "noalias" in each.attributes]

    def step(registers: Registers) -> None:
        for parameter in restricted:
            address = registers[code.slot(parameter)]
            allocation = code.processor.memory.find(address)
            if allocation is None or allocation.is_constant:
                continue
            is_passed_twice = any(each is not parameter and registers[code.slot(each)] == address for each in pointers)
            if is_passed_twice or (allocation.name and allocation.name in code.function.source):
                raise UndefinedBehaviour(
                    UndefinedKind.PROMISE, f"has another way to {allocation} than its noalias parameter"
                )

    return [step] if restricted else []
