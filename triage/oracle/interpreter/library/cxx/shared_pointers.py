"""The little of std::shared_ptr that is compiled: the lock behind its atomic functions."""

from ..model import Model, succeed
from ..objects import Static, address_of, call

_MUTEX = "shared_ptr.mutex"


def _on_mutex(function: str) -> Model:
    return lambda processor, *ignored: call(processor, function, address_of(processor, _MUTEX))


MODELS: dict[str, Model] = {
    **{f"_ZNSt10_Sp_lockerC1E{pointers}": _on_mutex("pthread_mutex_lock") for pointers in ("PKv", "PKvS1_")},
    "_ZNSt10_Sp_lockerD1Ev": _on_mutex("pthread_mutex_unlock"),
    "_ZNSt19_Sp_make_shared_tag5_S_eqERKSt9type_info": succeed,
}
STATICS = {_MUTEX: Static([bytes(64)], is_constant=False)}
