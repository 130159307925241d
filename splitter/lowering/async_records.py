"""An "async function pointer": a global `<{ i32, i32 }>` with a function's relative address and its context's size."""

from splitter.ir.module import Module
from splitter.ir.printing import variable_text
from splitter.ir.types import IntType, StructType
from splitter.ir.values import Aggregate, Constant, Integer, Value


def _members(module: Module, record: Value) -> list[Value] | None:
    variable = module.variable(record.ref)
    if variable is None or variable.initializer is None or not isinstance(variable.value_type, StructType):
        return None
    if isinstance(variable.initializer, Aggregate):
        return list(variable.initializer.members)
    fields = variable.value_type.fields
    return [Integer(each, 0) if isinstance(each, IntType) else Constant(each, "zeroinitializer") for each in fields]


def context_size(module: Module, record: Value) -> int | None:
    """None if this is not such a record."""
    members = _members(module, record) or []
    return members[1].value if len(members) > 1 and isinstance(members[1], Integer) else None


def set_context_size(module: Module, record: Value, size: int) -> None:
    variable, members = module.variable(record.ref), _members(module, record)
    assert variable and members and isinstance(variable.value_type, StructType)
    members[1] = Constant(members[1].type, str(size))
    braces = f"{{ {', '.join(member.typed for member in members)} }}"
    variable.initializer = Constant(variable.value_type, f"<{braces}>" if variable.value_type.packed else braces)
    module.set_piece(record.ref, variable_text(variable))
