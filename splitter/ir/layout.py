"""Sizes, alignments and offsets of types, in bytes, under a module's `target datalayout`."""

import re
from collections.abc import Iterator

from .errors import IRError
from .types import ArrayType, FloatType, IntType, PointerType, StructType, Type, VectorType, int_type

DEFAULTS = "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32:64-f16:16-f32:32-f64:64-f128:128-v64:64-v128:128-a:0:64"
# The target extension types that are laid out as pointers.
_HANDLE = re.compile(r'target\("(?:dx\.|spirv\.)(?!Type"|Padding"|Layout"|Literal"|IntegralConstant")')


def align_up(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


def _natural_alignment(bits: int) -> int:
    return 1 << max((bits + 7) // 8 - 1, 0).bit_length()


class DataLayout:
    def __init__(self, specification: str = "") -> None:
        self.big_endian = False
        #: Those of allocas, globals and functions, by their letters.
        self.address_spaces = dict.fromkeys("AGP", 0)
        self._pointers: dict[int, tuple[int, int]] = {}  # address space: bits, alignment
        self._rules: dict[str, dict[int, tuple[int, int]]] = {"i": {}, "f": {}, "v": {}, "a": {}}
        self._measured: dict[str, tuple[int, int]] = {}
        self._offsets: dict[str, tuple[int, ...]] = {}
        self._address_counts: dict[str, int] = {}
        for rule in f"{DEFAULTS}-{specification}".split("-"):
            try:
                self._apply(rule)
            except (ValueError, IndexError):
                raise IRError(f"cannot read '{rule}' in the target datalayout") from None
        self.stack_address_space = self.address_spaces["A"]
        self.program_address_space = self.address_spaces["P"]

    def _apply(self, rule: str) -> None:
        letter = rule[:1]
        if letter == "E":
            self.big_endian = True
        elif letter in self.address_spaces:
            self.address_spaces[letter] = int(rule[1:])
        elif letter == "p":
            space, bits, alignment, *_ = rule[1:].split(":")
            self._pointers[int(space.lstrip("ue") or 0)] = (int(bits), max(int(alignment) // 8, 1))
        elif letter in self._rules:
            bits, *alignments = rule[1:].split(":")
            required, preferred = int(alignments[0]) // 8, int(alignments[-1]) // 8
            self._rules[letter][int(bits or 0)] = (max(required, 1), max(preferred, 1))

    def pointer_bits(self, address_space: int = 0) -> int:
        return self._pointer(address_space)[0]

    def pointer_integer(self, address_space: int = 0) -> IntType:
        """The integer type that holds a pointer."""
        return int_type(self.pointer_bits(address_space))

    def bits(self, type_: Type) -> int:
        """How many bits of a value matter."""
        if isinstance(type_, IntType | FloatType):
            return type_.bits
        if isinstance(type_, PointerType):
            return self.pointer_bits(type_.address_space)
        if _HANDLE.match(type_.text):
            return self.pointer_bits()
        if isinstance(type_, VectorType) and not type_.scalable:
            return type_.count * self.bits(type_.element)
        if isinstance(type_, StructType | ArrayType):
            return self.size(type_) * 8
        raise IRError(f"the type {type_} has no fixed size")

    def store_size(self, type_: Type) -> int:
        """How many bytes a store may write."""
        return (self.bits(type_) + 7) // 8

    def size(self, type_: Type) -> int:
        """The distance between neighbours in an array, which is also what an alloca takes."""
        return (self._measured.get(type_.text) or self._measure(type_))[0]

    def alignment(self, type_: Type) -> int:
        """What the ABI requires: the default for loads, stores and struct fields."""
        return (self._measured.get(type_.text) or self._measure(type_))[1]

    def preferred_alignment(self, type_: Type) -> int:
        """The default for allocas and globals."""
        while isinstance(type_, ArrayType):
            type_ = type_.element
        if isinstance(type_, StructType):
            return max(self.alignment(type_), self._rules["a"][0][1])
        return self._scalar_alignments(type_)[1]

    def offsets(self, struct: StructType) -> tuple[int, ...]:
        """Where each field starts."""
        self.size(struct)
        return self._offsets[struct.text]

    def address_count(self, type_: Type) -> int:
        """How many parts of a value can hold an address: its pointers, and its integers of their width."""
        if isinstance(type_, VectorType):
            return type_.count * self.address_count(type_.element)
        if isinstance(type_, StructType | ArrayType):
            self.size(type_)
            return self._address_counts[type_.text]
        return isinstance(type_, PointerType) or (isinstance(type_, IntType) and type_.bits == self.pointer_bits())

    def members(self, type_: Type) -> Iterator[tuple[int, Type]]:
        """Those of a struct, array or vector, each with its offset."""
        if isinstance(type_, StructType):
            yield from zip(self.offsets(type_), type_.fields, strict=True)
        elif isinstance(type_, ArrayType | VectorType):
            yield from ((position * self.size(type_.element), type_.element) for position in range(type_.count))

    def _pointer(self, address_space: int) -> tuple[int, int]:
        return self._pointers.get(address_space) or self._pointers[0]

    def _scalar_alignments(self, type_: Type) -> tuple[int, int]:
        if isinstance(type_, PointerType) or _HANDLE.match(type_.text):
            alignment = self._pointer(getattr(type_, "address_space", 0))[1]
            return alignment, alignment
        bits = self.bits(type_)
        if isinstance(type_, IntType):
            rules = self._rules["i"]
            return rules[min((width for width in rules if width >= bits), default=max(rules))]
        natural = _natural_alignment(bits)
        return self._rules["f" if isinstance(type_, FloatType) else "v"].get(bits, (natural, natural))

    def _measure(self, root: Type) -> tuple[int, int]:
        """Works from the leaves up without recursion, since named structs can nest to any depth."""
        waiting = [root]
        opened: set[str] = set()
        while waiting:
            type_ = waiting[-1]
            if type_.text in self._measured:
                waiting.pop()
            elif unmeasured := [part for part in _parts(type_) if part.text not in self._measured]:
                if type_.text in opened:
                    raise IRError(f"the type {type_} contains itself")
                opened.add(type_.text)
                waiting.extend(unmeasured)
            else:
                self._measured[type_.text] = self._measure_from_parts(type_)
        return self._measured[root.text]

    def _measure_from_parts(self, type_: Type) -> tuple[int, int]:
        if isinstance(type_, ArrayType):
            self._address_counts[type_.text] = type_.count * self.address_count(type_.element)
            return type_.count * self.size(type_.element), self.alignment(type_.element)
        if not isinstance(type_, StructType):
            alignment = self._scalar_alignments(type_)[0]
            return align_up(self.store_size(type_), alignment), alignment
        offsets = []
        end, strictest = 0, 1
        fields, packed = type_.fields, type_.packed
        for field in fields:
            size, alignment = self._measured[field.text]
            if packed:
                alignment = 1
            offsets.append(align_up(end, alignment))
            end = offsets[-1] + size
            strictest = max(strictest, alignment)
        self._offsets[type_.text] = tuple(offsets)
        self._address_counts[type_.text] = sum(map(self.address_count, fields))
        if not packed:
            strictest = max(strictest, self._rules["a"][0][0])
        return align_up(end, strictest), strictest


def _parts(type_: Type) -> tuple[Type, ...]:
    if isinstance(type_, StructType):
        return type_.fields
    return (type_.element,) if isinstance(type_, ArrayType) else ()
