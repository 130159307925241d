"""The start and the end of a process, which has one thread."""

from __future__ import annotations

from typing import TYPE_CHECKING, NoReturn

from splitter.ir.types import I8

from ..data import Datum, known, ones, signed
from ..halts import Exit, NotModelled
from .model import Model

if TYPE_CHECKING:
    from ..machine import Machine


def run_constructors(machine: Machine) -> None:
    for ref in machine.program.listed_functions("@llvm.global_ctors"):
        machine.run(machine.callee_named(ref), [])


def exit_normally(machine: Machine, status: Datum) -> NoReturn:
    while machine.at_exit:
        function, arguments = machine.at_exit.pop()
        machine.run(machine.callee_at(function), arguments)
    for ref in reversed(machine.program.listed_functions("@llvm.global_dtors")):
        machine.run(machine.callee_named(ref), [])
    _exit_at_once(machine, status)


def _exit_at_once(machine: Machine, status: Datum) -> NoReturn:
    raise Exit(f"exits with status {signed(known(status, 'exits with') & ones(32), 32)}")


def _ending(how: str) -> Model:
    def end(machine: Machine, *ignored: Datum) -> NoReturn:
        raise Exit(how)

    return end


def _refusing(what: str) -> Model:
    def refuse(machine: Machine, *ignored: Datum) -> NoReturn:
        raise NotModelled(what)

    return refuse


def _at_exit(machine: Machine, function: Datum, *arguments: Datum) -> int:
    machine.at_exit.append((function, list(arguments[:1])))
    return 0


def _guard_acquire(machine: Machine, guard: Datum) -> int:
    return int(not machine.memory.load(guard, I8))


def _succeed(machine: Machine, *ignored: Datum) -> int:
    return 0


MODELS: dict[str, Model] = {
    "exit": exit_normally,
    "_exit": _exit_at_once,
    "_Exit": _exit_at_once,
    "abort": _ending("aborts"),
    "__assert_fail": _ending("fails an assertion"),
    **dict.fromkeys(("llvm.trap", "llvm.debugtrap", "llvm.ubsantrap"), _ending("traps")),
    **dict.fromkeys(("_ZSt9terminatev", "__std_terminate", "__cxa_call_unexpected"), _ending("calls std::terminate")),
    **dict.fromkeys(("atexit", "__cxa_atexit", "__cxa_thread_atexit"), _at_exit),
    "__cxa_guard_acquire": _guard_acquire,
    "__cxa_guard_release": lambda machine, guard: machine.memory.store(guard, 1, I8),
    "__cxa_guard_abort": _succeed,
    **{f"pthread_mutex_{verb}": _succeed for verb in ("init", "lock", "trylock", "unlock", "destroy")},
    **{f"pthread_cond_{verb}": _succeed for verb in ("init", "signal", "broadcast", "destroy")},
    **{f"pthread_condattr_{verb}": _succeed for verb in ("init", "setclock", "destroy")},
    **dict.fromkeys(("setjmp", "_setjmp", "__sigsetjmp"), _refusing("setjmp")),
}
