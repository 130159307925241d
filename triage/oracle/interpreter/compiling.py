"""Fills a segment: finds, for each instruction, the function that compiles it."""

from __future__ import annotations

from splitter.ir.errors import IRError
from splitter.ir.instructions import Block, Instruction

from . import control, coroutines, intrinsics, unwinding
from .code import Code, Leave, Segment, Step
from .data import Registers
from .halts import NotModelled
from .steps import STEPS

#: In steps, so that a budget bounds the time whatever the code does. Others cost one.
_COSTS = {"alloca": 6, "call": 5, "invoke": 5, "ret": 3}
_EXITS = control.EXITS | unwinding.EXITS
#: Intrinsics that are calls like any other: to the world outside, or to the end of the program.
_AS_CALLS = ("coro.async.context.", "trap", "debugtrap", "ubsantrap")


def compile_segment(code: Code, segment: Segment, block: Block, position: int) -> None:
    steps: list[Step] = []
    sources: list[Instruction | None] = []
    if code.is_coroutine:
        reached = code.processor.reached
        steps.append(lambda registers: reached.setdefault(block))
        sources.append(None)
    if code.thread_locals:
        steps.append(_finding_thread_locals(code))
        sources.append(None)
    leave = None
    while leave is None:
        instruction = block.instructions[position]
        position += 1
        try:
            step, leave = _compile(code, instruction)
        except NotModelled as gap:
            step, leave = None, _giving_up(gap.detail)
        except IRError as error:
            step, leave = None, _giving_up(f"IR in which {error.message}")
        if step is not None:
            steps.append(step)
            sources.append(instruction)
    segment.steps, segment.leave, segment.sources = tuple(steps), leave, [*sources, instruction]
    segment.cost = sum(_COSTS.get(source.opcode, 1) for source in segment.sources if source)


def _finding_thread_locals(code: Code) -> Step:
    """A coroutine may be on another thread after any suspend, so their addresses are no constants."""
    processor, addresses = code.processor, code.thread_locals.items()

    def step(registers: Registers) -> None:
        thread = processor.thread.number
        for slot, address in addresses:
            registers[slot] = processor.program.on_thread(address, thread) if thread else address

    return step


def _compile(code: Code, instruction: Instruction) -> tuple[Step | None, Leave | None]:
    opcode, intrinsic = instruction.opcode, instruction.intrinsic
    if opcode in STEPS:
        return STEPS[opcode](code, instruction), None
    if not intrinsic or intrinsic.startswith(_AS_CALLS):
        if opcode not in _EXITS:
            raise NotModelled(f"the instruction {opcode}")
        return None, _EXITS[opcode](code, instruction)
    if intrinsic in coroutines.EXITS:
        return None, coroutines.EXITS[intrinsic](code, instruction)
    make_step = coroutines.STEPS.get(intrinsic) or intrinsics.step_maker(intrinsic)
    if make_step is None:
        raise NotModelled(f"the intrinsic llvm.{intrinsic}")
    if opcode == "call":
        return make_step(code, instruction), None
    normal = code.after(instruction)
    return make_step(code, instruction), lambda registers: normal


def _giving_up(what: str) -> Leave:
    def leave(registers: Registers) -> Segment:
        raise NotModelled(what)

    return leave
