"""A module as the machine sees it: its symbols, and the values of its constants."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, NamedTuple, TypeVar, cast

from splitter.ir.function import Function
from splitter.ir.header import Variable
from splitter.ir.instructions import Instruction
from splitter.ir.layout import DataLayout
from splitter.ir.module import Module
from splitter.ir.names import bare, canonical
from splitter.ir.types import ArrayType, StructType, Type, VectorType
from splitter.ir.values import Aggregate, BlockAddress, ByteString, Expression, Float, Global, Integer, Value
from triage.outputs.names import coroutine_of, role_of

from . import floats, operations
from .addresses import MOST_BYTES, OUTSIDE_STRIDE, AddressSpace
from .data import POISON, UNDEF, Datum, ones
from .encoding import encode
from .halts import NotModelled

Question = TypeVar("Question", bound=Callable[..., Any])

MAIN = "@main"
LOCAL_LINKAGES = frozenset({"private", "internal"})
_THREAD_SUFFIX = re.compile(r" of thread \d+$")


def remembered(question: Question) -> Question:
    """For a function of a `Program` or a `Code`. Unlike `cache`, it lets the answers go when that goes."""

    @wraps(question)
    def answer(owner: Any, *subjects: object) -> Any:
        key = (question, subjects)
        if key not in owner.notes:
            owner.notes[key] = question(owner, *subjects)
        return owner.notes[key]

    return cast(Question, answer)


class CloneName(NamedTuple):
    coroutine: str
    role: str


class Program:
    """`original` is the module that this one was made from. It supplies the bodies that an optimiser has dropped
    because the linker would find them elsewhere."""

    def __init__(self, module: Module, layout: DataLayout, space: AddressSpace, original: Module) -> None:
        self.module = module
        self.layout = layout
        self.space = space
        self.original = original
        #: For `remembered`.
        self.notes: dict[object, Any] = {}

    @classmethod
    def alone(cls, module: Module) -> Program:
        return cls(module, module.layout, AddressSpace(module.layout, module), module)

    def function(self, ref: str) -> Function | None:
        function = self.module.function(ref)
        if function is None or function.is_declaration:
            return self.original.function(ref) or function
        return function

    def variable(self, ref: str) -> Variable | None:
        variable = self.module.variable(ref)
        if variable is None or variable.initializer is None:
            return self.original.variable(ref) or variable
        return variable

    @property
    def main(self) -> Function | None:
        function = self.module.function(MAIN)
        return None if function is None or function.is_declaration else function

    @cached_property
    def coroutines(self) -> dict[str, Function]:
        """Those that are not split yet."""
        return {
            function.ref: function
            for function in self.module.definitions
            if "@llvm.coro.begin" in function.source
            and (has_coroutine_body(function) or "presplitcoroutine" in function.attributes)
            and any(call.intrinsic.startswith("coro.begin") for call in function.intrinsic_calls())
        }

    @cached_property
    def retcon_allocators(self) -> dict[str, str]:
        """The functions that retcon coroutines get and return memory by, each with its counterpart in C."""
        ids = [call for function in self.original.definitions for call in _retcon_ids(function)]
        return {call.allocator.ref: "malloc" for call in ids} | {call.deallocator.ref: "free" for call in ids}

    def clone_name(self, ref: str) -> CloneName | None:
        """For `@f.resume`, if splitting made it: `@f` and "resume"."""
        role = "" if ref in self.original else role_of(bare(ref))
        return CloneName(canonical(f'@"{coroutine_of(bare(ref))}"'), role) if role else None

    def origin_of(self, function: Function) -> Function | None:
        """For a ramp or another part of a split coroutine, the coroutine as it was."""
        if function.module is self.original or function.ref in self.coroutines:
            return None
        clone = self.clone_name(function.ref)
        return self._unsplit.get(clone.coroutine if clone else function.ref)

    @cached_property
    def _unsplit(self) -> dict[str, Function]:
        return {each.ref: each for each in self.original.definitions if has_coroutine_body(each)}

    def prototypes_of(self, coroutine: Function) -> list[Function]:
        """What a retcon coroutine's continuations are to look like."""
        return [function for call in _retcon_ids(coroutine) if (function := self.original.function(call.prototype.ref))]

    def resume_conventions(self, coroutine: Function) -> set[str]:
        """LLVM 22 makes the parts of a switch coroutine fastcc, and later versions leave them with C's convention."""
        if "@llvm.coro.id.async" in coroutine.source:
            return {coroutine.header.convention}
        return {prototype.header.convention for prototype in self.prototypes_of(coroutine)} or {"", "fastcc"}

    def address_of(self, ref: str) -> int:
        """Of any name: those that the module does not have stand for code of the interpreter's own."""
        variable = self.variable(variable_behind(ref)) if ref[0] == "@" else None
        if variable is not None and variable.kind == "alias" and variable.initializer is not None:
            return int(self.constant(variable.initializer))
        if (address := self.space.known_address(ref)) is not None:
            return address
        if variable is None:
            return self.space.add_symbol(ref, 0)
        size = self.layout.size(variable.value_type) if variable.initializer else OUTSIDE_STRIDE
        if size > MOST_BYTES:
            raise NotModelled(f"a global as large as {variable.ref}")
        return self.space.add_symbol(ref, size)

    def is_thread_local(self, address: Datum) -> bool:
        name = self.space.symbol_at(address) if type(address) is int else None
        variable = self.variable(name) if name and name[0] == "@" else None
        return variable is not None and any(word.startswith("thread_local") for word in variable.linkage)

    def on_thread(self, address: int, thread: int) -> int:
        """For an address in thread 0's copy of a variable, the same place in another thread's."""
        if not thread:
            return address
        name = self.space.symbol_at(address) or ""
        return address - self.address_of(name) + self.address_of(f"{name} of thread {thread}")

    def constant(self, value: Value) -> Datum:
        if isinstance(value, Integer):
            return value.value & ones(self.layout.bits(value.type))
        if isinstance(value, Global):
            return self.address_of(value.ref)
        if isinstance(value, Float):
            return floats.literal(value.ref, value.type.text)
        if isinstance(value, Aggregate):
            return tuple(self.constant(member) for member in value.members)
        if isinstance(value, ByteString):
            return tuple(value.content)
        if isinstance(value, BlockAddress):
            return self.block_address(value.function, value.block)
        if isinstance(value, Expression):
            return self._expression(value)
        if value.ref in ("undef", "poison"):
            return UNDEF if value.ref == "undef" else POISON
        return zero(value.type)

    def block_address(self, function: str, block: str) -> int:
        return self.address_of(f"block {block} of {function}")

    def _expression(self, value: Expression) -> Datum:
        first = self.constant(value.source)
        if value.opcode == "getelementptr":
            offset, varying = operations.address_arithmetic(self.layout, value.element_type, value.indices)
            operation = operations.address_operation(self.layout, value.type, offset, varying)
            return operation.apply(first, *[self.constant(index) for index, _ in varying])
        if value.opcode == "splat":
            return (first,) * operations.count_of(value.type)
        if value.opcode in ("dso_local_equivalent", "no_cfi"):
            return first
        if value.opcode not in operations.OPCODES:
            raise NotModelled(f"the constant expression {value.opcode}")
        source, predicate = value.source.type, "".join(value.flags[-1:])
        operation = operations.operation_for(self.layout, value.opcode, source, value.type, frozenset(), predicate)
        return operation.apply(*map(self.constant, value.operands))

    def image(self, value: Value) -> bytearray:
        """An initializer as it stands in the executable, where padding and undef are zero."""
        data = bytearray(self.layout.size(value.type))
        if isinstance(value, ByteString):
            data[:] = value.content
        elif isinstance(value, Aggregate) and isinstance(value.type, StructType | ArrayType):
            for (offset, _), member in zip(self.layout.members(value.type), value.members, strict=True):
                part = self.image(member)
                data[offset : offset + len(part)] = part
        elif value.ref not in ("zeroinitializer", "undef", "poison"):
            encoded, _ = encode(self.layout, value.type, self.constant(value))
            data[: len(encoded)] = encoded
        return data

    def listed_functions(self, ref: str) -> list[str]:
        """Those of `@llvm.global_ctors` or `@llvm.global_dtors`, by priority."""
        variable = self.module.variable(ref)
        if variable is None or not isinstance(variable.initializer, Aggregate):
            return []
        entries = [entry.members for entry in variable.initializer.members if isinstance(entry, Aggregate)]
        return [entry[1].ref for entry in sorted(entries, key=lambda entry: int(self.constant(entry[0])))]


def variable_behind(symbol: str) -> str:
    """The name in the module, if the symbol is a thread's copy of a variable."""
    return _THREAD_SUFFIX.sub("", symbol)


def _retcon_ids(function: Function) -> list[Instruction]:
    calls = function.intrinsic_calls() if "@llvm.coro.id.retcon" in function.source else []  # spares parsing the others
    return [call for call in calls if call.intrinsic.startswith("coro.id.retcon")]


def base_of(address: Value) -> Value:
    while isinstance(address, Instruction) and address.opcode in ("getelementptr", "bitcast", "addrspacecast"):
        address = address.source
    return address


def compared_integers(function: Function) -> list[int]:
    """The constants at which its branches turn, in order."""
    tests = [each for each in function.instructions() if each.opcode in ("icmp", "switch")]
    return sorted({operand.value for test in tests for operand in test.operands if isinstance(operand, Integer)})


def is_split_id(coro_id: Instruction) -> bool:
    """Whether it belongs to a coroutine that has been split: then its last argument lists the parts."""
    return coro_id.intrinsic == "coro.id" and ".resumers" in coro_id.resumers.ref


def has_coroutine_body(function: Function) -> bool:
    """Whether it has intrinsics that splitting removes."""
    if "@llvm.coro." not in function.source:
        return False
    return any(call.intrinsic.startswith(("coro.suspend", "coro.end")) for call in function.intrinsic_calls())


def zero(type_: Type) -> Datum:
    if not isinstance(type_, StructType | ArrayType | VectorType):
        return 0
    if isinstance(type_, StructType):
        return tuple(zero(field) for field in type_.fields)
    return (zero(type_.element),) * operations.count_of(type_)
