"""What does an instruction come to, given that some of its operands are constants?"""

import operator
from collections.abc import Sequence
from typing import TypeGuard

from splitter.ir.instructions import Block, Instruction
from splitter.ir.types import I1, IntType
from splitter.ir.values import FALSE, TRUE, Constant, Integer, Value, same

#: The opcodes that `fold` knows: those that steer a coroutine.
FOLDED = frozenset({"icmp", "xor", "zext"})
_ORDERS = {"slt": operator.lt, "sgt": operator.gt}


def is_foldable(value: Value) -> TypeGuard[Constant]:
    return type(value) is Integer or (value.ref == "null" and isinstance(value, Constant))


def fold(instruction: Instruction, operands: Sequence[Constant]) -> Constant | None:
    """`operands` are foldable, and stand for the instruction's own."""
    first, last = operands[0], operands[-1]
    predicate = instruction.form.predicate
    if predicate in ("eq", "ne"):
        return TRUE if (first.ref == last.ref) == (predicate == "eq") else FALSE
    if not (isinstance(first, Integer) and isinstance(last, Integer) and isinstance(instruction.type, IntType)):
        return None
    if predicate in _ORDERS and first.type != I1:
        return TRUE if _ORDERS[predicate](first.value, last.value) else FALSE
    if instruction.opcode == "xor":
        return Integer(instruction.type, first.value ^ last.value)
    if instruction.opcode == "zext" and first.value >= 0:
        return Integer(instruction.type, first.value)
    return None


def only_value(phi: Instruction, incoming: Sequence[Value]) -> Value | None:
    """The one value that a trivial phi stands for, if these are what can come into it."""
    only = None
    for value in incoming:
        if value is phi or value is only:
            continue
        if only is not None and not same(value, only):
            return None
        only = only or value
    return only


def decided_successor(terminator: Instruction) -> Block | None:
    """Where it goes, if it is a branch on a constant."""
    condition = terminator.operands[0] if terminator.operands else None  # by position, since every block is asked
    if type(condition) is Integer and terminator.is_conditional:
        return terminator.successor_for(condition)
    return None
