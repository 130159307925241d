"""The switch ABI. The frame's header and promise are real, since callers read them through the handle."""

from splitter.ir.function import Function
from splitter.ir.instructions import Instruction
from splitter.ir.layout import DataLayout, align_up

from ..code import SCRATCH, Code, ExitMaker, Leave, Segment, Site, Step, StepMaker
from ..control import site_of
from ..data import Datum, Registers
from ..encoding import byte_order
from ..halts import NotModelled, UndefinedBehaviour, UndefinedKind
from ..memory import Allocation, State, Storage
from ..program import base_of, is_split_id, remembered
from .handles import DESTROY, RESUME, function_in
from .instance import FAULTS_OF_SMALL_FRAME, Coroutine, Coroutines, Happening, running

_SUSPENDED = 0xFF
_ROOM_FOR_SPILLS = 64


def is_final(suspend: Instruction) -> bool:
    return suspend.intrinsic == "coro.suspend" and suspend.final.ref == "true"


def may_be_destroyed_early(coroutine: Function) -> bool:
    return "coro_only_destroy_when_complete" not in coroutine.attributes


def _promise_alloca(function: Function) -> Instruction | None:
    for call in function.intrinsic_calls():
        if call.intrinsic == "coro.id" and not is_split_id(call):
            named = base_of(call.promise)
            return named if isinstance(named, Instruction) and named.opcode == "alloca" else None
    return None


def _promise_place(layout: DataLayout, promise: Instruction | None) -> range:
    """Its offsets in the frame; empty, after the header, if there is none."""
    header = layout.pointer_bits() // 4
    if promise is None:
        return range(header, header)
    held = promise.form.element_type
    start = align_up(header, promise.form.align or layout.preferred_alignment(held))
    return range(start, start + layout.size(held))


class _Shape:
    """What is the same for all instances of one coroutine."""

    def __init__(self, code: Code) -> None:
        suspends = [call for call in code.function.intrinsic_calls() if call.intrinsic == "coro.suspend"]
        self.suspend_of_save = {suspend.save: suspend for suspend in suspends}
        self.final = next(filter(is_final, suspends), None)
        self.promise = _promise_alloca(code.function)
        self.promise_place = _promise_place(code.processor.layout, self.promise)
        self.functions = [_entry_point(code, RESUME), _entry_point(code, DESTROY)]


@remembered
def _shape(code: Code) -> _Shape:
    return _Shape(code)


def _entry_point(code: Code, index: int) -> int:
    processor = code.processor

    def enter(site: Site, arguments: list[Datum]) -> Segment:
        coroutine = processor.state_of(Coroutines).suspended(arguments[0], code, site)
        assert coroutine.point is not None
        if index == RESUME:
            if is_final(coroutine.point):
                raise UndefinedBehaviour(UndefinedKind.NOT_SUSPENDED, f"resumes {coroutine.name} at its final suspend")
            return coroutine.resume(RESUME)
        if not is_final(coroutine.point) and not may_be_destroyed_early(code.function):
            raise UndefinedBehaviour(UndefinedKind.NOT_SUSPENDED, f"destroys {coroutine.name} before it is complete")
        processor.state_of(Coroutines).destroyed_at.add(coroutine.point)
        how = Happening.DESTROY_AFTER_UNWINDING if coroutine.has_unwound else Happening.DESTROY
        return coroutine.resume(DESTROY, how)

    return processor.add_entry_point(f"the {('resume', 'destroy')[index]} function of {code.function.ref}", enter)


def frame_size(code: Code) -> int:
    stated = code.processor.conditions.frames(code.function).size
    return stated or align_up(_shape(code).promise_place.stop + _ROOM_FOR_SPILLS, 16)


def is_elided(code: Code) -> bool:
    """What coro.alloc says to the running ramp. Either answer is right, so the conditions of the run choose."""
    processor = code.processor
    call = processor.stack[-2].site.call
    key = (code.function.ref, call.line if call else 0)
    processor.state_of(Coroutines).elidable[key] = None
    answer = processor.conditions.frames(code.function).is_elided != (key in processor.conditions.other_elision)
    processor.stack[-1].is_elided = answer
    return answer


class SwitchCoroutine(Coroutine):
    def begin(self, id_: Instruction, memory: Datum) -> None:
        processor, shape = self.processor, _shape(self.code)
        needed, facts = shape.promise_place.stop, processor.conditions.frames(self.code.function)
        self.is_elided = processor.stack[-1].is_elided
        if self.is_elided:
            memory = processor.memory.allocate(Storage.RUNTIME, needed, max(self.strictest_alignment, 16)).base
        self.handle = self.key = memory
        self.occupy(memory, self._room(memory, needed))
        self.doubt_alignment(1 if self.is_elided else facts.align or self.strictest_alignment, memory)
        for index, function in enumerate(shape.functions):
            processor.memory.store(memory + index * processor.memory.pointer_size, function)
        if shape.promise is not None:
            self.promise = range(memory + shape.promise_place.start, memory + needed)
            self._move_promise(next(local for local in self.locals if local.origin is shape.promise))

    def _room(self, memory: Datum, needed: int) -> int:
        """How much of the memory is the frame. Casts doubt on the run if the whole frame may not fit."""
        processor = self.processor
        host = processor.memory.find(memory)
        if host is None or self.is_elided:
            return needed
        size = max(frame_size(self.code), needed)
        room = size if host.is_open_ended else host.base + host.size - memory
        is_known = processor.conditions.frames(self.code.function).size > 0
        has_it_alone = (memory == host.base or host.is_open_ended) and not host.guests
        is_measured = self.name in processor.state_of(Coroutines).measured
        if room < size or not (is_measured or (is_known and has_it_alone)):
            processor.doubt(f"the allocation for the frame of {self.name} ignores coro.size", FAULTS_OF_SMALL_FRAME)
        if room < needed:
            raise UndefinedBehaviour(
                UndefinedKind.NO_FRAME, f"gives the frame of {self.name} too little memory, ignoring coro.size"
            )
        return min(room, size)

    def _move_promise(self, promise: Allocation) -> None:
        """Callers find the handle from the promise's address, so addresses made so far have to follow it."""
        memory, start = self.processor.memory, self.promise.start
        if promise.state is State.LIVE:
            memory.copy(start, promise.base, promise.size)
        self.locals.remove(promise)
        promise.become(State.MOVED)
        promise.moved_to = start
        old, distance = range(promise.base, promise.base + promise.size + 1), start - promise.base

        def moved(value: Datum) -> Datum:
            if type(value) is tuple:
                return tuple(map(moved, value))
            return value + distance if type(value) is int and value in old else value

        self.registers[:] = map(moved, self.registers)
        size, order = memory.pointer_size, byte_order(memory.layout)
        for local in self.locals:
            local.value = moved(local.value)
            for offset in range(0, local.size - size + 1, size) if any(local.data) else ():
                word = int.from_bytes(local.data[offset : offset + size], order)
                local.data[offset : offset + size] = moved(word).to_bytes(size, order)

    def save(self, suspend: Instruction) -> None:
        self.point, self.saver = suspend, self.processor.stack[-1]
        self.registers, self.saver.has_saved = self.saver.registers, True
        self.processor.reached.setdefault(suspend)
        self.processor.memory.reach(self.handle, 1, "writes")
        if is_final(suspend):
            self.processor.memory.store(self.handle, 0)

    def stop(self) -> None:
        """Completes a suspend, unless the coroutine has been resumed since the save."""
        if self.saver is self.processor.stack[-1] and self.point is not None:
            self.suspend(self.point)

    def end(self, end: Instruction, registers: Registers, onwards: Segment) -> Segment | None:
        return onwards if self.processor.stack[-1].is_ramp else self.processor.leave(None)

    def end_by_unwinding(self) -> None:
        """It counts as being at its final suspend from now on."""
        self.processor.memory.store(self.handle, 0)
        self.has_unwound = True
        self.point, self.saver = _shape(self.code).final, None
        self.registers = self.processor.stack[-1].registers[:]

    def finish(self) -> None:
        super().finish()
        if self.is_elided:
            self.host.become(State.GONE)


def _current(code: Code) -> SwitchCoroutine:
    coroutine = running(code)
    if not isinstance(coroutine, SwitchCoroutine):
        raise NotModelled("an intrinsic of the switch ABI in a coroutine of another")
    return coroutine


def _save(code: Code, call: Instruction) -> Step | None:
    suspend = _shape(code).suspend_of_save.get(call)
    return None if suspend is None else lambda registers: _current(code).save(suspend)


def _suspend(code: Code, call: Instruction) -> Leave:
    result, onwards = code.result(call), code.after(call)
    is_saved = isinstance(call.save, Instruction)

    def leave(registers: Registers) -> Segment:
        coroutine = _current(code)
        if not is_saved:
            coroutine.save(call)
        coroutine.stop()
        registers[result] = _SUSPENDED
        return onwards

    return leave


def _calling_wrapper(code: Code, call: Instruction, site: Site) -> Leave:
    processor, arguments = code.processor, code.values(call.arguments)

    def leave(registers: Registers) -> Segment | None:
        *passed, wrapper = arguments(registers)
        processor.stack[-1].site = site
        return processor.callee_at(wrapper)(site, passed)

    return leave


def _transfer(code: Code, call: Instruction) -> Leave:
    """Resumes the handle that the wrapper returns: from the ramp by a call, and otherwise in its own place."""
    processor, outer = code.processor, site_of(code, call)
    resuming = Site(code, None, SCRATCH, outer.normal, None)
    is_last_before_suspend = _only_suspend_follows(call)

    def resume(registers: Registers) -> Segment | None:
        activation, handle = processor.stack[-1], registers[SCRATCH]
        target = processor.callee_at(function_in(processor.memory, handle, RESUME))
        activation.site = resuming
        if activation.is_ramp:
            return target(resuming, [handle])
        coroutine = _current(code)
        if not activation.has_saved:
            raise NotModelled("a symmetric transfer that comes before its coroutine's save")
        if not is_last_before_suspend:
            processor.doubt("code follows a symmetric transfer, and only some versions of LLVM run it")
        coroutine.stop()
        if other := processor.state_of(Coroutines).by_key.get(handle):
            processor.transfers.made.add((coroutine.name, other.name))
        return processor.tail_call(target, resuming, [handle])

    return _calling_wrapper(code, call, Site(code, call, SCRATCH, Segment(resume, call), outer.unwind))


def _only_suspend_follows(call: Instruction) -> bool:
    block, seen = call.block, set()
    rest = block.instructions[block.instructions.index(call) + 1 :]
    while block not in seen:
        seen.add(block)
        for instruction in rest:
            has_effect = instruction.opcode in ("call", "invoke", "store", "switch") or len(instruction.successors) > 1
            if has_effect and not instruction.intrinsic.startswith("lifetime."):
                return instruction.intrinsic == "coro.suspend"
        if not block.successors:
            break
        block = block.successors[0]
        rest = block.instructions
    return False


STEPS: dict[str, StepMaker] = {"coro.save": _save}
EXITS: dict[str, ExitMaker] = {
    "coro.suspend": _suspend,
    "coro.await.suspend.void": lambda code, call: _calling_wrapper(code, call, site_of(code, call)),
    "coro.await.suspend.bool": lambda code, call: _calling_wrapper(code, call, site_of(code, call)),
    "coro.await.suspend.handle": _transfer,
}
