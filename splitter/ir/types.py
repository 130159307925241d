"""IR types. Two types are equal when they are spelled alike; typed pointers are read as `ptr`."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache


class Type:
    """A type with no parts, such as `void`, and the base of all others."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __str__(self) -> str:
        return self.text

    __repr__ = __str__


class IntType(Type):
    def __init__(self, bits: int) -> None:
        super().__init__(f"i{bits}")
        self.bits = bits


class FloatType(Type):
    def __init__(self, text: str, bits: int) -> None:
        super().__init__(text)
        self.bits = bits


class PointerType(Type):
    def __init__(self, address_space: int = 0) -> None:
        super().__init__(f"ptr addrspace({address_space})" if address_space else "ptr")
        self.address_space = address_space


class ArrayType(Type):
    def __init__(self, count: int, element: Type) -> None:
        super().__init__(f"[{count} x {element}]")
        self.count = count
        self.element = element


class VectorType(Type):
    def __init__(self, count: int, element: Type, scalable: bool = False) -> None:
        super().__init__(f"<{'vscale x ' if scalable else ''}{count} x {element}>")
        self.count = count
        self.element = element
        self.scalable = scalable


class StructType(Type):
    def __init__(self, fields: Sequence[Type], packed: bool = False) -> None:
        braces = f"{{ {', '.join([field.text for field in fields])} }}" if fields else "{}"
        super().__init__(f"<{braces}>" if packed else braces)
        self._fields = tuple(fields)
        self._packed = packed

    @property
    def fields(self) -> tuple[Type, ...]:
        return self._fields

    @property
    def packed(self) -> bool:
        return self._packed


class NamedStruct(StructType):
    """`%name`, whose body is read when first asked for. Asking an opaque type for it is an IRError."""

    def __init__(self, ref: str, read_body: Callable[[], StructType]) -> None:
        self.text = ref
        self._read_body = read_body

    @cached_property
    def body(self) -> StructType:
        return self._read_body()

    @property
    def fields(self) -> tuple[Type, ...]:
        return self.body.fields

    @property
    def packed(self) -> bool:
        return self.body.packed


class FunctionType(Type):
    def __init__(self, result: Type, parameters: Sequence[Type], variadic: bool = False) -> None:
        listed = [parameter.text for parameter in parameters] + (["..."] if variadic else [])
        super().__init__(f"{result} ({', '.join(listed)})")
        self.result = result
        self.parameters = tuple(parameters)
        self.variadic = variadic


@lru_cache(maxsize=256)
def int_type(bits: int) -> IntType:
    return IntType(bits)


def member_type(aggregate: Type, index: int) -> Type | None:
    """The type of one member of a struct, array or vector; None if there is no such member."""
    if isinstance(aggregate, StructType):
        return aggregate.fields[index] if 0 <= index < len(aggregate.fields) else None
    if isinstance(aggregate, ArrayType | VectorType):
        return aggregate.element
    return None


VOID = Type("void")
LABEL = Type("label")
TOKEN = Type("token")
METADATA = Type("metadata")
PTR = PointerType()
I1 = int_type(1)
I8 = int_type(8)
I32 = int_type(32)
I64 = int_type(64)

FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 80, "fp128": 128, "ppc_fp128": 128}

KEYWORD_TYPES: dict[str, Type] = {
    **{simple.text: simple for simple in (VOID, LABEL, TOKEN, METADATA, PTR, I1, I8, I32, I64, Type("x86_amx"))},
    **{text: FloatType(text, bits) for text, bits in FLOAT_BITS.items()},
    "x86_mmx": VectorType(1, I64),
}
