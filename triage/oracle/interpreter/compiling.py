"""Fills a segment: finds, for each instruction, the function that compiles it."""

from __future__ import annotations

from collections.abc import Iterator

from splitter.ir.errors import IRError
from splitter.ir.instructions import CALLS, Block, Instruction

from . import control, coroutines, intrinsics, parameters, unwinding, volatile
from .code import SCRATCH, Code, Leave, Segment, Step
from .data import Registers
from .halts import NotModelled
from .promises import pedantic, values
from .snippets import step_of
from .steps import STEPS

#: In steps, so that a budget bounds the time whatever the code does. Others cost one.
_COSTS = {"alloca": 6, "call": 5, "invoke": 5, "ret": 3}
_CHECKED = frozenset({"load", "store", "atomicrmw", "cmpxchg", *CALLS})
_EXITS = control.EXITS | unwinding.EXITS
#: Intrinsics that are calls like any other: to the world outside, or to the end of the program.
_AS_CALLS = ("coro.async.context.", "trap", "debugtrap", "ubsantrap")


def compile_segment(code: Code, segment: Segment, block: Block, position: int) -> None:
    steps: list[Step] = []
    sources: list[Instruction | None] = []
    if code.is_coroutine:
        reached = code.processor.reached
        steps.append(step_of("{reached}[{block}] = None", SCRATCH, (), reached=reached, block=block))
        sources.append(None)
    if code.thread_locals:
        steps.append(_finding_thread_locals(code))
        sources.append(None)
    if block is code.function.blocks[0] and not position:
        steps += _on_entry(code)
        sources += [block.instructions[0]] * (len(steps) - len(sources))
    leave, copies = None, 0
    while leave is None:
        instruction = block.instructions[position]
        position += 1
        if instruction in code.copies:
            copies += 1
            continue
        if instruction in code.promoted:
            continue
        try:
            step, leave = _compile(code, instruction)
            may_need_checks = instruction.opcode in _CHECKED or code.processor.is_pedantic
            own = [step, *_checks(code, instruction)] if may_need_checks else [step]
        except NotModelled as gap:
            own, leave = [], _giving_up(gap.detail)
        except IRError as error:
            own, leave = [], _giving_up(f"IR in which {error.message}")
        for step in filter(None, own):
            steps.append(step)
            sources.append(instruction)
    segment.steps, segment.leave, segment.sources = tuple(steps), leave, [*sources, instruction]
    segment.cost = copies + sum(_COSTS.get(source.opcode, 1) for source in set(segment.sources) if source)


def _on_entry(code: Code) -> list[Step]:
    steps = parameters.on_entry(code)
    if code.is_part or code.processor.is_pedantic:
        steps += values.on_parameters(code)
    return steps + pedantic.on_parameters(code) if code.processor.is_pedantic else steps


def _checks(code: Code, instruction: Instruction) -> Iterator[Step | None]:
    """They follow the instruction's own step, and so come before its exit."""
    if instruction.opcode == "load" and instruction.attachments:
        yield values.after_load(code, instruction)
    elif instruction.opcode in CALLS:
        yield parameters.before_call(code, instruction)
    if volatile.is_volatile(instruction):
        yield volatile.reporting(code, instruction)
    if code.processor.is_pedantic:
        yield pedantic.after(code, instruction)
    if instruction.opcode in ("atomicrmw", "cmpxchg") or not instruction.form.flags.isdisjoint(("atomic", "volatile")):
        yield _telling_scheduler(code, instruction)


def _telling_scheduler(code: Code, access: Instruction) -> Step | None:
    """Another thread may run before the step is over."""
    if access.pointer in code.promoted:
        return None
    processor, slot = code.processor, code.slot(access.pointer)
    size = processor.layout.store_size((access if access.opcode == "load" else access.value).type)

    def step(registers: Registers) -> None:
        if processor.scheduler.started:
            processor.scheduler.note_atomic(registers[slot], processor.memory.read(registers[slot], size)[0])

    return step


def _finding_thread_locals(code: Code) -> Step:
    """A coroutine may be on another thread after any suspend, so their addresses are no constants."""
    processor, addresses = code.processor, code.thread_locals.items()

    def step(registers: Registers) -> None:
        thread = processor.identity
        for slot, address in addresses:
            registers[slot] = processor.program.on_thread(address, thread)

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
