"""The globals that code outside the module can name, and so read and write at any call."""

from splitter.ir.header import Variable
from splitter.ir.types import ArrayType, FloatType, IntType, StructType, Type, VectorType

from ..interpreter.machine import Machine
from ..interpreter.memory import Allocation
from ..interpreter.program import Program, remembered

#: Other modules need not see these, or have a copy of their own.
_PRIVATE_LINKAGES = ("private", "internal", "linkonce", "weak", "available_externally", "appending", "unnamed_addr")


def _is_public(variable: Variable) -> bool:
    return variable.kind == "global" and not any(word.startswith(_PRIVATE_LINKAGES) for word in variable.linkage)


def public_globals(machine: Machine) -> list[tuple[Allocation, int]]:
    """Those that the run has touched. Each comes with its size if any contents will do for it, and otherwise 0."""
    found = []
    for allocation in machine.globals.values():
        variable = machine.program.variable(allocation.name)
        if variable is not None and _is_public(variable):
            type_ = variable.value_type
            is_free = _holds_only_numbers(type_) and allocation.name not in machine.conditions.initializers
            found.append((allocation, machine.layout.store_size(type_) if is_free and not allocation.guests else 0))
    return found


def touch_small_public_globals(machine: Machine) -> None:
    """A global is made when it is first used. These are looked at even if only the output writes them."""
    for ref in _small_public_globals(machine.program):
        machine.memory.find(machine.program.address_of(ref))


@remembered
def _small_public_globals(program: Program) -> list[str]:
    variables = filter(None, map(program.module.variable, program.module.names("@")))
    return [each.ref for each in variables if _is_public(each) and isinstance(each.value_type, IntType | FloatType)]


def _holds_only_numbers(type_: Type) -> bool:
    if isinstance(type_, StructType):
        return bool(type_.fields) and all(map(_holds_only_numbers, type_.fields))
    if isinstance(type_, ArrayType | VectorType):
        return _holds_only_numbers(type_.element)
    return isinstance(type_, IntType | FloatType)
