"""The close look at one program. It runs `main` several times, so it waits until there is something to explain."""

import re
from collections.abc import Iterator
from dataclasses import replace

from splitter.ir.errors import IRError

from ..driving import record
from ..interpreter.addresses import Placement
from ..interpreter.freedoms import THE_MACHINE, Leeway, leeways
from ..interpreter.halts import NotModelled, UndefinedBehaviour
from ..interpreter.library.printing import ANY_ADDRESS, STDERR
from ..interpreter.processor import Conditions, FrameFacts
from ..interpreter.program import Program
from ..interpreter.scheduling import SCHEDULES
from ..judge import rarely_collecting
from ..reading import read_module
from ..world.trace import Plan, Trace
from . import misuses, traces
from .values import Behaviour, Misuse, Print
from .watching import Death, SourceMachine

_MOST_STEPS = 20_000_000
#: Few enough for a frame to fit the same pool.
_MORE_BYTES = 48
#: It is printed without a sign here.
_NAN = re.compile(r"\b(nan|NAN)\b")


@rarely_collecting()
def study(text: str, steps: int = _MOST_STEPS) -> Behaviour:
    """What the module's `main` does. With line tables in it, the places are those of the source."""
    try:
        program = Program.alone(read_module(text))
        if program.main is None:
            return Behaviour(doubt="it has no main")
        return _study(SourceMachine(program), Plan(program.main), Conditions(steps))
    except NotModelled as gap:
        return Behaviour(doubt=f"the oracle does not model {gap.detail}")
    except IRError as error:
        return Behaviour(doubt=f"it cannot be read: {error}")


def _study(machine: SourceMachine, plan: Plan, conditions: Conditions) -> Behaviour:
    trace = record(machine, plan, conditions)
    if obstacle := traces.obstacle(trace):
        return Behaviour(doubt=obstacle)
    conditions = replace(conditions, steps=4 * trace.steps + 100_000)
    behaviour = _as_told(machine, conditions, trace)

    for freedom, variation in _variations(conditions, trace):
        if traces.label(record(machine, plan, variation)) != behaviour.label:
            return Behaviour(doubt=f"what it does depends on {freedom}")

    # Every front end's IR meets these alike, so versions can still be compared.
    for cause, variation in () if behaviour.misuse else _other_surroundings(conditions, trace):
        if traces.label(record(machine, plan, variation)) != behaviour.label:
            return replace(behaviour, doubt=f"what it prints depends on {cause}")
    if ANY_ADDRESS in behaviour.printed():
        return replace(behaviour, doubt="it prints an address")
    if _NAN.search(behaviour.printed()):
        return replace(behaviour, doubt="it prints a NaN, whose sign is left open")
    return behaviour


def _other_surroundings(conditions: Conditions, trace: Trace) -> Iterator[tuple[str, Conditions]]:
    if trace.elidable:
        yield "which frames' allocations are elided", replace(conditions, other_elision=frozenset(trace.elidable))
    if THE_MACHINE in trace.freedoms:
        yield THE_MACHINE, replace(conditions, leeway=Leeway(THE_MACHINE))


def _variations(conditions: Conditions, trace: Trace) -> Iterator[tuple[str, Conditions]]:
    """Runs that are just as right as the first, each with what it changes."""
    for schedule in SCHEDULES[1:] if trace.switches else ():
        yield "the order in which its threads run", replace(conditions, schedule=schedule, steps=2 * conditions.steps)
    for placement in (Placement.REVERSED, Placement.SHIFTED):
        yield "the addresses of its objects", replace(conditions, placement=placement)
    larger = {each.name: FrameFacts(size=len(each.frame) + _MORE_BYTES) for each in trace.coroutines}
    yield "the size of a frame", replace(conditions, frames=lambda each: larger.get(each.ref, FrameFacts()))
    for leeway in leeways(trace.freedoms, is_optimised=True):
        yield leeway.freedom, replace(conditions, leeway=leeway)


def _as_told(machine: SourceMachine, conditions: Conditions, trace: Trace) -> Behaviour:
    """The machine must still stand where the trace ends."""
    line_at = machine.table.line_at
    prints = [
        Print(text, line_at((event.function, event.line)), event.subject == STDERR)
        for event, text in traces.prints(trace)
    ]
    if isinstance(trace.trouble, UndefinedBehaviour):
        misuse = _misuse(machine, trace.plan, conditions, trace.trouble)
        return replace(Behaviour.of(prints, misuse.deed, misuse), ended_at=misuse.at)
    end = trace.events[-1]
    ended_at = machine.table.innermost([(end.function, end.line), *machine.calls()])
    return replace(Behaviour.of(prints, end.subject), ended_at=ended_at)


def _misuse(machine: SourceMachine, plan: Plan, conditions: Conditions, fault: UndefinedBehaviour) -> Misuse:
    access, life = machine.calls_at(fault), misuses.Life([], [], [])
    if misuses.has_life(fault):
        holders = machine.holders_of(fault.allocation, fault)
        machine.follow(fault.allocation)
        end = record(machine, plan, conditions).trouble
        machine.follow(None)
        life = misuses.Life(machine.birth, machine.calls_at(end) if isinstance(end, Death) else [], holders)
    return misuses.Account(fault, access, life, machine.table).misuse()
