"""Questions about one module by itself."""

from splitter.ir.errors import IRError

from .behaviour import traces
from .driving import record
from .exploring import Explorer
from .interpreter.halts import NotModelled, UndefinedBehaviour
from .interpreter.library.printing import STDOUT
from .interpreter.processor import Conditions
from .interpreter.program import Program
from .judge import STEPS_PER_RUN, is_own_doing, rarely_collecting, trouble_of
from .reading import read_module
from .steering import WatchingMachine
from .world.trace import Plan, Trace

_STEPS_FOR_ONE_RUN, _STEPS_FOR_EACH_COROUTINE, _PATIENCE = 5_000, 20_000, 3
_STEPS_FOR_MAIN, _STEPS_FOR_PRINTING = 300_000, 20_000_000


class CannotRunError(Exception):
    """The module's `main` cannot be interpreted to its end. The message says why."""


@rarely_collecting()
def printed_by(text: str) -> str:
    """What `main` writes to standard output. The module may be split or not."""
    module = read_module(text)
    try:
        program = Program.alone(module)
        if program.main is None:
            raise CannotRunError("The module has no main.")
        trace = record(WatchingMachine(program, is_strict=False), Plan(program.main), Conditions(_STEPS_FOR_PRINTING))
    except NotModelled as gap:
        raise CannotRunError(f"The oracle does not model {gap.detail}.") from None
    if trace.trouble is not None:
        raise CannotRunError(trouble_of(trace).sentence)
    if unknown := trace.unknown_callees:
        raise CannotRunError(f"The oracle does not model {unknown[0]}.")
    return "".join(text for event, text in traces.prints(trace) if event.subject == STDOUT)


@rarely_collecting()
def undefined_behaviour(text: str) -> list[str]:
    """The kinds of it that the module meets when its `main` is run and its coroutines are driven.

    They are words without names or lines. Handing an undefined value to the outside counts too.
    """
    module, kinds = read_module(text), set()
    try:
        machine = WatchingMachine(Program.alone(module), is_strict=True)
        if main := machine.program.main:
            kinds |= _kinds(record(machine, Plan(main), Conditions(_STEPS_FOR_MAIN)))
        for function in machine.program.coroutines.values():
            explorer, used = Explorer(function, machine.program, _PATIENCE, gentle=True), 0
            while used < _STEPS_FOR_EACH_COROUTINE and (plan := explorer.next_plan()):
                trace = record(machine, plan, Conditions(_STEPS_FOR_ONE_RUN))
                used += trace.steps + STEPS_PER_RUN
                explorer.count(trace)
                explorer.branch_from(trace)
                kinds |= _kinds(trace)
    except (NotModelled, IRError):
        pass  # what has been met so far still holds
    return sorted(kinds)


def _kinds(trace: Trace) -> set[str]:
    kinds = set()
    if isinstance(trace.trouble, UndefinedBehaviour) and not is_own_doing(trace):
        kinds.add(str(trace.trouble.kind))
    for event in trace.events:
        if event.has_undefined_value:
            how = "returned" if event.kind == "return" else "passed to an unknown function"
            kinds.add(f"an undefined value is {how}")
    return kinds
