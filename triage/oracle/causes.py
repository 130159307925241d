"""From a run that differs to its cause: a sentence for people, and a signature for buckets.

A signature is made of the kind of fault and of facts about the input, never of names or of how one version of
LLVM happens to arrange its output.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.values import Argument, Value

from .frames import frame_type_size
from .interpreter.addresses import Placement
from .interpreter.coroutines.async_ import AsyncCoroutine
from .interpreter.coroutines.instance import DESTROY_AFTER_UNWINDING, Coroutine
from .interpreter.halts import Fault, Kind, OutOfSteps
from .interpreter.memory import Allocation, Storage
from .trial import Run, Trial
from .verdicts import Place, Side
from .world.replaying import Aspect, Divergence


@dataclass(frozen=True)
class Cause:
    signature: str
    sentence: str
    places: tuple[Place, ...] = ()


_FRAME_FAULTS = {
    Kind.FREED: ("the frame is used after it is freed", "The frame is still used after it has been freed."),
    Kind.OVERRUN: ("the frame is overrun", "A slot lies outside the memory that the frame was given."),
    Kind.DOUBLE_FREE: ("the frame is freed twice", "The frame is freed twice."),
    Kind.BAD_FREE: ("a frame is freed that was not allocated", "A frame that is not on the heap is freed."),
    Kind.WRONG_SIZE: ("the frame is freed with another size", "coro.size has two different values."),
    Kind.MISALIGNED: ("a frame slot is misaligned", "A slot of the frame is less aligned than what it holds."),
}
_OTHER_FAULTS = {
    Kind.LOST_TAIL_CALL: (
        "a guaranteed tail call is lost",
        "A symmetric transfer is no longer a tail call, so a chain of them overflows the stack.",
    ),
    Kind.BAD_JUMP: (
        "an indirect jump goes to a block of another function",
        "A block address still names a block of the ramp, but the jump is made in a resumed part.",
    ),
    Kind.CATCH_OBJECT: (
        "a catch object is moved to the frame",
        "The Windows runtime fills a catch object by its offset on the stack, so it cannot live in the frame.",
    ),
    Kind.FOREIGN_STACK: (
        "a saved stack pointer is restored after a suspend",
        "A resumed part restores the stack pointer that an earlier part saved.",
    ),
    Kind.UNDEFINED: (
        "a value is lost",
        "A value that the input has is undefined in the output: it was never stored where it is read from.",
    ),
}


def cause_of(trial: Trial, run: Run) -> Cause:
    halt = run.halt
    fault = halt.fault if isinstance(halt, Divergence) else halt
    if isinstance(fault, Fault) and fault.kind is Kind.DEAD_STACK:
        return _dead_stack(trial, run, fault)
    return next(_causes(trial, run, fault if isinstance(fault, Fault) else None))


def _causes(trial: Trial, run: Run, fault: Fault | None) -> Iterator[Cause]:
    """The more telling come first."""
    halt, trace = run.halt, run.trace
    if fault and fault.kind in _OTHER_FAULTS and fault.kind is not Kind.UNDEFINED:
        yield Cause(*_OTHER_FAULTS[fault.kind])
    if DESTROY_AFTER_UNWINDING in _recent_steps(run):
        yield Cause(
            "a destroy after an unwinding coro.end takes the wrong path",
            "After an exception has left through coro.end the coroutine is at its final suspend, but the output "
            "destroys it as if it were at another, so its cleanups run a second time or not at all.",
        )
    for coroutine in trace.coroutines:
        if isinstance(coroutine, AsyncCoroutine) and _outgrows_context(trial, coroutine):
            yield Cause(
                "the frame overruns the async context",
                f"The frame of {coroutine.name} is larger than the context size in its function pointer record allows.",
            )
    allocation = fault.allocation if fault else None
    if fault and allocation and fault.kind in _FRAME_FAULTS and _is_frame(trial, allocation):
        signature, sentence = _FRAME_FAULTS[fault.kind]
        if fault.kind is Kind.MISALIGNED and _is_byval_misaligned(trial, run):
            yield _MISALIGNED_BYVAL
        yield Cause(signature, sentence, _life_of(trial, allocation))
    if isinstance(halt, Divergence) and halt.leaked:
        what = "the frame" if _is_frame(trial, halt.leaked) else "a heap object"
        yield Cause(
            f"{what} is leaked", f"The output never frees {what}, which the input does.", _life_of(trial, halt.leaked)
        )
    if isinstance(halt, Divergence) and halt.aspect is not Aspect.POINTER:
        if _depends_on(trial, run, Placement.MISALIGNED_BYVAL):
            yield _MISALIGNED_BYVAL
        if _depends_on(trial, run, Placement.MISALIGNED_LOCALS):
            yield Cause(*_FRAME_FAULTS[Kind.MISALIGNED])
    is_lost = (fault and fault.kind is Kind.UNDEFINED) or (isinstance(halt, Divergence) and halt.is_undefined)
    for coroutine in _recent_coroutines(run):
        if early := _early_addresses(coroutine.code.function):
            first = next(iter(early.values()))
            yield Cause(
                f"a value is {'lost' if is_lost else 'wrong'}, where an address is made before coro.begin",
                "The output reads or writes another place than the input. An address of a local is made before "
                "coro.begin, and may not have followed the local into the frame.",
                (Place("before", first.line, coroutine.name, "an address is made before coro.begin"),),
            )
    if is_lost:
        yield Cause(*_OTHER_FAULTS[Kind.UNDEFINED])
    if fault:
        yield Cause(f"undefined behaviour: {fault.kind}", f"The output has undefined behaviour: it {fault.detail}.")
    if isinstance(halt, OutOfSteps):
        yield Cause("the output does not come to an end", "The output goes round in a loop that the input leaves.")
    if isinstance(halt, Divergence) and halt.aspect is Aspect.OTHER_EVENT:
        yield Cause("the output takes another path", "The output takes another path than the input.")
    yield Cause(
        "a value is wrong",
        "A value has changed on its way: it was stored too late or not at all, or shares its slot with another.",
    )


_MISALIGNED_BYVAL = Cause(
    "the copy of a byval argument is misaligned",
    "The frame's copy of a byval argument is less aligned than the parameter promises.",
)


def _depends_on(trial: Trial, run: Run, placement: Placement) -> bool:
    return trial.first_change(run, replace(run.conditions, placement=placement)) == run.position


def _is_byval_misaligned(trial: Trial, run: Run) -> bool:
    """Whether a byval argument asks for more than its type does, which is the known way to such a slot."""
    if isinstance(run.halt, Divergence) and run.halt.sight and run.halt.sight.allocation:
        return isinstance(run.halt.sight.allocation.origin, Argument)
    return any(
        isinstance(local.origin, Argument) and local.align > trial.input.layout.alignment(copied)
        for coroutine in _recent_coroutines(run)
        for _, argument, copied in coroutine.code.byval
        for local in coroutine.locals
        if local.origin is argument
    )


def _recent_history(run: Run) -> list[tuple[str, str]]:
    """What was done to coroutines from the last step before the last event that agreed, up to the one that does not."""
    events = run.trace.events
    start = events[run.position - 1].moment if run.position else 0
    end = events[run.position].moment if run.position < len(events) else None
    return run.trace.history[max(start - 1, 0) : end]


def _recent_steps(run: Run) -> list[str]:
    return [step for step, _ in _recent_history(run)]


def _recent_coroutines(run: Run) -> list[Coroutine]:
    names = {name for _, name in _recent_history(run)}
    return list({coroutine.name: coroutine for coroutine in run.trace.coroutines if coroutine.name in names}.values())


def _outgrows_context(trial: Trial, coroutine: AsyncCoroutine) -> bool:
    return coroutine.handle + frame_type_size(coroutine.name, trial.output) > coroutine.frame.stop


def _is_frame(trial: Trial, allocation: Allocation) -> bool:
    maker = allocation.activation.code if allocation.activation and allocation.storage is Storage.HEAP else None
    is_retcon = bool(maker and trial.input.retcon_allocators and maker.function.ref in trial.input.coroutines)
    return allocation.is_frame or bool(allocation.guests) or is_retcon


def _place_of(allocation: Allocation, side: Side, note: str) -> tuple[Place, ...]:
    code = allocation.activation.code if allocation.activation else None
    if code is None or allocation.origin is None:
        return ()
    line = allocation.origin.line if isinstance(allocation.origin, Instruction) else code.function.line
    return (Place(side, line, code.function.ref, note),)


def _life_of(trial: Trial, allocation: Allocation) -> tuple[Place, ...]:
    places = _place_of(allocation, "after", "it is allocated")
    if allocation.ended_at and allocation.ended_at[1]:
        places += (Place("after", allocation.ended_at[1], allocation.ended_at[0], "it is freed"),)
    return places


def _dead_stack(trial: Trial, run: Run, fault: Fault) -> Cause:
    assert fault.allocation is not None
    local = _counterpart(trial, run, fault.allocation)
    places = _place_of(fault.allocation, "after", "it stays on this function's stack")
    signature, why = "", ""
    if local is not None and local.origin is not None and local.activation and local.activation.code:
        signature, why = _why_left_behind(local, local.origin, local.activation.code.function)
        places = _place_of(local, "before", "the local is made") + places
    what = str(local or fault.allocation)
    sentence = f"{what[0].upper()}{what[1:]} is used on the stack of a call that has returned, not in the frame."
    return Cause(f"a local is left on a stack that is gone{signature}", sentence + why, places)


def _counterpart(trial: Trial, run: Run, dead: Allocation) -> Allocation | None:
    """The input's local for one of the output's: the one that the world was looking at, or the one of that name."""
    if isinstance(run.halt, Divergence) and run.halt.sight:
        return run.halt.sight.allocation
    code = dead.activation.code if dead.activation else None
    if code is None or dead.origin is None:
        return None
    name = code.piece[0] if code.piece else code.function.ref
    owners = [each for each in run.trace.coroutines if each.name == name] or run.trace.coroutines
    candidates = [local for owner in owners for local in owner.locals if local.origin is not None]
    named = [local for local in candidates if local.origin and local.origin.ref == dead.origin.ref]
    alike = [local for local in candidates if (local.size, type(local.origin)) == (dead.size, type(dead.origin))]
    if named and not dead.origin.ref[1].isdigit():
        return max(named, key=lambda local: local.starts)
    return max(alike, key=lambda local: local.starts) if len({local.origin for local in alike}) == 1 else None


def _why_left_behind(local: Allocation, origin: Value, function: Function) -> tuple[str, str]:
    if isinstance(origin, Argument):
        return ": a byval argument", " Its address outlives the ramp, but it was not copied into the frame."
    if origin in _early_addresses(function):
        return ": its address is made before coro.begin", " An address made before coro.begin did not follow it."
    markers = [call for call in function.intrinsic_calls() if call.intrinsic.startswith("lifetime.")]
    own = [marker for marker in markers if marker.arguments[-1] is origin]
    if not own:
        return ": it has no lifetime markers", " Its address is still in use after a suspend."
    if all(marker.intrinsic == "lifetime.start" for marker in own):
        return ": its lifetime never ends", " Its lifetime starts and never ends, so it spans the suspend."
    if local.starts > 1:
        return ": its lifetime is restarted", " Its lifetime ends and starts again, and the later one spans a suspend."
    return ": its lifetime spans a suspend", " Its lifetime markers span a suspend."


def _early_addresses(function: Function) -> dict[Value, Instruction]:
    """The allocas whose address is used before coro.begin other than to load or store, each with its first such use."""
    uses: dict[Value, Instruction] = {}
    waiting, seen = [function.blocks[0]], {function.blocks[0]}
    while waiting:
        for instruction in waiting.pop().instructions:
            if instruction.intrinsic == "coro.begin":
                break
            operands = instruction.operands[: 1 if instruction.opcode == "store" else None]
            if instruction.opcode in ("load", "debug") or instruction.intrinsic:
                operands = []
            for operand in operands:
                if isinstance(operand, Instruction) and operand.opcode == "alloca":
                    uses.setdefault(operand, instruction)
                elif isinstance(operand, Block) and operand not in seen and instruction.opcode != "phi":
                    seen.add(operand)
                    waiting.append(operand)
    return uses
