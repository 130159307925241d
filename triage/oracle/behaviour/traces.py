"""What a recorded run of `main` says about the program."""

import codecs

from ..interpreter.halts import Deadlock, OutOfSteps, UndefinedBehaviour, UndefinedKind
from ..interpreter.library.printing import STDERR, STDOUT
from ..world.trace import Event, Trace
from .values import label_of

#: These come from the size that is assumed for a frame, or from the oracle's own bookkeeping.
_NOT_THE_PROGRAMS = (UndefinedKind.NO_FRAME, UndefinedKind.LOST_TAIL_CALL)


def label(trace: Trace) -> str:
    """Empty if the behaviour is not known. It may yet rest on addresses or the like: `study` finds that out."""
    if obstacle(trace):
        return ""
    pieces = prints(trace)
    output, errors = ("".join(text for event, text in pieces if event.subject == side) for side in (STDOUT, STDERR))
    if isinstance(trace.trouble, UndefinedBehaviour):
        return label_of(output, errors, str(trace.trouble.kind), is_undefined=True)
    is_suspect = any(coroutine.has_destroyed_unbuilt for coroutine in trace.coroutines)
    return label_of(output, errors, trace.events[-1].subject, is_undefined=is_suspect)


def obstacle(trace: Trace) -> str:
    """Why the run does not show what the program does, or empty."""
    trouble = trace.trouble
    if unknown := trace.unknown_callees:
        return f"it calls {unknown[0]}, which the oracle does not model"
    if trace.has_made_up_values:
        return "it reads values that the oracle had to make up"
    if isinstance(trouble, UndefinedBehaviour):
        doubts = [doubt.sentence for doubt in trace.doubts if trouble.kind in doubt.faults]
        return f"it {trouble.detail}" if trouble.kind in _NOT_THE_PROGRAMS else "".join(doubts[:1])
    if isinstance(trouble, OutOfSteps):
        return f"it was stopped after {trace.steps:,} steps"
    if isinstance(trouble, Deadlock):
        return f"it {trouble.detail}"
    return f"the oracle does not model {trouble.detail}" if trouble else ""


def prints(trace: Trace) -> list[tuple[Event, str]]:
    """Each with its text. A character that is printed in pieces counts with its last byte."""
    decoders = {stream: codecs.getincrementaldecoder("utf-8")("replace") for stream in (STDOUT, STDERR)}
    events = [event for event in trace.events + trace.taken_back if event.kind == "print" and event.subject in decoders]
    return [(event, decoders[event.subject].decode(event.text)) for event in events]
