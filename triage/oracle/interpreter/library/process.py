"""The start and the end of a process."""

from typing import NoReturn

from ..data import Datum, known, ones, signed
from ..halts import ABORTS, FAILED_ASSERTION, TERMINATES, Exit, exits_with
from ..processor import Processor
from .model import Model, refusing
from .threads import call_in_reverse


class _ExitHandlers(list[tuple[int, list[Datum]]]):
    """Each function with its arguments."""


def run_constructors(processor: Processor) -> None:
    for ref in processor.program.listed_functions("@llvm.global_ctors"):
        processor.run(processor.callee_named(ref), [])


def exit_normally(processor: Processor, status: Datum) -> NoReturn:
    call_in_reverse(processor, processor.thread.at_exit)
    call_in_reverse(processor, processor.state_of(_ExitHandlers))
    for ref in reversed(processor.program.listed_functions("@llvm.global_dtors")):
        processor.run(processor.callee_named(ref), [])
    _exit_at_once(processor, status)


def _exit_at_once(processor: Processor, status: Datum) -> NoReturn:
    raise Exit(exits_with(signed(known(status, "exits with") & ones(32), 32)))


def _ending(how: str) -> Model:
    def end(processor: Processor, *ignored: Datum) -> NoReturn:
        raise Exit(how)

    return end


def _at_exit(processor: Processor, function: Datum, *arguments: Datum) -> int:
    processor.state_of(_ExitHandlers).append((function, list(arguments[:1])))
    return 0


def _at_thread_exit(processor: Processor, function: Datum, argument: Datum, *ignored: Datum) -> int:
    processor.thread.at_exit.append((function, [argument]))
    return 0


MODELS: dict[str, Model] = {
    "exit": exit_normally,
    "_exit": _exit_at_once,
    "_Exit": _exit_at_once,
    **dict.fromkeys(("abort", "__cxa_pure_virtual", "__cxa_deleted_virtual"), _ending(ABORTS)),
    **dict.fromkeys(("__assert_fail", "_ZSt21__glibcxx_assert_failPKciS0_S0_"), _ending(FAILED_ASSERTION)),
    **dict.fromkeys(("llvm.trap", "llvm.debugtrap", "llvm.ubsantrap"), _ending("traps")),
    **dict.fromkeys(("_ZSt9terminatev", "__std_terminate", "__cxa_call_unexpected"), _ending(TERMINATES)),
    **dict.fromkeys(("atexit", "__cxa_atexit"), _at_exit),
    "__cxa_thread_atexit": _at_thread_exit,
    "_tlv_atexit": _at_thread_exit,
    **dict.fromkeys(("setjmp", "_setjmp", "__sigsetjmp"), refusing("setjmp")),
}
