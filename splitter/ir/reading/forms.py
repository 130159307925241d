"""Reads the text of one instruction, from its opcode to its attachments, into a `Form`."""

from collections.abc import Callable

from ..instructions import BINARY_OPERATIONS, CASTS, Form
from ..types import (
    I1,
    LABEL,
    METADATA,
    PTR,
    TOKEN,
    FunctionType,
    StructType,
    Type,
    VectorType,
    member_type,
)
from ..values import Constant
from .attributes import read_attributes, read_convention, read_parameter
from .constants import read_constant
from .cursor import Cursor
from .types import pointer_into, read_address_space, read_type

_FLAGS = frozenset(
    {"nuw", "nsw", "nusw", "exact", "disjoint", "nneg", "samesign", "inbounds", "volatile", "atomic", "weak"}
    | {"fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc", "inalloca", "swifterror"}
)
_ORDERINGS = frozenset({"unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"})
_TAIL_MARKERS = frozenset({"tail", "musttail", "notail"})


class FormReader:
    """After `read`, `names` has the operands that the text gives by name: `%x`, `@f`, `!5`."""

    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self.form = Form()
        self.names: list[str] = []
        self._start = cursor.position
        self._flags: list[str] = []
        self._types = self.form.operand_types
        self._holes: list[tuple[int, int]] = []
        self._constants: list[tuple[int, Constant]] = []

    def read(self) -> Form:
        cursor, form = self.cursor, self.form
        if cursor.token in _TAIL_MARKERS:
            self._flags.append(cursor.take())
        read_rest = FormReader._debug_record if cursor.token.startswith("#dbg_") else _READERS.get(cursor.token)
        if read_rest is None:
            raise cursor.expected("an instruction")
        form.opcode = cursor.take()
        while cursor.token in _FLAGS:
            self._flags.append(cursor.take())
        read_rest(self)
        form.stretches = form.stretches or cursor.stretches(self._start, self._holes)
        form.flags = frozenset(self._flags)
        form.names_a_type = cursor.since(self._start).count("%") > sum(name[0] == "%" for name in self.names)
        form.constants = tuple(self._constants)
        return form

    # Parts that many instructions share

    def _value(self, type_: Type) -> None:
        cursor = self.cursor
        start, token = cursor.position, cursor.token
        if (token[:1] in "%@" and len(token) > 1) or (token[:1] == "!" and token[1:].isdigit()):
            self.names.append(cursor.take())
            self.form.named_types.append(type_)
        else:
            self._constants.append((len(self._types), read_constant(cursor, type_)))
        self._types.append(type_)
        self._holes.append((start, cursor.position))

    def _typed_value(self) -> Type:
        type_ = read_type(self.cursor)
        self._value(type_)
        return type_

    def _typed_values(self, count: int) -> list[Type]:
        types = [self._typed_value()]
        while len(types) < count:
            self.cursor.expect(",")
            types.append(self._typed_value())
        return types

    def _block(self) -> None:
        """A successor. They are the last operands of every terminator but a switch."""
        self.cursor.expect("label")
        if self.form.edges.stop is not None:
            self.form.edges = slice(len(self._types), None)
        self._block_name()

    def _block_name(self) -> None:
        if self.cursor.token[:1] != "%":
            raise self.cursor.expected("the name of a block")
        self._value(LABEL)

    def _blocks(self) -> None:
        for _ in self.cursor.items("["):
            self._block()

    def _more(self) -> bool:
        """Takes a comma, unless it begins the attachments."""
        return self.cursor.token == "," and self.cursor.peek()[:1] != "!" and self.cursor.accept(",")

    def _ordering_and_alignment(self) -> None:
        cursor = self.cursor
        if cursor.accept("syncscope"):
            for _ in cursor.items("("):
                cursor.take()
        while cursor.token in _ORDERINGS:
            self._flags.append(cursor.take())
        if self._more():
            cursor.expect("align")
            self._alignment()

    def _alignment(self) -> None:
        self.form.align = self.cursor.number()
        if self.form.align.bit_count() != 1:
            raise self.cursor.error("an alignment must be a power of two")

    def _unwind_target(self) -> None:
        self.cursor.expect("unwind")
        if self.cursor.accept("to"):
            self.cursor.expect("caller")
        else:
            self._flags.append("unwinds")
            self._block()

    # Terminators

    def _nothing(self) -> None:
        pass

    def _ret(self) -> None:
        if self.cursor.token == "void" and self.cursor.peek() != "(":
            self.cursor.take()
        else:
            self._typed_value()

    def _br(self) -> None:
        if self.cursor.token != "label":
            self._typed_value()
            self.cursor.expect(",")
            self._block()
            self.cursor.expect(",")
        self._block()

    def _switch(self) -> None:
        cursor = self.cursor
        type_ = self._typed_value()
        cursor.expect(",")
        self._block()
        cursor.expect("[")
        while not cursor.accept("]"):
            if read_type(cursor) != type_ or cursor.token[:1] in "%@":
                raise cursor.expected(f"a constant of type {type_}")
            self._value(type_)
            cursor.expect(",")
            self._block()
        self.form.stretches = (f"switch {type_} ", ", label ", "")
        self.form.edges = slice(1, None, 2)

    def _indirectbr(self) -> None:
        self._typed_value()
        self.cursor.expect(",")
        self._blocks()

    def _resume(self) -> None:
        self._typed_value()

    # Exception handling

    def _landingpad(self) -> None:
        self.form.type = read_type(self.cursor)
        if self.cursor.accept("cleanup"):
            self._flags.append("cleanup")
        while self.cursor.token in ("catch", "filter"):
            self.form.clauses += (self.cursor.take(),)
            self._typed_value()

    def _within(self) -> None:
        self.form.type = TOKEN
        self.cursor.expect("within")
        self._value(TOKEN)

    def _catchswitch(self) -> None:
        self._within()
        self._blocks()
        self._unwind_target()

    def _funclet_pad(self) -> None:
        self._within()
        for _ in self.cursor.items("["):
            self._typed_value()

    def _catchret(self) -> None:
        self.cursor.expect("from")
        self._value(TOKEN)
        self.cursor.expect("to")
        self._block()

    def _cleanupret(self) -> None:
        self.cursor.expect("from")
        self._value(TOKEN)
        self._unwind_target()

    # Arithmetic

    def _unary(self) -> None:
        self.form.type = self._typed_value()

    def _binary(self) -> None:
        self._unary()
        self.cursor.expect(",")
        self._value(self.form.type)

    def _comparison(self) -> None:
        self.form.predicate = self.cursor.take()
        self._binary()
        compared = self.form.type
        self.form.type = VectorType(compared.count, I1, compared.scalable) if isinstance(compared, VectorType) else I1

    def _cast(self) -> None:
        self._typed_value()
        self.cursor.expect("to")
        self.form.type = read_type(self.cursor)

    def _select(self) -> None:
        self.form.type = self._typed_values(3)[1]

    def _phi(self) -> None:
        cursor = self.cursor
        self.form.type = read_type(cursor)
        self.form.stretches = (cursor.since(self._start),)
        while cursor.accept("["):
            self._value(self.form.type)
            cursor.expect(",")
            self._block_name()
            cursor.expect("]")
            if not self._more():
                break

    # Aggregates and vectors

    def _member(self, aggregate: Type) -> Type:
        member: Type | None = aggregate
        while member is not None and self._more():
            self.form.indices += (self.cursor.number(),)
            member = member_type(member, self.form.indices[-1])
        if member is None or not self.form.indices:
            raise self.cursor.error(f"{aggregate} has no such member")
        return member

    def _extractvalue(self) -> None:
        self.form.type = self._member(self._typed_value())

    def _insertvalue(self) -> None:
        self.form.type = self._typed_values(2)[0]
        self._member(self.form.type)

    def _vector(self, type_: Type) -> VectorType:
        if not isinstance(type_, VectorType):
            raise self.cursor.error(f"{self.form.opcode} needs a vector, not {type_}")
        return type_

    def _extractelement(self) -> None:
        self.form.type = self._vector(self._typed_values(2)[0]).element

    def _insertelement(self) -> None:
        self.form.type = self._vector(self._typed_values(3)[0])

    def _shufflevector(self) -> None:
        source, _, mask = map(self._vector, self._typed_values(3))
        self.form.type = VectorType(mask.count, source.element, mask.scalable)

    # Memory

    def _alloca(self) -> None:
        cursor = self.cursor
        self.form.element_type = read_type(cursor)
        self.form.type = PTR
        while self._more():
            if cursor.accept("align"):
                self._alignment()
            elif cursor.token == "addrspace":
                self.form.type = pointer_into(read_address_space(cursor))
            else:
                self._typed_value()

    def _load(self) -> None:
        self.form.type = read_type(self.cursor)
        self.cursor.expect(",")
        self._typed_value()
        self._ordering_and_alignment()

    def _store(self) -> None:
        self._typed_values(2)
        self._ordering_and_alignment()

    def _cmpxchg(self) -> None:
        self.form.type = StructType([self._typed_values(3)[1], I1])
        self._ordering_and_alignment()

    def _atomicrmw(self) -> None:
        self.form.predicate = self.cursor.take()
        self.form.type = self._typed_values(2)[1]
        self._ordering_and_alignment()

    def _getelementptr(self) -> None:
        self.form.element_type = read_type(self.cursor)
        self.cursor.expect(",")
        result = self._typed_value()
        while self._more():
            index = self._typed_value()
            if isinstance(index, VectorType) and not isinstance(result, VectorType):
                result = VectorType(index.count, result, index.scalable)
        self.form.type = result

    def _va_arg(self) -> None:
        self._typed_value()
        self.cursor.expect(",")
        self.form.type = read_type(self.cursor)

    # Calls

    def _call(self) -> None:
        cursor, form = self.cursor, self.form
        form.convention = read_convention(cursor)
        form.return_attributes = read_attributes(cursor)
        stated = read_type(cursor)
        if cursor.token.startswith("@llvm.dbg.") and form.opcode == "call":
            self._debug_operands(cursor.take().removeprefix("@llvm.dbg."))
            form.attributes = read_attributes(cursor, _AFTER_CALL)
            return
        self._value(PTR)
        for _ in cursor.items("("):
            if not cursor.accept("..."):
                self._argument()
        form.function_type = stated if isinstance(stated, FunctionType) else FunctionType(stated, self._types[1:])
        form.type = form.function_type.result
        form.attributes = read_attributes(cursor, _AFTER_CALL)
        if cursor.token == "[":
            self._bundles()

    def _argument(self) -> None:
        cursor = self.cursor
        if cursor.token == "metadata" and cursor.peek()[:1] != "!":
            cursor.take()
        type_, attributes = read_parameter(cursor)
        self.form.argument_attributes += (attributes,)
        self._value(type_)

    def _bundles(self) -> None:
        for _ in self.cursor.items("["):
            tag = self.cursor.take().strip('"')
            count = len([self._typed_value() for _ in self.cursor.items("(")])
            self.form.bundles += ((tag, count),)

    def _invoke(self) -> None:
        self._call()
        self.cursor.expect("to")
        self._block()
        self.cursor.expect("unwind")
        self._block()

    def _callbr(self) -> None:
        self._call()
        self.cursor.expect("to")
        self._block()
        self._blocks()

    # Debug records, and the calls that stood for them before LLVM 19

    def _debug_record(self) -> None:
        self._flags.append("record")
        self._debug_operands(self.form.opcode.removeprefix("#dbg_"))
        if len(self._types) < 2 or self._types[-1] is not METADATA:
            raise self.cursor.error("a debug record must end with its location")

    def _debug_operands(self, kind: str) -> None:
        cursor = self.cursor
        self.form.opcode = "debug"
        self.form.predicate = kind
        for _ in cursor.items("("):
            cursor.accept("metadata")
            if cursor.accept("!DIArgList"):
                self.form.list_length = len([self._typed_value() for _ in cursor.items("(")])
            elif cursor.token[:1] == "!":
                self._value(METADATA)
            else:
                self._typed_value()


_READERS: dict[str, Callable[[FormReader], None]] = {
    **dict.fromkeys(BINARY_OPERATIONS, FormReader._binary),
    **dict.fromkeys(CASTS, FormReader._cast),
    "alloca": FormReader._alloca,
    "atomicrmw": FormReader._atomicrmw,
    "br": FormReader._br,
    "call": FormReader._call,
    "callbr": FormReader._callbr,
    "catchpad": FormReader._funclet_pad,
    "catchret": FormReader._catchret,
    "catchswitch": FormReader._catchswitch,
    "cleanuppad": FormReader._funclet_pad,
    "cleanupret": FormReader._cleanupret,
    "cmpxchg": FormReader._cmpxchg,
    "extractelement": FormReader._extractelement,
    "extractvalue": FormReader._extractvalue,
    "fcmp": FormReader._comparison,
    "fence": FormReader._ordering_and_alignment,
    "fneg": FormReader._unary,
    "freeze": FormReader._unary,
    "getelementptr": FormReader._getelementptr,
    "icmp": FormReader._comparison,
    "indirectbr": FormReader._indirectbr,
    "insertelement": FormReader._insertelement,
    "insertvalue": FormReader._insertvalue,
    "invoke": FormReader._invoke,
    "landingpad": FormReader._landingpad,
    "load": FormReader._load,
    "phi": FormReader._phi,
    "resume": FormReader._resume,
    "ret": FormReader._ret,
    "select": FormReader._select,
    "shufflevector": FormReader._shufflevector,
    "store": FormReader._store,
    "switch": FormReader._switch,
    "unreachable": FormReader._nothing,
    "va_arg": FormReader._va_arg,
}
_AFTER_CALL = frozenset(_READERS) | _TAIL_MARKERS | {"to", "uselistorder"}
