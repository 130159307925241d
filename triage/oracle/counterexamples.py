"""A run that differs, told so that a person can follow it."""

from triage.sentences import capitalised, counted

from .causes import cause_of
from .interpreter.coroutines.instance import Happening
from .interpreter.halts import OutOfSteps
from .interpreter.volatile import VOLATILE
from .signatures import title_of
from .trial import PairedRun, Trial
from .verdicts import CALLED_FROM, Counterexample, Place, Verdict
from .world.describing import describe
from .world.replaying import Aspect, Divergence

_MOST_STEPS = 16
_MOST_AGREED = 5


def different(trial: Trial, run: PairedRun) -> Verdict:
    assert run.halt is not None
    events, event, halt = run.trace.events, run.event, run.halt
    expected, actual = describe(event, trial.space) if event else "goes on", actual_behaviour(trial, run)
    cause = cause_of(trial, run)
    places = [Place("before", event.line, event.function, f"the input {expected}")] if event else []
    if event and event.within[0] != event.function:
        places.append(Place("before", event.within[1], event.within[0], CALLED_FROM))
    places.append(Place("after", halt.line, halt.function, f"the output {actual}"))
    if run.within[0] != halt.function:
        places.append(Place("after", run.within[1], run.within[0], CALLED_FROM))
    places += cause.places
    counterexample = Counterexample(
        entry=run.trace.entry,
        steps=_steps(run, event.moment if event else len(run.trace.history)),
        agreed=tuple(describe(earlier, trial.space) for earlier in events[1 : run.position][-_MOST_AGREED:]),
        expected=expected,
        actual=actual,
        cause=cause.sentence,
        places=tuple(place for place in places if place.line),
        expects_print=event is not None and event.kind == "print" and event.subject != VOLATILE,
    )
    message = f"{capitalised(title_of(cause.signature))}. Where the input {expected}, the output {actual}."
    return Verdict("different", message, cause.signature, counterexample)


def actual_behaviour(trial: Trial, run: PairedRun) -> str:
    """It goes on from "the output"."""
    halt = run.halt
    assert halt is not None
    if isinstance(halt, OutOfSteps):
        return "keeps running"
    if not isinstance(halt, Divergence):
        return halt.detail
    event = describe(halt.actual, trial.space)
    if halt.leaked:
        return f"{event}, and has not freed {halt.leaked}"
    if halt.sight is None:
        return event
    held = "has kept" if halt.sight.kept_from else "gets"
    found = f"any use of it {halt.detail}" if halt.aspect is Aspect.POINTER else halt.detail
    return f"{event} while outside code {held} a pointer to {halt.sight.allocation}: {found}"


def _steps(run: PairedRun, moment: int) -> tuple[str, ...]:
    history, driven = run.trace.history[:moment], run.plan.function.ref
    is_alone = len({coroutine.name for coroutine in run.trace.coroutines}) <= 1
    steps = []
    for happening, name in history[-_MOST_STEPS:]:
        word = str(Happening.DESTROY if happening is Happening.DESTROY_AFTER_UNWINDING else happening)
        names_callee = happening in (Happening.THROW, Happening.HAND_OVER)
        is_implied = not names_callee and (is_alone or (name == driven and not run.plan.runs_main))
        steps.append(word if is_implied else f"{word} {name}")
    skipped = len(history) - len(steps)
    return (counted(skipped, "earlier step"), *steps) if skipped else tuple(steps)
