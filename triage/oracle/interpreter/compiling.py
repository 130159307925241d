"""Fills a segment: finds, for each instruction, the function that compiles it."""

from __future__ import annotations

from splitter.ir.errors import IRError
from splitter.ir.instructions import CALLS, Block, Instruction

from . import accesses, control, coroutines, intrinsics, parameters, unwinding, volatile
from .code import SCRATCH, Code, Leave, Segment, Step
from .data import Registers
from .halts import NotModelled
from .promises import pedantic, values
from .snippets import step_of
from .steps import STEPS

#: In steps, so that a budget bounds the time whatever the code does. Others cost one.
_COSTS = {"alloca": 6, "call": 5, "invoke": 5, "ret": 3}
_CHECKED = frozenset({"load", "store", "atomicrmw", "cmpxchg", *CALLS})
_STEPS = STEPS | accesses.STEPS
_EXITS = control.EXITS | unwinding.EXITS
#: Intrinsics that are calls like any other: to the world outside, or to the end of the program.
_AS_CALLS = ("coro.async.context.", "trap", "debugtrap", "ubsantrap")


def compile_segment(code: Code, segment: Segment, block: Block, position: int) -> None:
    steps = _at_start(code, block)
    sources: list[Instruction | None] = [None] * len(steps)
    if not position and block is code.function.blocks[0]:
        steps += _on_entry(code)
        sources += [block.instructions[0]] * (len(steps) - len(sources))
    leave, cost, copies, promoted, is_pedantic = None, 0, code.copies, code.promoted, code.processor.is_pedantic
    while leave is None:
        instruction = block.instructions[position]
        position += 1
        if instruction in copies:
            cost += 1
            continue
        if instruction in promoted:
            continue
        try:
            step, leave = _compile(code, instruction)
            checks = _checks(code, instruction) if instruction.opcode in _CHECKED or is_pedantic else []
        except NotModelled as gap:
            step, checks, leave = None, [], _giving_up(gap.detail)
        except IRError as error:
            step, checks, leave = None, [], _giving_up(f"IR in which {error.message}")
        if step or checks or leave:
            cost += _COSTS.get(instruction.opcode, 1)
        for each in (step, *checks):
            if each:
                steps.append(each)
                sources.append(instruction)
    sources.append(instruction)
    segment.steps, segment.leave, segment.sources, segment.cost = tuple(steps), leave, sources, cost


def _at_start(code: Code, block: Block) -> list[Step]:
    steps = []
    if code.is_coroutine:
        steps.append(step_of("{reached}[{block}] = None", SCRATCH, (), reached=code.processor.reached, block=block))
    if code.thread_locals:
        steps.append(_finding_thread_locals(code))
    return steps


def _on_entry(code: Code) -> list[Step]:
    steps = parameters.on_entry(code)
    if code.is_part or code.processor.is_pedantic:
        steps += values.on_parameters(code)
    return steps + pedantic.on_parameters(code) if code.processor.is_pedantic else steps


def _checks(code: Code, instruction: Instruction) -> list[Step]:
    """They follow the instruction's own step, and so come before its exit."""
    checks, opcode, flags = [], instruction.opcode, instruction.form.flags
    if opcode == "load" and instruction.attachments:
        checks.append(values.after_load(code, instruction))
    elif opcode in CALLS:
        checks.append(parameters.before_call(code, instruction))
    if (flags or instruction.intrinsic) and volatile.is_volatile(instruction):
        checks.append(volatile.reporting(code, instruction))
    if code.processor.is_pedantic:
        checks.append(pedantic.after(code, instruction))
    if opcode in ("atomicrmw", "cmpxchg") or "atomic" in flags or "volatile" in flags:
        checks.append(_telling_scheduler(code, instruction))
    return [*filter(None, checks)]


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
    if opcode in _STEPS:
        return _STEPS[opcode](code, instruction), None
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
