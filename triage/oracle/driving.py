"""One run: of `main`, or of a coroutine that the oracle starts, resumes and destroys itself.

On the input the driver decides what to do next from the coroutine's state, and writes it down. On the output it
does the same again, through what a real caller would have: the handle, or the continuation that it was given.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from splitter.ir.errors import IRError
from splitter.ir.instructions import Instruction
from splitter.ir.names import suffixed
from splitter.ir.reading.attributes import attribute_argument
from splitter.ir.types import I1, PTR, VOID, StructType
from splitter.ir.values import Argument

from .interpreter.addresses import OUTSIDE_STRIDE
from .interpreter.coroutines import async_
from .interpreter.coroutines.handles import DESTROY, RESUME, function_in, is_done
from .interpreter.coroutines.instance import Coroutine, Happening
from .interpreter.coroutines.retcon import RetconCoroutine
from .interpreter.coroutines.switch import SwitchCoroutine, is_final, may_be_destroyed_early
from .interpreter.data import Datum
from .interpreter.encoding import encode
from .interpreter.halts import TERMINATES, Exit, Halt, NotModelled, UndefinedBehaviour
from .interpreter.library import ARGUMENTS
from .interpreter.library.process import exit_normally, run_constructors
from .interpreter.machine import Machine
from .interpreter.memory import State
from .interpreter.processor import Conditions
from .interpreter.program import MAIN
from .interpreter.threads import Thrown
from .steering import WatchingMachine
from .world.constraints import NOT_NULL, Constraints
from .world.describing import describe_value
from .world.effects import has_any
from .world.outside import Outside
from .world.recording import Recorder
from .world.replaying import PastTheTrace, Replayer
from .world.surroundings import Surroundings
from .world.trace import Action, Event, Plan, Sight, Trace

_CONTINUING = (Happening.RESUME, Happening.DESTROY, Happening.DESTROY_AFTER_UNWINDING)


def record(machine: WatchingMachine, plan: Plan, conditions: Conditions, is_optimised: bool = False) -> Trace:
    """`is_optimised` leaves out of the trace what an optimiser need not keep."""
    outside = Outside(machine.program.space, plan.seed, plan.is_bold, plan.hints, plan.choices)
    trace = Trace(plan, outside, is_optimised)
    recorder = Recorder(machine, trace)
    machine.reset(recorder, conditions)
    machine.trace = None if plan.runs_main else trace
    driver = _Driver(recorder)
    try:
        _to_the_end(recorder, driver.drive)
    except UndefinedBehaviour as fault:
        trace.trouble = fault
        driver.take_back_last_action()
    except Halt as halt:
        trace.trouble, trace.is_cut_short = halt, True
        machine.transfers.deepest = 0  # it might have gone deeper later
    machine.trace = None
    trace.steps = machine.steps_taken
    trace.doubts, trace.transfers = list(machine.doubts), machine.transfers
    trace.freedoms, trace.switches = machine.freedoms.met, tuple(machine.scheduler.switches)
    started = machine.coroutines
    trace.history, trace.coroutines = started.history, started.started
    reached, moment = (driver.reached, driver.moment) if isinstance(trace.trouble, UndefinedBehaviour) else (None, None)
    trace.reached = list(machine.reached)[:reached]
    trace.continued = {name for happening, name in started.history[:moment] if happening in _CONTINUING}
    trace.elidable, trace.destroyed_at = list(started.elidable), started.destroyed_at
    return trace


def replay(machine: Machine, trace: Trace, conditions: Conditions, forgiven: int = 0) -> tuple[Replayer, Halt | None]:
    """Also returns what stopped the run, unless all of it agreed with the trace."""
    replayer = Replayer(machine, trace, forgiven)
    machine.reset(replayer, conditions)

    def repeat() -> None:
        run_constructors(machine)
        replayer.close(Event("start"), [])
        handle = 0
        for action in trace.actions:
            through = replayer.addresses[action.target] if isinstance(action.target, Sight) else handle
            result = _perform(machine, replayer, action, through)
            if trace.plan.runs_main:
                _end_main(machine, result)
            if action.promise_offset is not None:
                handle = handle or _find_handle(machine, trace.plan.function.ref)
                _inspect(machine, replayer, handle, action.promise_offset)

    try:
        _to_the_end(replayer, repeat)
    except PastTheTrace:
        pass
    except Halt as halt:
        return replayer, halt
    return replayer, None


def _to_the_end(world: Surroundings, run: Callable[[], None]) -> None:
    try:
        run()
    except Exit as end:
        world.close(Event("end", end.detail, function=end.function, line=end.line), [])
    except Thrown:
        world.close(Event("end", TERMINATES), [])
    except IRError as error:
        raise NotModelled(f"IR that cannot be read ({error})") from None
    finally:
        world.machine.scheduler.stop()


def _perform(machine: Machine, world: Surroundings, action: Action, through: int) -> Datum:
    """`through` is the handle or the continuation, if the action needs one. Returns the result, or what was thrown."""
    arguments = action.arguments
    if isinstance(action.target, str):
        callee = machine.callee_named(action.target)
    elif isinstance(action.target, Sight):
        callee = machine.callee_at(through)
    else:
        callee, arguments = machine.callee_at(function_in(machine.memory, through, action.target)), [through]
    try:
        result = machine.run(callee, arguments, action.thread)
    except Thrown as thrown:
        world.close(Event("throw"), [])
        return thrown
    event = Event("return", types=() if action.result_type == VOID else (action.result_type,))
    if last := machine.last_instruction:
        event.function, event.line = machine.function_of(last), last.line
    world.close(event, [result] if event.types else [])
    return result


def _end_main(machine: Machine, result: Datum) -> None:
    if isinstance(result, Thrown):
        raise result
    exit_normally(machine, result if type(result) is int else 0)


def _inspect(machine: Machine, world: Surroundings, handle: int, promise_offset: int) -> None:
    """What the holder of a handle can see of a suspended coroutine."""
    values = [is_done(machine.memory, handle), handle + promise_offset if promise_offset else 0]
    world.close(Event("suspended", types=(I1, PTR)), values)


def _find_handle(machine: Machine, name: str) -> int:
    """A ramp need not return its handle, so the frame is found by its header. The oldest is the driven one's."""
    for coroutine in machine.coroutines.started:
        if coroutine.name == name:
            return coroutine.handle
    memory, program = machine.memory, machine.program
    headers = [
        encode(memory.layout, PTR, program.address_of(suffixed(name, role)))[0] for role in (".destroy", ".cleanup")
    ]
    for allocation in dict.fromkeys(memory.pages.values()):
        if allocation.is_frame and allocation.state is State.LIVE:
            for header in headers:
                if allocation.data.count(header) == 1:
                    return allocation.base + allocation.data.find(header) - memory.pointer_size
    raise NotModelled(f"an output in which the frame of {name} cannot be found")


class _Driver:
    def __init__(self, recorder: Recorder) -> None:
        self.machine = recorder.machine
        self.recorder = recorder
        self.plan = recorder.trace.plan
        self.trace = recorder.trace
        self.outside = recorder.outside
        #: How many blocks had been reached, and events and actions recorded, when the last action was complete.
        self.reached = self.moment = self._events = self._actions = 0
        self._error_slot = 0

    def take_back_last_action(self) -> None:
        self.trace.taken_back = self.trace.events[self._events :]
        del self.trace.events[self._events :]
        del self.trace.actions[self._actions :]

    def drive(self) -> None:
        machine, function = self.machine, self.plan.function
        self.trace.entry = f"{function.ref}()"
        run_constructors(machine)
        self.recorder.close(Event("start"), [])
        if self.plan.runs_main:
            space = machine.program.space
            argv = space.known_address(ARGUMENTS) or space.add_symbol(ARGUMENTS, OUTSIDE_STRIDE)
            arguments = [1, argv, self.outside.new_object()]
            _end_main(machine, self._act(Action(MAIN, arguments, function.header.return_type), None))
        arguments = [self._argument(parameter) for parameter in function.header.arguments]
        listed = [
            describe_value(value, parameter.type, machine.program.space)
            for value, parameter in zip(arguments, function.header.arguments, strict=True)
        ]
        self.trace.entry = f"{function.ref}({', '.join(listed)})"
        self.recorder.driven = function.ref
        earlier = len(machine.coroutines.started)
        result = self._act(Action(function.ref, arguments, function.header.return_type), None)
        own = [started for started in machine.coroutines.started[earlier:] if started.name == function.ref]
        if not own or isinstance(result, Thrown):
            return
        coroutine = own[0]
        is_given_out = coroutine.host in self.recorder.observer.given or not isinstance(coroutine, SwitchCoroutine)
        if not is_given_out and self.trace.is_optimised:
            return  # nobody can reach the frame, so what was stored in it may be gone
        self._settle(coroutine)
        for count in range(self.plan.resumes + 1):
            if coroutine.point is None or coroutine.host.state is not State.LIVE:
                return
            action = self._next_action(coroutine, coroutine.point, is_last=count == self.plan.resumes)
            if action is None:
                return
            self._act(replace(action, thread=(count + 1) % 2 * self.plan.changes_threads), coroutine)
            if action.target == DESTROY:
                return
            self._settle(coroutine)

    def _act(self, action: Action, coroutine: Coroutine | None) -> Datum:
        self.trace.actions.append(action)
        through = 0 if coroutine is None else coroutine.continuation or coroutine.handle
        result = _perform(self.machine, self.recorder, action, through)
        if action.target != MAIN:
            self._mark_complete()
        return result

    def _mark_complete(self) -> None:
        self.moment, self.reached = len(self.machine.coroutines.history), len(self.machine.reached)
        self._events, self._actions = len(self.trace.events), len(self.trace.actions)

    def _settle(self, coroutine: Coroutine) -> None:
        if isinstance(coroutine, SwitchCoroutine) and coroutine.point and coroutine.host.state is State.LIVE:
            offset = coroutine.promise.start - coroutine.handle if coroutine.promise else 0
            _inspect(self.machine, self.recorder, coroutine.handle, offset)
            self.trace.actions[-1] = replace(self.trace.actions[-1], promise_offset=offset)
            self._mark_complete()

    def _next_action(self, coroutine: Coroutine, point: Instruction, is_last: bool) -> Action | None:
        if isinstance(coroutine, SwitchCoroutine):
            if is_final(point):
                return Action(DESTROY, [], VOID)
            if not may_be_destroyed_early(self.plan.function):
                return None if is_last else Action(RESUME, [], VOID)
            self.trace.stops.append(point)
            return Action(DESTROY if is_last else RESUME, [], VOID)
        continuation = self.recorder.observer.functions.get(coroutine.continuation)
        if continuation is None or coroutine.key not in self.machine.program.space.outside:
            return None  # no caller could resume it
        if isinstance(coroutine, RetconCoroutine):
            self.trace.stops.append(point)
            # By convention, the first flag tells the coroutine to stop.
            _, *parameters = coroutine.prototype.arguments
            flag = next((parameter for parameter in parameters if parameter.type == I1), None)
            sent = [int(is_last) if parameter is flag else self._argument(parameter) for parameter in parameters]
            return Action(continuation, [coroutine.key, *sent], coroutine.prototype.return_type)
        assert isinstance(point.type, StructType)
        sent = [self.outside.invent(field, NOT_NULL) for field in point.type.fields]
        sent[async_.context_position(coroutine.code, point)] = self._way_to_context(coroutine, point)
        return Action(continuation, sent, VOID)

    def _way_to_context(self, coroutine: Coroutine, point: Instruction) -> int:
        """A value that the suspend's projection function turns into the coroutine's context."""
        word = encode(self.machine.layout, PTR, coroutine.key)[0]
        callee_context = self.outside.new_object(16 * len(word))
        self.outside.contents[callee_context] = [(0, word * 16)]
        for candidate in (callee_context, coroutine.key):
            if async_.project(coroutine.code, point, candidate) == coroutine.key:
                return candidate
        raise NotModelled("an async projection function that is neither a load nor the identity")

    def _argument(self, parameter: Argument) -> Datum:
        outside, function = self.outside, self.plan.function
        if "swifterror" in parameter.attributes:
            if not self._error_slot:
                self._error_slot = outside.new_object(self.machine.memory.pointer_size)
                outside.contents[self._error_slot] = [(0, bytes(self.machine.memory.pointer_size))]
            return self._error_slot
        constraints = Constraints(tuple(parameter.attributes))
        value = self._storage(parameter) or outside.invent(parameter.type, constraints, parameter)
        if copied := attribute_argument(parameter.attributes, "byval"):
            passed = function.module.parse_type(copied)
            if self.machine.layout.size(passed) <= 256:
                self.machine.memory.load(value, passed)  # chooses its contents by their types
        elif parameter.type == PTR and value and not has_any(parameter.attributes, ("dead_on_return",)):
            self.recorder.arguments.append(value)
        return value

    def _storage(self, parameter: Argument) -> int | None:
        """The buffer or the context, with no more size and alignment than the coroutine asks of its callers."""
        function, constant = self.plan.function, self.machine.program.constant
        for call in function.intrinsic_calls():
            if call.intrinsic.startswith("coro.id.retcon") and call.storage is parameter:
                size, align = constant(call.storage_size), constant(call.storage_align)
                return self.outside.new_object(size, max(align, self.machine.memory.pointer_size))
            if call.intrinsic == "coro.id.async":
                header, align = constant(call.storage_size), constant(call.storage_align)
                if function.header.arguments[constant(call.context_index)] is parameter:
                    record = constant(call.async_function_pointer)
                    size = max(async_.context_size(self.machine.memory, record), header)
                    return self.outside.new_object(size, max(align, self.machine.memory.pointer_size), filled=header)
        return None
