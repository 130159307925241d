"""Which blocks of a coroutine some run might reach. It errs on the side of more."""

from splitter.ir.function import Function
from splitter.ir.instructions import CALLS, Block, Instruction
from splitter.ir.values import Global, Integer, Value

from .interpreter.coroutines.switch import is_final
from .interpreter.program import Program


def reachable_blocks(function: Function, program: Program) -> set[Block]:
    reached, waiting = {function.blocks[0]}, [function.blocks[0]]
    while waiting:
        new = set(_possible_successors(waiting.pop().terminator, program)) - reached
        reached |= new
        waiting += new
    return reached


def _possible_successors(terminator: Instruction, program: Program) -> list[Block]:
    successors = terminator.successors
    if not terminator.is_conditional:
        return successors
    condition = terminator.condition
    if constant := condition if isinstance(condition, Integer) else returned_constant(condition, program):
        return [terminator.successor_for(constant)]
    if isinstance(condition, Instruction) and is_final(condition):
        return [successors[0], *[block for case, block in terminator.cases if case.ref != "0"]]
    return successors


def returned_constant(call: Value, program: Program) -> Integer | None:
    """What a call always gives, such as one of `suspend_never::await_ready`."""
    if not isinstance(call, Instruction) or call.opcode not in CALLS or not isinstance(call.callee, Global):
        return None
    callee = program.function(call.callee.ref)
    if callee is None or callee.is_declaration:
        return None
    results = [
        value for block in callee.blocks if block.terminator.opcode == "ret" for value in block.terminator.operands
    ]
    is_one = len({value.ref for value in results}) == 1
    return results[0] if is_one and isinstance(results[0], Integer) else None
