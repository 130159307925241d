"""The machine: a processor, and what each name or address stands for: compiled code, a model, or the world."""

from __future__ import annotations

from functools import partial
from typing import TypeAlias

from splitter.ir.function import Function
from splitter.ir.instructions import Block
from splitter.ir.names import bare

from . import library, variadic
from .code import Code, Segment, Site
from .compiling import compile_segment
from .coroutines.instance import Coroutines
from .data import Datum, known
from .halts import UndefinedBehaviour, UndefinedKind
from .library.heap import Heap
from .library.model import Declined, Model
from .library.objects import image
from .library.printing import STREAMS
from .memory import Allocation, Storage
from .processor import Callee, Conditions, Processor, World
from .program import Program, variable_behind
from .threads import Thrown
from .unwinding import CatchObjects

#: Callees by name and by address, and the entry points.
_Compiled: TypeAlias = tuple[dict[str, Callee], dict[int, Callee], dict[int, Callee]]
#: Objects of the outside world of which only the first pointer is known, each with what that points to.
_FIRST_WORDS = STREAMS | {library.ARGUMENTS: f"@{library.PROGRAM_NAME}"}


class Machine(Processor):
    """`replaced` has functions of the module for which a model stands in, each with the model's name."""

    def __init__(self, program: Program, is_strict: bool, replaced: dict[str, str] | None = None) -> None:
        super().__init__(program, is_strict)
        self.memory.on_miss = self._make_static
        self._replaced = replaced or {}
        #: A pedantic run has code of its own.
        self._compiled: dict[bool, _Compiled] = {False: ({}, {}, {}), True: ({}, {}, {})}

    def reset(self, world: World, conditions: Conditions) -> None:
        super().reset(world, conditions)
        self._callees, self._callees_by_address, self.entry_points = self._compiled[self.is_pedantic]
        #: Those that the run has touched, by their symbols.
        self.globals: dict[str, Allocation] = {}
        self.coroutines = self.state_of(Coroutines)
        self.heap = self.state_of(Heap)
        self.catch_objects = self.state_of(CatchObjects)

    def callee_named(self, ref: str) -> Callee:
        if ref not in self._callees:
            self._callees[ref] = self._resolve(ref)
        return self._callees[ref]

    def _resolve(self, ref: str) -> Callee:
        if ref[0] != "@":
            is_idle = library.is_idle_assembly(ref)  # all that is no symbol is inline assembly
            return (lambda site, arguments: self.deliver(None)) if is_idle else partial(self._call_unknown, ref, None)
        function = self.program.function(ref)
        if function is None and self.program.variable(ref) is not None:
            return lambda site, arguments: self.callee_at(self.program.address_of(ref))(site, arguments)
        if function is not None and not function.is_declaration and ref not in self._replaced:
            callee = self._lazily_compiled(function)
            return partial(self._call_variadic, callee) if "@llvm.va_start" in function.source else callee
        model = library.model_for(self.program, self._replaced.get(ref) or bare(ref), function)
        unknown = partial(self._call_unknown, ref, function)
        return partial(self._call_model, model, unknown) if model else unknown

    def compile(self, code: Code, segment: Segment, block: Block, position: int) -> None:
        compile_segment(code, segment, block, position)

    def _lazily_compiled(self, function: Function) -> Callee:
        code: Code | None = None

        def call(site: Site, arguments: list[Datum]) -> Segment:
            nonlocal code
            if code is None:
                code = Code(self, function, self.compile)
                if function.module is self.program.module:
                    self._owners.update(dict.fromkeys(function.blocks, function.ref))
            return self.enter(code, site, arguments)

        return call

    def _call_variadic(self, callee: Callee, site: Site, arguments: list[Datum]) -> Segment | None:
        entry = callee(site, arguments)
        variadic.lay_out(self, site, arguments)
        return entry

    def _call_model(self, model: Model, unknown: Callee, site: Site, arguments: list[Datum]) -> Segment | None:
        try:
            return self.deliver(library.fitted(self.layout, site, model(self, *arguments)))
        except Declined:
            return unknown(site, arguments)
        except Thrown as thrown:
            return self.unwind(thrown)

    def _call_unknown(self, name: str, function: Function | None, site: Site, arguments: list[Datum]) -> Segment | None:
        try:
            return self.deliver(self.world.call(name, function, site, arguments))
        except Thrown as thrown:
            return self.unwind(thrown)

    def callee_at(self, address: Datum) -> Callee:
        if callee := self._callees_by_address.get(address) or self.entry_points.get(address):
            return callee
        space = self.program.space
        if known(address, "calls") in space.outside:
            return partial(self._call_unknown, f"the function pointer {address - space.outside.start >> 16}", None)
        name = space.symbol_at(address)
        if name is None or space.known_address(name) != address or not self._is_function(name):
            if address == 0:
                raise UndefinedBehaviour(UndefinedKind.NULL, "calls a null pointer", verb="calls")
            raise UndefinedBehaviour(UndefinedKind.BAD_CALL, "calls an address at which there is no function")
        callee = self._callees_by_address[address] = self.callee_named(name)
        return callee

    def _is_function(self, ref: str) -> bool:
        """The libraries' vtables name functions that the module does not."""
        return bool(self.program.function(ref) or (ref[0] == "@" and library.model_for(self.program, ref[1:], None)))

    def _make_static(self, address: int) -> None:
        if address in self.program.space.outside:
            self.world.make_object(address)
        elif (name := self.program.space.symbol_at(address)) and name not in self.globals:
            self._make_global(name)

    def _make_global(self, symbol: str) -> None:
        program, name = self.program, variable_behind(symbol)
        variable = program.variable(name) if name[0] == "@" else None
        is_defined = variable is not None and variable.initializer is not None
        if not is_defined and (static := library.static_for(program, name.removeprefix("@"))):
            self._define(symbol, image(self, static.words), static.is_constant)
        elif variable is not None and variable.initializer is not None:
            data = self.conditions.initializers.get(name) or program.image(variable.initializer)
            self._define(symbol, data, variable.kind == "constant")
        elif variable is not None or name in _FIRST_WORDS:
            allocation = self.globals[symbol] = Allocation(Storage.GLOBAL, program.address_of(symbol), 0, 1)
            allocation.name = name
            self.world.adopt(allocation)
            if name in _FIRST_WORDS:
                self.memory.store(allocation.base, program.address_of(_FIRST_WORDS[name]))

    def _define(self, symbol: str, data: bytes | bytearray, is_constant: bool) -> None:
        allocation = self.globals[symbol] = Allocation(Storage.GLOBAL, self.program.address_of(symbol), len(data), 1)
        allocation.name = variable_behind(symbol)
        allocation.put(0, data)
        self.memory.map(allocation, allocation.size)
        self.charge(allocation.size)
        if is_constant:
            allocation.write_limit = -1
