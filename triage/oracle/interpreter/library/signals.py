"""Setting up for signals, which event loops and test frameworks do. None is ever delivered."""

from ..addresses import PAGE
from ..data import Datum
from ..halts import NotModelled
from ..processor import Processor
from .model import Model, succeed
from .threads import PROCESSORS

_SET_SIZE, _ACTION_SIZE, _STACK_SIZE = 128, 152, 24
#: The page size, the processors that there are and that are on, and the sizes of a stack for signals.
_SETTINGS = {30: PAGE, 83: PROCESSORS, 84: PROCESSORS, 249: 2048, 250: 8192}


def _clearing_last(size: int) -> Model:
    """For a function whose last argument, unless it is null, receives a structure."""

    def clear(processor: Processor, *arguments: Datum) -> int:
        if arguments[-1]:
            processor.memory.write(arguments[-1], bytes(size))
        return 0

    return clear


def _sysconf(processor: Processor, name: Datum) -> int:
    if name not in _SETTINGS:
        raise NotModelled(f"the setting {name} of sysconf")
    return _SETTINGS[name]


def _raise(processor: Processor, signal: Datum) -> None:
    raise NotModelled("a signal")


MODELS: dict[str, Model] = {
    **dict.fromkeys(("sigemptyset", "sigfillset", "sigprocmask", "pthread_sigmask"), _clearing_last(_SET_SIZE)),
    **dict.fromkeys(("sigaddset", "sigdelset", "signal"), succeed),
    "sigaction": _clearing_last(_ACTION_SIZE),
    "sigaltstack": _clearing_last(_STACK_SIZE),
    "sysconf": _sysconf,
    "raise": _raise,
}
