"""Where does the address of a local go? Changing any of its users invalidates the answer.

A local is an alloca or a byval argument. Its aliases are the values that may hold its address. It escapes where the
address goes somewhere that cannot be followed: into an integer, into memory, or to a function that may keep it.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from splitter.ir.function import Function
from splitter.ir.instructions import CALLS, Instruction
from splitter.ir.intrinsics import FORWARDING_INTRINSICS, NOCAPTURE_INTRINSICS
from splitter.ir.module import Module
from splitter.ir.reading.attributes import attribute_argument
from splitter.ir.types import ArrayType, FloatType, IntType, Type
from splitter.ir.values import Argument, Global, Integer, Value

Users = Mapping[Value, Sequence[Instruction]]

FORWARDING = frozenset(
    {"getelementptr", "bitcast", "addrspacecast", "freeze", "phi", "select"}
    | {"insertvalue", "extractvalue", "insertelement", "extractelement", "shufflevector"}
)
READ_ONLY = frozenset({"load", "icmp", "getelementptr", "bitcast", "addrspacecast", "phi", "select"})
_HARMLESS_LIBRARY_FUNCTIONS = frozenset(
    {"@printf", "@fprintf", "@sprintf", "@snprintf", "@puts", "@fputs", "@fread", "@fwrite", "@read", "@write"}
    | {"@strlen", "@strnlen", "@strcmp", "@strncmp", "@memcmp", "@atoi", "@atol"}
)
_NUMBERS = (IntType, FloatType)
_MAX_CALL_DEPTH = 3
# Every local that is stored in a variable follows all its loads, so past this many the address counts as escaped.
_MAX_VARIABLE_USES = 128


class PointerUses:
    """If it `looks_into_callees`, their bodies are read, a few calls deep, to see whether they keep the address."""

    def __init__(self, module: Module, value: Value, users: Users, looks_into_callees: bool, depth: int = 0) -> None:
        self.value = value
        self.aliases: dict[Value, None] = {value: None}
        #: Of the local and its aliases, lifetime markers aside.
        self.users: list[Instruction] = []
        self.escapes: list[Instruction] = []
        #: The escapes, and the stores to variables, whose loads are followed: all that can outlast an SSA value.
        self.exposures: list[Instruction] = []
        self.starts: list[Instruction] = []
        self.ends: list[Instruction] = []
        self._module = module
        self._looks_into_callees = looks_into_callees
        self._depth = depth

        waiting = [value]
        for alias in waiting:
            for user in users.get(alias, ()):
                if user.intrinsic == "lifetime.start":
                    self.starts.append(user)
                elif user.intrinsic == "lifetime.end":
                    self.ends.append(user)
                else:
                    self.users.append(user)
                    for found in self._follow(alias, user, users):
                        if found not in self.aliases and not isinstance(found.type, _NUMBERS):
                            self.aliases[found] = None
                            waiting.append(found)

    def _follow(self, alias: Value, user: Instruction, users: Users) -> Sequence[Instruction]:
        """The aliases that this use makes. Notes an escape."""
        opcode = user.opcode
        if opcode == "load":
            return ()
        if opcode in FORWARDING or user.intrinsic in FORWARDING_INTRINSICS:
            return (user,)
        if opcode == "store":
            if user.value is not alias:
                return ()
            if (loads := _loads_of_plain_variable(user.pointer, users)) is not None:
                self.exposures.append(user)
                return loads
        elif opcode in CALLS:
            if user.intrinsic in NOCAPTURE_INTRINSICS or not self._may_capture(user, alias):
                return ()
        elif opcode in ("cmpxchg", "atomicrmw"):
            if alias is user.pointer and user.operands.count(alias) == 1:
                return ()
        elif opcode not in ("ptrtoint", "ptrtoaddr", "ret"):
            return ()
        self.escapes.append(user)
        self.exposures.append(user)
        return ()

    def _may_capture(self, call: Instruction, alias: Value) -> bool:
        called = call.callee
        callee = self._module.function(called.ref) if type(called) is Global else None
        for position, argument in enumerate(call.arguments):
            if argument is not alias or _is_nocapture(call.form.argument_attributes[position]):
                continue
            if callee is None or self._parameter_may_capture(callee, position):
                return True
        return bool(call.form.bundles) and alias in call.bundle_operands

    def _parameter_may_capture(self, callee: Function, position: int) -> bool:
        can_look_inside = self._looks_into_callees and self._depth < _MAX_CALL_DEPTH and not callee.is_declaration
        if self._looks_into_callees and callee.is_declaration and callee.ref in _HARMLESS_LIBRARY_FUNCTIONS:
            return False
        if not can_look_inside and "capture" not in callee.header_source:
            return True  # spares reading the header
        if position >= len(callee.header.arguments):
            return True
        parameter = callee.header.arguments[position]
        if _is_nocapture(tuple(parameter.attributes)):
            return False
        return not can_look_inside or bool(
            PointerUses(self._module, parameter, callee.users(), True, self._depth + 1).escapes
        )


@lru_cache(maxsize=256)
def _is_nocapture(attributes: tuple[str, ...]) -> bool:
    return any(each == "nocapture" or each.startswith(("captures(none)", "byval")) for each in attributes)


def _loads_of_plain_variable(address: Value, users: Users) -> list[Instruction] | None:
    """If `address` is an alloca that is only ever loaded and stored, the loads that can bring a pointer back."""
    if not isinstance(address, Instruction) or address.opcode != "alloca" or len(users[address]) > _MAX_VARIABLE_USES:
        return None
    loads = []
    for user in users[address]:
        if user.opcode == "load" and not isinstance(user.type, _NUMBERS):
            loads.append(user)
        elif not user.intrinsic.startswith("lifetime.") and (user.opcode != "store" or user.value is address):
            return None
    return loads


class Local(PointerUses):
    """`type` covers all its elements, and is None if their number is known only at run time."""

    def __init__(self, module: Module, value: Instruction | Argument, users: Users) -> None:
        self.type: Type | None
        if isinstance(value, Argument):
            self.type = element = module.parse_type(attribute_argument(value.attributes, "byval") or "")
            self.align = int(attribute_argument(value.attributes, "align") or module.layout.alignment(element))
        else:
            element = value.form.element_type
            count = value.count
            if "vscale" in element.text or not (count is None or isinstance(count, Integer)):
                self.type = None
            else:
                self.type = element if count is None or count.value == 1 else ArrayType(max(count.value, 0), element)
            self.align = value.form.align or (module.layout.preferred_alignment(element) if self.type else 1)
        super().__init__(module, value, users, looks_into_callees=self.type is None)
        #: Those of its `users`.
        self.blocks = {user.block for user in self.users}


def local_values(function: Function) -> list[Instruction | Argument]:
    copied = [each for each in function.header.arguments if attribute_argument(each.attributes, "byval")]
    allocas = [each for block in function.blocks for each in block.instructions if each.opcode == "alloca"]
    return [*copied, *allocas]
