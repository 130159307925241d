"""The costs of one coroutine, as they are stored. Results outlive an upgrade, so a new field needs a default."""

import re
from collections.abc import Sequence

import msgspec

LONGEST_QUOTED = 120
_INLINE_NAMESPACE = re.compile(r"(?<=std::)__\w+::")
_STRING = re.compile(r"std::basic_(string|string_view)<char, std::char_traits<char>(?:, std::allocator<char>)? ?>")


def shortened(name: str) -> str:
    """The standard library's names as its users write them."""
    return _STRING.sub(r"std::\1", _INLINE_NAMESPACE.sub("", name).replace("[abi:cxx11]", ""))


def quoted(words: object) -> str:
    """In every sentence about costs, backticks stand around the user's own words, and nowhere else."""
    text = shortened(str(words)).replace("`", "'")
    return f"`{text}`" if len(text) <= LONGEST_QUOTED else f"`{text[: LONGEST_QUOTED - 1]}…`"


class Place(msgspec.Struct, frozen=True, array_like=True):
    """In the source. The path is empty where nothing tells."""

    path: str = ""
    line: int = 0

    def __bool__(self) -> bool:
        return bool(self.path and self.line)

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self else ""


class Member(msgspec.Struct, frozen=True, omit_defaults=True):
    """Something that a frame holds."""

    what: str  # "`total`", "a temporary `Wait`", "the promise"
    size: int
    variable: str = ""  # its name, if it stands on the line of `place`
    place: Place = Place()
    why: str = ""  # followed by the place of `suspend`, if there is one
    suspend: Place = Place()
    is_temporary: bool = False


class Slot(msgspec.Struct, frozen=True):
    """Members whose lives do not overlap share one, and the largest comes first."""

    offset: int
    size: int
    members: tuple[Member, ...]


class Calls(msgspec.Struct, frozen=True, omit_defaults=True):
    """Those of a coroutine in one function. That may have them only by inlining, and then has no `sites`."""

    caller: str
    place: Place
    sites: tuple[Place, ...] = ()
    elided: int = 0
    allocations: int = 0  # frames that its code, as it is compiled, still takes from the heap


class Transfers(msgspec.Struct, frozen=True):
    """How the resume function resumes other coroutines."""

    tail_calls: int  # the guaranteed ones
    plain_calls: int


class DebugInfo(msgspec.Struct, frozen=True):
    """What a debugger that stops in the resume function is told of the frame and of the variables in it."""

    has_frame_type: bool
    described: tuple[str, ...]
    undescribed: tuple[str, ...]


class Cost(msgspec.Struct, frozen=True, omit_defaults=True):
    key: str  # the same in every file that instantiates it
    symbol: str
    name: str
    place: Place
    frame_size: int
    slots: tuple[Slot, ...] = ()
    is_whole: bool = False  # the slots account for the size, so their offsets hold and the rest is padding
    calls: tuple[Calls, ...] = ()
    transfers: Transfers | None = None  # None without symmetric transfer, or without a resume function
    stack_size: int | None = None  # of the resume function
    debug_info: DebugInfo | None = None

    @property
    def padding(self) -> int:
        return max(self.frame_size - sum(slot.size for slot in self.slots), 0)


def encode(costs: Sequence[Cost]) -> str:
    return msgspec.json.encode(costs).decode()


def decode(stored: str) -> list[Cost]:
    return msgspec.json.decode(stored, type=list[Cost])
