"""Starting and joining threads, and what each has of its own: its id, errno and the values of pthread keys."""

from collections.abc import Callable

from splitter.ir.types import I32

from ..data import Datum, known
from ..freedoms import THE_MACHINE
from ..halts import TERMINATES, Exit, NotModelled, UndefinedBehaviour, UndefinedKind
from ..memory import Storage
from ..processor import Processor
from ..threads import Thrown
from .model import EDEADLK, EINVAL, Model, succeed
from .objects import call

#: Where std::thread::_State has them in its vtable.
_DELETING_DESTRUCTOR, _RUN = 1, 2


class _Results(dict[int, Datum]):
    """What each thread that has ended returned, by its number."""


class _KeyDestructors(list[int]):
    """For each key of pthread_key_create; 0 if it has none."""


class _Leaving(BaseException):
    """pthread_exit, with the thread's result."""


def _id_of(number: int) -> int:
    return number + 1


def _start(processor: Processor, place: Datum, body: Callable[[], Datum]) -> int:
    def live(number: int) -> None:
        processor.switch_to(number)
        try:
            result = body()
        except _Leaving as leaving:
            (result,) = leaving.args
        except Thrown:
            raise Exit(TERMINATES) from None
        call_in_reverse(processor, processor.thread.at_exit)
        _destroy_specifics(processor)
        processor.state_of(_Results)[number] = result

    task = processor.scheduler.add(live)
    processor.memory.store(place, _id_of(task.number))
    processor.scheduler.start(task)
    return 0


def call_in_reverse(processor: Processor, handlers: list[tuple[int, list[Datum]]]) -> None:
    """Each function with its arguments. They may register more."""
    while handlers:
        function, arguments = handlers.pop()
        call(processor, function, *arguments)


def _destroy_specifics(processor: Processor) -> None:
    for key, destructor in enumerate(processor.state_of(_KeyDestructors)):
        if destructor and (value := processor.thread.specifics.pop(key, 0)):
            call(processor, destructor, value)


def _create(processor: Processor, place: Datum, attributes: Datum, function: Datum, argument: Datum) -> int:
    return _start(processor, place, lambda: call(processor, function, argument))


def _join(processor: Processor, thread: Datum, place: Datum) -> int:
    task = processor.scheduler.started.get(known(thread, "joins") - _id_of(0))
    if task is None:
        if not processor.scheduler.started:
            return 0  # unknown code has started it
        raise UndefinedBehaviour(UndefinedKind.WILD, "joins a thread that was never started")
    if not task.has_ended:
        processor.scheduler.wait(task)
    if place:
        processor.memory.store(place, processor.state_of(_Results)[task.number])
    return 0


def _leave(processor: Processor, result: Datum) -> None:
    if any(activation.code and activation.site.unwind for activation in processor.stack):
        raise NotModelled("a pthread_exit that has destructors or handlers to run")
    if processor.scheduler.current.number:
        raise _Leaving(result)
    started = processor.scheduler.started
    while unfinished := [task for task in started.values() if not task.has_ended]:  # they may start more
        processor.scheduler.wait(unfinished[0])
    call(processor, "exit", 0)


def _start_std_thread(processor: Processor, thread: Datum, owner: Datum, *ignored: Datum) -> None:
    memory = processor.memory
    state = memory.load(owner)
    memory.store(owner, 0)

    def body() -> None:
        for slot in (_RUN, _DELETING_DESTRUCTOR):
            function = memory.load(known(memory.load(state), "calls") + slot * memory.pointer_size)
            call(processor, function, state)

    _start(processor, thread, body)


def _let_go_of(processor: Processor, thread: Datum, joins: bool) -> None:
    """std::thread's join and detach."""
    id_ = known(processor.memory.load(thread), "joins")
    if not id_ or (joins and id_ == _id_of(processor.scheduler.current.number)):
        call(processor, "_ZSt20__throw_system_errori", EDEADLK if id_ else EINVAL)
    if joins:
        _join(processor, id_, 0)
    processor.memory.store(thread, 0)


def _create_key(processor: Processor, place: Datum, destructor: Datum) -> int:
    destructors = processor.state_of(_KeyDestructors)
    processor.memory.store(place, len(destructors), I32)
    destructors.append(known(destructor, "calls"))
    return 0


def _set_specific(processor: Processor, key: Datum, value: Datum) -> int:
    processor.thread.specifics[known(key, "takes for a key")] = value
    return 0


def errno_address(processor: Processor) -> int:
    thread = processor.thread
    if not thread.errno:
        thread.errno = processor.memory.allocate(Storage.RUNTIME, 4, 4).base
        processor.memory.store(thread.errno, 0, I32)
    return thread.errno


def fail_with(processor: Processor, error: int) -> int:
    processor.memory.store(errno_address(processor), error, I32)
    return -1


def processor_count(processor: Processor) -> int:
    return int(processor.freedoms.choose(THE_MACHINE, 4, 2))


def _yield(processor: Processor) -> int:
    processor.scheduler.give_way()
    return 0


MODELS: dict[str, Model] = {
    "pthread_create": _create,
    "pthread_join": _join,
    "pthread_exit": _leave,
    "pthread_self": lambda processor: _id_of(processor.identity),
    "pthread_equal": lambda processor, one, other: int(known(one, "compares") == known(other, "compares")),
    "pthread_key_create": _create_key,
    "pthread_setspecific": _set_specific,
    "pthread_getspecific": lambda processor, key: processor.thread.specifics.get(known(key, "takes for a key"), 0),
    **{f"pthread_{verb}": succeed for verb in ("detach", "key_delete", "setname_np", "setaffinity_np", "sigmask")},
    **{f"pthread_attr_{verb}": succeed for verb in ("init", "destroy", "setdetachstate", "setstacksize")},
    "sched_yield": _yield,
    "__errno_location": errno_address,
    "_ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE": _start_std_thread,
    "_ZNSt6thread4joinEv": lambda processor, thread: _let_go_of(processor, thread, joins=True),
    "_ZNSt6thread6detachEv": lambda processor, thread: _let_go_of(processor, thread, joins=False),
    "_ZNSt6thread20hardware_concurrencyEv": processor_count,
    **{f"_ZNSt6thread6_StateD{kind}Ev": succeed for kind in "12"},
}
