"""What did splitting make of each coroutine? Each fact is read when first asked for, and no function is parsed."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from splitter.ir.function import Function
from splitter.ir.module import Module
from splitter.ir.names import NAME, bare, canonical
from splitter.ir.types import StructType

from . import addresses
from .addresses import Addresses
from .frames import Frame, FrameLayout
from .names import DESTROYING_CLONES, FRAME_TYPE, SWITCH_CLONES, coroutine_of

_ALIGNMENT_AND_SIZE = re.compile(r"\(ptr [^%]*align (\d{1,10}) [^%]*dereferenceable\((\d{1,18})\)")
_STORE = re.compile(rf"store (?:i\d+|ptr) ([^,\n]+), ptr (%{NAME})")
_LOADED_POINTER = re.compile(rf"load ptr, ptr (%{NAME})")
_CONSTANT = re.compile(r"-?\d{1,20}")


class Indices(NamedTuple):
    """What the code stores as the number of the suspend point."""

    resumable: set[int]
    final: set[int]
    are_all_constant: bool
    is_ever_done: bool


@dataclass(eq=False, repr=False)
class SplitCoroutine:
    """`functions` are by what each adds to the coroutine's name, and the ramp adds nothing."""

    module: Module
    name: str
    functions: dict[str, Function]
    type_name: str  # of its frame; empty from LLVM 23 on, and after optimisation
    original: Function | None  # before splitting
    _type_users: Callable[[], Mapping[str, list[Function]]]

    @property
    def clones(self) -> dict[str, Function]:
        return {suffix: function for suffix, function in self.functions.items() if suffix}

    @cached_property
    def has_header(self) -> bool:
        """Whether it is of the switch ABI, whose frames start with two function pointers."""
        return any(suffix in self.functions for suffix in SWITCH_CLONES)

    # The frame

    @cached_property
    def addresses(self) -> dict[Function, Addresses]:
        """For each function that uses the frame. Inlining can make that any function."""
        if self.type_name:
            return addresses.by_type(self.type_name, self._type_users().get(self.type_name, ()), self.functions)
        if self.has_header:
            return addresses.by_offset_in_switch_abi(self.name, self.functions)
        return addresses.by_offset_in_other_abis(self.functions)

    @cached_property
    def stated(self) -> tuple[int, int] | None:
        """The frame's size and alignment, as the clones of the switch ABI give them."""
        headers = [self.functions[suffix].header_source for suffix in SWITCH_CLONES if suffix in self.functions]
        found = next(filter(None, map(_ALIGNMENT_AND_SIZE.search, headers)), None)
        return (int(found[2]), int(found[1])) if found else None

    @property
    def _struct(self) -> StructType | None:
        found = self.module.named_type(self.type_name) if self.type_name else None
        return found if isinstance(found, StructType) else None

    @cached_property
    def layout(self) -> FrameLayout:
        layout = FrameLayout(self.module, self.addresses, self.has_header, self.stated)
        if self._struct:
            layout.read_type(self._struct, self.functions.get(""))
        elif self.stated or not self.has_header:
            layout.read_offsets(self.original)
        return layout

    @property
    def frame(self) -> Frame | None:
        """None if no frame is needed, or later passes have left no trace of it."""
        layout = self.layout
        line = self.module.line_of(self.type_name) if self.type_name else 0
        return Frame(layout.size, layout.align, tuple(layout.slots.values()), line) if layout.size else None

    @property
    def frame_size(self) -> int:
        """0 if it is not known, as when nothing tells where the last slot ends."""
        if self.stated:
            return self.stated[0]
        frame = self.frame
        return frame.size if frame and frame.slots[-1].type else 0

    def field_at(self, function: Function, ref: str) -> int | None:
        """The slot that a value of the function is the address of. The frame itself is that of the first."""
        frames, fields = self.addresses.get(function) or Addresses(set(), {})
        return 0 if ref in frames else fields.get(ref)

    # Suspend points

    @cached_property
    def indices(self) -> Indices:
        """A block that clears the resume function marks the coroutine as done, with any index that it stores."""
        resumable: set[int] = set()
        final: set[int] = set()
        are_all_constant, is_ever_done = True, False
        for function in self.addresses if self.has_header else ():
            stored: list[int] = []
            is_done = False
            for value, address in _stores_by_block(function.source):
                if not value:
                    (final if is_done else resumable).update(stored[-1:])
                    resumable.update(stored[:-1])
                    stored, is_done = [], False
                elif (field := self.field_at(function, canonical(address))) == 0 and value == "null":
                    is_done = is_ever_done = True
                elif field is not None and field == self.layout.index_field:
                    value = {"true": "1", "false": "0"}.get(value, value)
                    if _CONSTANT.fullmatch(value):
                        stored.append(int(value))
                    else:
                        are_all_constant = False
        return Indices(resumable, final, are_all_constant, is_ever_done)

    @property
    def suspend_points(self) -> int:
        if not self.has_header:
            return len(self.clones)
        # An exception that leaves the coroutine marks it as done too, but then only a final suspend stores an index.
        resume, destroy = self.functions.get(".resume"), self.functions.get(".destroy")
        may_unwind = resume is not None and ("  resume " in resume.source or "  cleanupret " in resume.source)
        asks_if_done = destroy is not None and any(
            self.field_at(destroy, ref) == 0 for ref in _LOADED_POINTER.findall(destroy.source)
        )
        indices = self.indices
        has_final = indices.final or (indices.is_ever_done and (not may_unwind or asks_if_done))
        return len(indices.resumable) + bool(has_final)

    @property
    def tail_calls(self) -> int:
        """The guaranteed ones. opt leaves a dead copy of the body in the clones that only destroy."""
        running = [function for suffix, function in self.functions.items() if suffix not in DESTROYING_CLONES]
        return sum(function.source.count("musttail call ") for function in running)


def split_coroutines(module: Module, given: Module | None = None) -> dict[str, SplitCoroutine]:
    """By their names without @ and quotes, in the order of the text. `given` is what was split, if it is at hand."""
    originals = {bare(function.ref): function for function in given.definitions} if given else {}
    types = {found[1]: ref for ref in module.names("%") if (found := FRAME_TYPE.fullmatch(bare(ref)))}
    type_users = cache(lambda: _users(module, set(types.values())))
    functions = {bare(function.ref): function for function in module.definitions}
    coroutines: dict[str, SplitCoroutine] = {}
    for name, function in functions.items():
        ramp = coroutine_of(name)
        if ramp == name and not (name in types and types[name] in function.source):
            continue
        if ramp not in coroutines:
            own = {"": functions[ramp]} if ramp in functions else {}
            coroutines[ramp] = SplitCoroutine(module, ramp, own, types.get(ramp, ""), originals.get(ramp), type_users)
        coroutines[ramp].functions[name.removeprefix(ramp)] = function
    return coroutines


def _stores_by_block(source: str) -> Iterator[tuple[str, str]]:
    """Each store's value and address. Two empty strings follow the last of a block."""
    position = 0
    for store in _STORE.finditer(source):
        between = source[position : store.start()]
        if "\n\n" in between or "  br " in between:
            yield "", ""
        yield store[1], store[2]
        position = store.end()
    yield "", ""


def _users(module: Module, types: set[str]) -> dict[str, list[Function]]:
    """The functions that mention each type. One that seems to, and does not, does no harm."""

    def stems(text: str) -> set[str]:
        return {part[part.rfind("%") + 1 :].lstrip('"') for part in text.split(".Frame")[:-1]}

    mentions = defaultdict(list)
    for function in module.definitions:
        for stem in stems(function.source):
            mentions[stem].append(function)
    return {type_name: mentions[max(stems(type_name), key=len)] for type_name in types}
