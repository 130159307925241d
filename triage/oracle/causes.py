"""From a run that differs to its cause: a sentence for people, and a signature for buckets.

A signature is chosen by the kind of fault and by facts about the input, never by names or by how one version of
LLVM happens to arrange its output.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from splitter.ir.function import Function
from splitter.ir.instructions import CALLS, TERMINATORS, Instruction
from splitter.ir.values import Argument, Value
from triage.sentences import capitalised

from .frames import frame_type_size
from .interpreter.addresses import Placement
from .interpreter.coroutines.async_ import AsyncCoroutine
from .interpreter.coroutines.instance import Coroutine, Happening
from .interpreter.halts import Deadlock, OutOfSteps, UndefinedKind
from .interpreter.memory import Allocation, Storage
from .interpreter.scheduling import LAZY
from .signatures import undefined_behaviour_signature
from .trial import PairedRun, Trial
from .verdicts import Place, Side
from .world.replaying import Aspect

_MOST_SUSPECTS = 12


@dataclass(frozen=True)
class Cause:
    signature: str
    sentence: str
    places: tuple[Place, ...] = ()


_FRAME_FAULTS = {
    UndefinedKind.FREED: ("frame-used-after-free", "The frame is still used after it has been freed."),
    UndefinedKind.OVERRUN: ("frame-overrun", "A slot lies outside the memory that the frame was given."),
    UndefinedKind.DOUBLE_FREE: ("frame-freed-twice", "The frame is freed twice."),
    UndefinedKind.BAD_FREE: ("frame-bad-free", "A frame that is not on the heap is freed."),
    UndefinedKind.WRONG_SIZE: ("frame-freed-with-wrong-size", "coro.size has two different values."),
    UndefinedKind.MISALIGNED: ("frame-slot-misaligned", "A slot of the frame is less aligned than what it holds."),
}
_OTHER_FAULTS = {
    UndefinedKind.LOST_TAIL_CALL: (
        "tail-call-lost",
        "A transfer to another coroutine is no longer a tail call, so a chain of them overflows the stack.",
    ),
    UndefinedKind.BAD_JUMP: (
        "jump-to-other-function",
        "A block address still names a block of the ramp, but the jump is made in a resumed part.",
    ),
    UndefinedKind.CATCH_OBJECT: (
        "catch-object-in-frame",
        "The Windows runtime fills a catch object by its offset on the stack, so it cannot live in the frame.",
    ),
    UndefinedKind.FOREIGN_STACK: (
        "stack-restored-after-suspend",
        "A resumed part restores the stack pointer that an earlier part saved.",
    ),
}


def cause_of(trial: Trial, run: PairedRun) -> Cause:
    """The more telling explanations come first. Some are experiments on the input, so they are tried one by one."""
    explanations = chain(
        _from_plan(trial, run),
        _from_fault(trial, run),
        _from_history(trial, run),
        _from_experiments(trial, run),
        _from_symptoms(run),
    )
    return next(explanations)


def _from_plan(trial: Trial, run: PairedRun) -> Iterator[Cause]:
    plan = run.plan
    on_one_thread = replace(plan, changes_threads=False)
    if plan.changes_threads and not trial.run_without_excuses(on_one_thread, run.trace.steps).differs:
        yield Cause(
            "thread-local-kept",
            "The coroutine is resumed on another thread, but the output goes on with the first thread's variable.",
        )
    if plan.hand_over:  # the same run without it has agreed
        yield Cause(
            "frame-used-after-hand-over",
            "Unknown code that is given the handle may resume or destroy the coroutine before it returns, but the "
            "output reads or writes the frame after that call.",
        )
    if run.switches and run.conditions.schedule != LAZY and _agrees_when_lazy(trial, run):
        yield Cause(
            "frame-used-after-hand-over",
            "Another thread may resume or destroy the coroutine as soon as it has the handle, but the output reads or "
            "writes the frame after that. It does no harm if the first thread gets to suspend in time.",
        )


def _agrees_when_lazy(trial: Trial, run: PairedRun) -> bool:
    lazy = trial.run_without_excuses(run.plan, 2 * run.trace.steps, schedule=LAZY)
    return lazy.halt is None and lazy.trace.trouble is None


def _from_fault(trial: Trial, run: PairedRun) -> Iterator[Cause]:
    if (fault := run.fault) is None:
        return
    allocation = fault.allocation
    if fault.kind in _OTHER_FAULTS:
        yield Cause(*_OTHER_FAULTS[fault.kind])
    if allocation and fault.kind is UndefinedKind.DEAD_STACK:
        local = _counterpart(run, allocation)
        yield _left_behind(local, _place_of(allocation, "after", "it stays on this function's stack"))
    is_misaligned = fault.kind is UndefinedKind.MISALIGNED
    if is_misaligned and allocation and allocation.storage is Storage.STACK and not allocation.is_frame:
        yield Cause(
            "local-misaligned",
            f"{capitalised(str(allocation))} is less aligned than an access that splitting has added claims.",
            _place_of(allocation, "after", "the local is made"),
        )
    if fault.kind is UndefinedKind.OVERRUN:
        yield from _outgrown_contexts(trial, run)
    if allocation and fault.kind in _FRAME_FAULTS and _is_frame(trial, allocation):
        if is_misaligned and _is_byval_misaligned(trial, run):
            yield _MISALIGNED_BYVAL
        yield Cause(*_FRAME_FAULTS[fault.kind], _life_of(allocation))


def _from_history(trial: Trial, run: PairedRun) -> Iterator[Cause]:
    if any(happening is Happening.DESTROY_AFTER_UNWINDING for happening, _ in _recent_history(run)):
        yield Cause(
            "destroy-after-unwind",
            "After an exception has left through coro.end the coroutine is at its final suspend, but the output "
            "destroys it as if it were at another, so its cleanups run a second time or not at all.",
        )
    yield from _outgrown_contexts(trial, run)
    if run.divergence and (leaked := run.divergence.leaked):
        signature, what = (
            ("frame-leaked", "the frame") if _is_frame(trial, leaked) else ("heap-object-leaked", "a heap object")
        )
        yield Cause(signature, f"The output never frees {what}, which the input does.", _life_of(leaked))


def _outgrown_contexts(trial: Trial, run: PairedRun) -> Iterator[Cause]:
    for coroutine in run.trace.coroutines:
        size = frame_type_size(trial.split_of(coroutine.name), trial.output)
        if isinstance(coroutine, AsyncCoroutine) and coroutine.handle + size > coroutine.frame.stop:
            yield Cause(
                "async-context-overrun",
                f"The frame of {coroutine.name} needs more than the context size in its function pointer record.",
            )


def _from_experiments(trial: Trial, run: PairedRun) -> Iterator[Cause]:
    """Breaks the input in one way at a time. If that changes the very event that differs, it is the likely cause."""

    def matters(**changes: Any) -> bool:
        return trial.first_change(run, **changes) == run.position

    if run.switches and matters(confuses_threads=True):
        yield Cause(
            "thread-local-kept",
            "The coroutine is resumed on another thread, but the output goes on with the first one's id or variables.",
        )
    locals_ = sorted((local for each in _recent_coroutines(run) for local in each.locals), key=lambda one: one.starts)
    by_origin = {local.origin: local for local in locals_ if local.origin is not None}
    suspects = [(origin, places) for origin in by_origin if (places := _copies_on_stack(trial, by_origin[origin]))]
    del suspects[_MOST_SUSPECTS:]
    together = frozenset(origin for origin, _ in suspects)
    if len(suspects) > 1 and run.is_long and trial.first_change(run, forgotten=together) is None:
        suspects = []
    for origin, places in suspects:
        if matters(forgotten=frozenset({origin})):
            yield _left_behind(by_origin[origin], places)
    if not run.rests_on_undefined:  # no address makes a value undefined
        if any(isinstance(origin, Argument) for origin in by_origin) and matters(placement=Placement.MISALIGNED_BYVAL):
            yield _MISALIGNED_BYVAL
        if matters(placement=Placement.MISALIGNED_LOCALS):
            yield Cause(*_FRAME_FAULTS[UndefinedKind.MISALIGNED])
    for local in locals_:
        if isinstance(local.origin, Argument) and local.data != local.as_passed:
            if trial.first_change(run, forgotten=frozenset({local.origin})) is not None:
                yield Cause(
                    "byval-write-lost",
                    f"{capitalised(str(local))} is written, but its copy in the frame misses the write.",
                    _place_of(local, "before", "it is a parameter of this function"),
                )
            break


def _copies_on_stack(trial: Trial, local: Allocation) -> tuple[Place, ...]:
    """Where a resumed part has an alloca of its own for the local, and so starts without its contents."""
    origin, code = local.origin, local.maker
    if code is None or not isinstance(origin, Instruction):
        return ()
    for clone in trial.output.module.definitions:
        if clone.is_parsed and (name := trial.output.clone_name(clone.ref)) and name.coroutine == code.function.ref:
            alike = _allocas_like(origin, clone)
            # Splitting renumbers unnamed values, so one of those is known only if all of its type have stayed.
            if not origin.ref[1].isdigit():
                alike = [alloca for alloca in alike if alloca.ref == origin.ref]
            elif len(alike) < len(_allocas_like(origin, code.function)):
                alike = []
            if alike:
                return (Place("after", alike[0].line, clone.ref, "the resumed part makes a new one on its stack"),)
    return ()


def _allocas_like(model: Instruction, function: Function) -> list[Instruction]:
    allocas = (instruction for instruction in function.instructions() if instruction.opcode == "alloca")
    return [alloca for alloca in allocas if alloca.form.element_type == model.form.element_type]


def _from_symptoms(run: PairedRun) -> Iterator[Cause]:
    halt, fault = run.halt, run.fault
    if fault and fault.kind is not UndefinedKind.UNDEFINED:
        yield Cause(
            undefined_behaviour_signature(fault.kind), f"The output has undefined behaviour: it {fault.detail}."
        )
    for coroutine in _recent_coroutines(run):
        if choice := _early_choice(coroutine.code.function):
            yield Cause(
                "value-wrong/early-choice",
                "The output reads or writes another place than the input. A phi or select before coro.begin chooses "
                "among addresses of locals, and its result may not have followed the right one into the frame.",
                (Place("before", choice.line, coroutine.name, "the address is chosen"),),
            )
    if (fault and fault.kind is UndefinedKind.UNDEFINED) or run.rests_on_undefined:
        yield Cause(
            "value-lost",
            "A value that the input has is undefined in the output: it was never stored where it is read from.",
        )
    if isinstance(halt, OutOfSteps):
        yield Cause("no-end", "The output goes round in a loop that the input leaves.")
    if isinstance(halt, Deadlock):
        yield Cause("no-end", "The output's threads wait for each other, where the input's go on.")
    if run.divergence and run.divergence.aspect is Aspect.OTHER_EVENT:
        yield Cause("other-path", "The output takes another path than the input.")
    yield Cause(
        "value-wrong",
        "A value has changed on its way: it was stored too late or not at all, or shares its slot with another.",
    )


_MISALIGNED_BYVAL = Cause(
    "byval-copy-misaligned",
    "The frame's copy of a byval argument is less aligned than the parameter promises.",
)


def _is_byval_misaligned(trial: Trial, run: PairedRun) -> bool:
    """Whether a byval argument asks for more than its type does, which is the known way to such a slot."""
    if run.divergence and (sight := run.divergence.sight) and sight.allocation:
        return isinstance(sight.allocation.origin, Argument)
    return any(
        isinstance(local.origin, Argument) and local.align > trial.input.layout.alignment(copied)
        for coroutine in _recent_coroutines(run)
        for _, argument, copied in coroutine.code.byval
        for local in coroutine.locals
        if local.origin is argument
    )


def _recent_history(run: PairedRun) -> list[tuple[Happening, str]]:
    """What was done to coroutines from the last step before the last event that agreed, up to the one that does not."""
    start = run.trace.events[run.position - 1].moment if run.position else 0
    return run.trace.history[max(start - 1, 0) : run.event.moment if run.event else None]


def _recent_coroutines(run: PairedRun) -> list[Coroutine]:
    names = {name for _, name in _recent_history(run)}
    return list({coroutine.name: coroutine for coroutine in run.trace.coroutines if coroutine.name in names}.values())


def _is_frame(trial: Trial, allocation: Allocation) -> bool:
    maker = allocation.maker if allocation.storage is Storage.HEAP else None
    is_retcon = bool(maker and trial.input.retcon_allocators and maker.function.ref in trial.input.coroutines)
    return allocation.is_frame or bool(allocation.guests) or is_retcon


def _place_of(allocation: Allocation, side: Side, note: str) -> tuple[Place, ...]:
    code = allocation.maker
    if code is None or allocation.origin is None:
        return ()
    line = allocation.origin.line if isinstance(allocation.origin, Instruction) else code.function.line
    return (Place(side, line, code.function.ref, note),)


def _life_of(allocation: Allocation) -> tuple[Place, ...]:
    places = _place_of(allocation, "after", "it is allocated")
    if allocation.ended_at and allocation.ended_at[1]:
        places += (Place("after", allocation.ended_at[1], allocation.ended_at[0], "it is freed"),)
    return places


def _left_behind(local: Allocation | None, places: tuple[Place, ...]) -> Cause:
    sentence = (
        f"{capitalised(str(local or 'a local'))} is not in the frame, but on the stack of a call that has returned."
    )
    if local is None or local.origin is None or local.maker is None:
        return Cause("left-on-stack", sentence, places)
    signature, why = _why_left_behind(local, local.origin, local.maker.function)
    return Cause(signature, sentence + why, _place_of(local, "before", "the local is made") + places)


def _counterpart(run: PairedRun, dead: Allocation) -> Allocation | None:
    """The input's local for one of the output's: the one that the world was looking at, or the one of that name."""
    if run.divergence and run.divergence.sight:
        return run.divergence.sight.allocation
    code = dead.maker
    if code is None or dead.origin is None:
        return None
    name = code.clone.coroutine if code.clone else code.function.ref
    owners = [each for each in run.trace.coroutines if each.name == name] or run.trace.coroutines
    candidates = [local for owner in owners for local in owner.locals if local.origin is not None]
    named = [local for local in candidates if local.origin and local.origin.ref == dead.origin.ref]
    alike = [local for local in candidates if (local.size, type(local.origin)) == (dead.size, type(dead.origin))]
    if named and not dead.origin.ref[1].isdigit():
        return max(named, key=lambda local: local.starts)
    return max(alike, key=lambda local: local.starts) if len({local.origin for local in alike}) == 1 else None


def _why_left_behind(local: Allocation, origin: Value, function: Function) -> tuple[str, str]:
    if isinstance(origin, Argument):
        return "left-on-stack/byval", " Its address outlives the ramp, but it was not copied into the frame."
    if any(origin in addresses for _, addresses in _early_uses(function)):
        return "left-on-stack/early-address", " An address made before coro.begin did not follow it."
    markers = [call for call in function.intrinsic_calls() if call.intrinsic.startswith("lifetime.")]
    own = [marker for marker in markers if marker.marked is origin]
    if not own:
        return "left-on-stack/no-markers", " Its address is still in use after a suspend."
    if all(marker.intrinsic == "lifetime.start" for marker in own):
        return "left-on-stack/lifetime-never-ends", " Its lifetime starts and never ends, so it spans the suspend."
    if local.starts > 1 or sum(marker.intrinsic == "lifetime.start" for marker in own) > 1:
        return (
            "left-on-stack/lifetime-restarted",
            " Its lifetime ends and starts again, and the later one spans a suspend.",
        )
    return "left-on-stack/lifetime-spans-suspend", " Its lifetime markers span a suspend."


def _early_uses(function: Function) -> Iterator[tuple[Instruction, set[Value]]]:
    """The instructions before coro.begin that pass on the address of an alloca, each with those allocas."""
    derived: dict[Value, set[Value]] = {}
    waiting, seen = deque(function.blocks[:1]), set(function.blocks[:1])
    while waiting:
        for instruction in waiting.popleft().instructions:
            opcode = instruction.opcode
            if instruction.intrinsic == "coro.begin":
                break
            passed = [] if opcode in ("load", "debug") or instruction.intrinsic else instruction.operands
            passed = [instruction.value] if opcode == "store" else passed
            allocas = set().union(*[derived.get(each, ()) for each in passed])
            if opcode == "alloca" or (allocas and opcode not in CALLS):
                derived[instruction] = allocas or {instruction}
            if allocas and opcode != "getelementptr":
                yield instruction, allocas
            for block in instruction.successors if opcode in TERMINATORS else ():
                if block not in seen:
                    seen.add(block)
                    waiting.append(block)


def _early_choice(function: Function) -> Instruction | None:
    return next((user for user, _ in _early_uses(function) if user.opcode in ("phi", "select")), None)
