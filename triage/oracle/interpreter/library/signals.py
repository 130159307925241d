"""Setting up for signals, which event loops and test frameworks do. None is ever delivered."""

from ..addresses import PAGE
from ..data import Datum
from ..halts import NotModelled
from ..processor import Processor
from .model import Model, refusing, succeed
from .threads import processor_count

_SET_SIZE, _ACTION_SIZE, _STACK_SIZE = 128, 152, 24
#: The page size, and the sizes of a stack for signals.
_SETTINGS = {30: PAGE, 249: 2048, 250: 8192}
_PROCESSORS, _PROCESSORS_ONLINE = 83, 84


def _clearing_last(size: int) -> Model:
    """For a function whose last argument, unless it is null, receives a structure."""

    def clear(processor: Processor, *arguments: Datum) -> int:
        if arguments[-1]:
            processor.memory.write(arguments[-1], bytes(size))
        return 0

    return clear


def _sysconf(processor: Processor, name: Datum) -> int:
    if name in (_PROCESSORS, _PROCESSORS_ONLINE):
        return processor_count(processor)
    if name not in _SETTINGS:
        raise NotModelled(f"the setting {name} of sysconf")
    return _SETTINGS[name]


MODELS: dict[str, Model] = {
    **dict.fromkeys(("sigemptyset", "sigfillset", "sigprocmask", "pthread_sigmask"), _clearing_last(_SET_SIZE)),
    "sigaction": _clearing_last(_ACTION_SIZE),
    "sigaltstack": _clearing_last(_STACK_SIZE),
    "sysconf": _sysconf,
    "raise": refusing("a signal"),
}
MODELS |= dict.fromkeys(("sigaddset", "sigdelset", "signal"), succeed)
