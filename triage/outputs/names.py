"""The names that splitting makes up, in every LLVM and in our splitter. Functions' names are without @ and quotes."""

import re

from splitter.ir.names import bare, canonical

#: What the slots that hold no value of the program are called.
HEADER = ("resume", "destroy")
INDEX = "index"

#: The clones of the switch ABI that are given the frame, and those of them that only destroy it.
DESTROYING_CLONES = (".destroy", ".cleanup")
SWITCH_CLONES = (".resume", *DESTROYING_CLONES)
#: What coro.noop's frame has in the place of both.
NOOP_CLONE = "__NoopCoro_ResumeDestroy"

FRAME_TYPE = re.compile(r"(.+)\.Frame(?:\.\d+)?")
INDEX_ADDRESS = re.compile(r"%index\.addr[.\d]*")
ASYNC_FRAME = re.compile(r"%async\.ctx\.frameptr[.\d]*")
SPILL_ADDRESS = re.compile(r"\.spill\.addr[.\d]*\"?$")
RELOADED_VALUE = re.compile(r"%[-\w$.]+\.reload[.\d]*(?![\w.])")
RESUME_BLOCK = re.compile(r"%resume\.(\d+)")

_CLONE = re.compile(r"(.+?)(?:\.(resume|destroy|cleanup)(?:\.?\d+)?|\.noalloc|T[QY]\d+_)")
_SPILL_OR_RELOAD = re.compile(r"\.(?:spill|reload)(?:\.addr)?[.\d]*$")


def coroutine_of(function: str) -> str:
    """`f` for `f.resume`, for Swift's `fTQ0_`, and for `f` itself."""
    return found[1] if (found := _CLONE.fullmatch(function)) else function


def role_of(function: str) -> str:
    """`resume` for `f.resume` and `f.resume.0`, and likewise `destroy` and `cleanup`. Empty for any other."""
    return (found[2] or "") if (found := _CLONE.fullmatch(function)) else ""


def value_behind(ref: str) -> str:
    """The input's value from which splitting made this one: `%x` for `%x.reload.addr3`. Empty if that had no name."""
    name = _SPILL_OR_RELOAD.sub("", bare(ref))
    return "" if not name or name.isdigit() else canonical(f'%"{name}"')


def is_spill_or_reload(ref: str) -> bool:
    return bool(_SPILL_OR_RELOAD.search(bare(ref)))
