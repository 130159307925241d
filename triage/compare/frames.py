"""What did splitting make of each coroutine? Read from an output's text, without parsing any function.

A frame is the type `%f.Frame`. Its slots are named by the instructions that address them (`%x.reload.addr`). Where
later passes have turned those into byte offsets, the offsets that the clones use stand for the slots.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from splitter.ir.function import Function
from splitter.ir.layout import DataLayout
from splitter.ir.module import Module
from splitter.ir.names import NAME, bare, canonical
from splitter.ir.types import I8, ArrayType, StructType

from .results import Frame, Slot, Split

HEADER = ("resume", "destroy")
INDEX = "index"

_FRAME_TYPE = re.compile(r"(.+)\.Frame(?:\.\d+)?")
_CLONE = re.compile(r"(.+?)(\.(?:resume(?:\.\d+)?|destroy|cleanup|noalloc)|T[QY]\d+_)")
_FIELD = re.compile(rf"(%{NAME}) = getelementptr [a-z ]*(%{NAME}), ptr[^,]*, i\d+ 0, i32 (\d{{1,9}})")
_BYTES = re.compile(rf"(%{NAME}) = getelementptr [a-z ]*i8, ptr (%{NAME}), i\d+ (\d{{1,18}})")
_ROLE = re.compile(r"(?:\.spill|\.reload)?\.addr[.\d]*$")
_POINTER_USE = re.compile(
    rf"ptr(toint ptr)? (?:[a-z_ ]*align (\d{{1,10}}) )?[\w() ]*(%{NAME})(?:, align (\d{{1,10}}))?"
)
_ALLOCA = re.compile(rf"(%{NAME}) = alloca (.*), align (\d{{1,10}})")
_STORE_OR_BRANCH = re.compile(rf"store (?:i\d+|ptr) (-?\d{{1,20}}|true|false|null), ptr (%{NAME})|\n\n|  br ")
_INDEX_ADDRESS = re.compile(r"%index\.addr[.\d]*")
_DISPATCH = re.compile(rf"(%{NAME}) = load i\d+, ptr (%{NAME}),.*\s+switch i\d+ \1,")
_FRAME_ARGUMENT = re.compile(rf"\(ptr [^%]*align (\d{{1,10}}) [^%]*dereferenceable\((\d{{1,18}})\)[^%]* (%{NAME})\)")
_PROMISE_OFFSET = re.compile(r"getelementptr inbounds i8, ptr [^,\n]+, i32 -?(\d{1,9})")


@dataclass
class FrameFacts:
    """One coroutine in one output. Dictionaries and sets are by field number."""

    name: str
    functions: dict[str, Function] = field(default_factory=dict)  # by what each adds to the name; the ramp adds nothing
    type_name: str = ""
    users: set[str] = field(default_factory=set)  # the functions that address its slots
    size: int = 0
    align: int = 0
    line: int = 0
    slots: dict[int, Slot] = field(default_factory=dict)
    wanted_alignment: dict[int, int] = field(default_factory=dict)  # the most that anything asks of a slot
    fixed: set[int] = field(default_factory=set)  # the slots that other code finds by their offset
    index_field: int | None = None
    indices: set[int] = field(default_factory=set)  # of the suspend points that can be resumed
    final_indices: set[int] = field(default_factory=set)
    is_ever_done: bool = False

    @property
    def has_header(self) -> bool:
        """Whether it is of the switch ABI, whose frames start with two function pointers."""
        return ".resume" in self.functions or ".destroy" in self.functions

    def guaranteed_alignment(self, offset: int) -> int:
        return min(offset & -offset or self.align, self.align)

    def split(self) -> Split:
        frame = Frame(self.size, self.align, tuple(self.slots.values()), self.line) if self.size else None
        # opt leaves a dead copy of the body in the clones that only destroy.
        running = [function for suffix, function in self.functions.items() if suffix not in (".destroy", ".cleanup")]
        tail_calls = sum(function.source.count("musttail call ") for function in running)
        return Split(tuple(sorted(filter(None, self.functions))), self._suspend_points(), tail_calls, frame)

    def _suspend_points(self) -> int:
        if not self.has_header:
            return len(self.functions.keys() - {""})
        # An exception that leaves the coroutine marks it as done too, but then only a final suspend stores an index.
        resume = self.functions[".resume"].source if ".resume" in self.functions else ""
        may_unwind = "  resume " in resume or "  cleanupret " in resume
        destroy = self.functions[".destroy"].source if ".destroy" in self.functions else ""
        has_final = self.final_indices or (
            self.is_ever_done and (not may_unwind or "load ptr, ptr %ResumeFn" in destroy)
        )
        return len(self.indices) + bool(has_final)


def read_frames(module: Module, text: str) -> dict[str, FrameFacts]:
    """By the coroutine's name, in the order of the text."""
    functions = {bare(function.ref): function for function in module.definitions}
    types = {found[1]: ref for ref in module.names("%") if (found := _FRAME_TYPE.fullmatch(bare(ref)))}
    addresses = _addresses(module)
    coroutines: dict[str, FrameFacts] = {}
    for name, function in functions.items():
        if found := _CLONE.fullmatch(name):
            coroutines.setdefault(found[1], FrameFacts(found[1])).functions[found[2]] = function
        elif name in types and types[name] in addresses:
            coroutines.setdefault(name, FrameFacts(name))
    for name, facts in coroutines.items():
        facts.type_name = types.get(name, "")
        if name in functions:
            facts.functions[""] = functions[name]

    promise_offsets = {int(offset) for offset in _PROMISE_OFFSET.findall(text)}
    layout = module.layout
    for facts in coroutines.values():
        struct = module.named_type(facts.type_name) if facts.type_name else None
        if isinstance(struct, StructType):
            facts.line = module.line_of(facts.type_name)
            _FrameReader(facts, addresses[facts.type_name]).read(struct, layout, promise_offsets)
        elif facts.has_header:
            _read_byte_offsets(facts, layout.pointer_bits() // 8)
    return coroutines


def coroutine_of(function: str) -> str:
    """`f` for `f.resume`, and for `f` itself."""
    return found[1] if (found := _CLONE.fullmatch(function)) else function


def _addresses(module: Module) -> defaultdict[str, dict[Function, dict[str, int]]]:
    """For each struct type and function, the field that each instruction addresses."""
    found: defaultdict[str, dict[Function, dict[str, int]]] = defaultdict(dict)
    for function in module.definitions:
        if ".Frame" in function.source:
            for ref, type_name, number in _FIELD.findall(function.source):
                found[canonical(type_name)].setdefault(function, {})[ref] = int(number)
    return found


def _value_name(address: str) -> str:
    """`%x` for `%x.reload.addr7`; empty if the value had no name."""
    name = _ROLE.sub("", bare(address))
    return "" if not name or name.isdigit() else canonical(f'%"{name}"')


def _number(constant: str) -> int:
    return int({"true": "1", "false": "0"}.get(constant, constant))


def _frame_argument(function: Function | None) -> tuple[int, int, str] | None:
    found = function and _FRAME_ARGUMENT.search(function.source.partition("\n")[0])
    return (int(found[1]), int(found[2]), found[3]) if found else None


class _FrameReader:
    def __init__(self, facts: FrameFacts, addresses: dict[Function, dict[str, int]]) -> None:
        self.facts = facts
        self.addresses = addresses
        self.names: dict[int, dict[str, None]] = {}
        self.wanted: dict[int, int] = defaultdict(int)
        self.realigned: set[int] = set()  # their address is rounded up at run time, into the padding that follows

    def read(self, struct: StructType, layout: DataLayout, promise_offsets: set[int]) -> None:
        facts = self.facts
        facts.users = {function.ref for function in self.addresses}
        for function, fields in self.addresses.items():
            self._read_uses(function, fields)
        stated = _frame_argument(facts.functions.get(".resume"))
        if stated:
            facts.align, facts.size, _ = stated
        else:  # the frame lies in memory that is the caller's, and its alignment shows only in how it is used
            ends = [
                offset + layout.size(type_) for offset, type_ in zip(layout.offsets(struct), struct.fields, strict=True)
            ]
            facts.align, facts.size = max([1, *self.wanted.values()]), max(ends, default=0)
        if facts.has_header:
            self._read_suspend_points()
        self._lay_out(struct, layout)
        if facts.has_header:
            promises = [each.field for each in facts.slots.values() if "promise" in f"{each.type}{each.values}".lower()]
            addressed = [each.field for each in facts.slots.values() if each.offset in promise_offsets and each.size]
            facts.fixed = {*range(len(HEADER)), *promises[:1], *addressed}

    def _read_uses(self, function: Function, fields: dict[str, int]) -> None:
        for ref, number in fields.items():
            self.names.setdefault(number, {})[_value_name(ref)] = None
        for to_integer, promised, ref, accessed in _POINTER_USE.findall(function.source):
            if ref in fields:
                self.wanted[fields[ref]] = max(self.wanted[fields[ref]], int(promised or 0), int(accessed or 0))
                if to_integer:
                    self.realigned.add(fields[ref])

    def _index_field(self) -> int | None:
        """By its name, or where names were discarded, as what a clone switches on."""
        for fields in self.addresses.values():
            for ref, number in fields.items():
                if _INDEX_ADDRESS.fullmatch(ref):
                    return number
        for function, fields in self.addresses.items():
            if function is not self.facts.functions.get("") and (dispatch := _DISPATCH.search(function.source)):
                return fields.get(dispatch[2])
        return None

    def _read_suspend_points(self) -> None:
        facts = self.facts
        facts.index_field = self._index_field()
        for function, fields in self.addresses.items():
            frame = _frame_argument(function)
            is_done = False
            for value, address in _STORE_OR_BRANCH.findall(function.source):
                if value == "null" and (fields.get(address) == 0 or (frame and address == frame[2])):
                    is_done = facts.is_ever_done = True
                elif not value:
                    is_done = False
                elif value != "null" and address in fields and fields[address] == facts.index_field:
                    number = _number(value)
                    (facts.final_indices if is_done else facts.indices).add(number)

    def _lay_out(self, struct: StructType, layout: DataLayout) -> None:
        facts = self.facts
        offsets = [*layout.offsets(struct), facts.size]
        is_padding = [
            isinstance(type_, ArrayType) and type_.element == I8 and number not in self.names
            for number, type_ in enumerate(struct.fields)
        ]
        by_name, by_type = self._left_allocas()
        for number, type_ in enumerate(struct.fields):
            if is_padding[number]:
                continue
            values = self._values(number)
            left = [by_name.get(value, 0) for value in values] if values else [by_type.get(type_.text, 0)]
            wanted = max(1 if struct.packed else layout.alignment(type_), self.wanted[number], *left)
            size = layout.size(type_)
            if number in self.realigned and is_padding[number + 1 : number + 2] == [True]:
                size += layout.size(struct.fields[number + 1])
            align = min(wanted, facts.guaranteed_alignment(offsets[number]))
            facts.slots[number] = Slot(number, offsets[number], size, align, type_.text, values)
            facts.wanted_alignment[number] = wanted

    def _values(self, number: int) -> tuple[str, ...]:
        if self.facts.has_header and number < len(HEADER):
            return (HEADER[number],)
        return (INDEX,) if number == self.facts.index_field else tuple(filter(None, self.names.get(number, ())))

    def _left_allocas(self) -> tuple[dict[str, int], dict[str, int]]:
        """LLVM leaves an alloca in the ramp when it moves it to the frame, and only that tells its alignment."""
        by_name: dict[str, int] = {}
        by_type: dict[str, int] = defaultdict(int)
        ramp = self.facts.functions.get("")
        for ref, type_, align in _ALLOCA.findall(ramp.source if ramp else ""):
            by_name[ref] = int(align)
            by_type[type_] = max(by_type[type_], int(align))
        return by_name, by_type


def _read_byte_offsets(facts: FrameFacts, pointer_size: int) -> None:
    """Each slot is taken to reach up to the next one, since nothing says where it ends."""
    names: dict[int, dict[str, None]] = {0: {HEADER[0]: None}, pointer_size: {HEADER[1]: None}}
    for function in facts.functions.values():
        if stated := _frame_argument(function):
            facts.align, facts.size, frame = stated
            for ref, base, offset in _BYTES.findall(function.source):
                if base == frame and pointer_size < int(offset) < facts.size:
                    names.setdefault(int(offset), {})[INDEX if ref.startswith("%index.addr") else _value_name(ref)] = (
                        None
                    )
            indices = re.findall(r"store i\d+ (-?\d{1,20}|true|false), ptr %index\.addr", function.source)
            facts.indices.update(map(_number, indices))
    if facts.size:
        for offset, end in pairwise([*sorted(names), facts.size]):
            values = tuple(filter(None, names[offset]))
            facts.slots[offset] = Slot(offset, offset, end - offset, facts.guaranteed_alignment(offset), "", values)
