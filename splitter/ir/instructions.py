"""Instructions and blocks.

An instruction is a `Form`, which is all that its text says apart from its operands, and a list of operands in
the order of the text. Forms are immutable and shared, so instructions are cheap to read, copy and print.
Where every instruction is visited, its few operands get a plain loop: a comprehension or `map` takes twice as long.
There are no use lists: `Function.users` builds one. Other packages ask for operands by name, as in `store.pointer`.

    call, invoke, callbr   callee, arguments..., bundle operands..., successors...
    br                     block | condition, block, block
    switch                 value, default, (constant, block)...
    phi                    (value, block)...
    store                  value, address
    alloca                 nothing | count
    landingpad             one per clause
    catchswitch            parent, handlers..., unwind block if flagged `unwinds`
    cleanuppad, catchpad   parent, arguments...
    cleanupret             pad, unwind block if there is one
    debug                  values and metadata of a `#dbg_` record or a `llvm.dbg` call, without the location
"""

from __future__ import annotations

from collections.abc import Iterator

from .intrinsics import INTRINSICS
from .types import LABEL, VOID, FunctionType, Type
from .values import Constant, Global, Value

TERMINATORS = frozenset(
    {"ret", "br", "switch", "indirectbr", "invoke", "callbr", "resume", "unreachable"}
    | {"catchswitch", "catchret", "cleanupret"}
)
BRANCHES = frozenset({"br", "switch"})
PADS = frozenset({"landingpad", "catchswitch", "catchpad", "cleanuppad"})
CALLS = frozenset({"call", "invoke", "callbr"})
CASTS = frozenset(
    {"trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"}
    | {"ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast"}
)
BINARY_OPERATIONS = frozenset(
    {"add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor"}
    | {"fadd", "fsub", "fmul", "fdiv", "frem"}
)
#: Their result depends on their operands alone.
COMPUTATIONS = BINARY_OPERATIONS.union(
    CASTS,
    {"getelementptr", "icmp", "fcmp", "fneg", "select", "extractvalue", "insertvalue"},
    {"extractelement", "insertelement", "shufflevector"},
)
_NO_EDGES = slice(0)
_NO_FUNCTION = FunctionType(VOID, ())


class Form:
    """What an instruction's text says apart from its operands. Fields that do not apply keep their defaults."""

    def __init__(self) -> None:
        # Python reads a field several times as fast if the class has no default of the same name.
        self.opcode = ""
        self.type: Type = VOID
        #: The text before, between and after the operands. For phi and switch, only what comes before the list.
        self.stretches: tuple[str, ...] = ()
        #: Which of the operands are a terminator's successors.
        self.edges = _NO_EDGES
        #: Words such as `nuw`, `inbounds`, `volatile`, `atomic`, `seq_cst`, `musttail`, `cleanup`, `swifterror`.
        self.flags: frozenset[str] = frozenset()
        #: Of icmp and fcmp; atomicrmw's operation; a debug record's kind (`declare`, `value`, `assign`, `label`).
        self.predicate = ""
        #: What an alloca holds, or a getelementptr steps over.
        self.element_type: Type = VOID
        #: As written; 0 if it was left out.
        self.align = 0
        #: Of extractvalue and insertvalue.
        self.indices: tuple[int, ...] = ()
        #: `catch` or `filter` for each operand of a landingpad.
        self.clauses: tuple[str, ...] = ()
        #: How many leading operands of a debug record stand in a `!DIArgList`; None if there is no such list.
        self.list_length: int | None = None

        #: Calls only. The C convention is the empty string. Attributes are as written, groups (`#0`) included.
        self.function_type = _NO_FUNCTION
        self.convention = ""
        self.return_attributes: tuple[str, ...] = ()
        self.argument_attributes: tuple[tuple[str, ...], ...] = ()
        self.attributes: tuple[str, ...] = ()
        #: Each bundle's tag, without quotes, and its number of operands.
        self.bundles: tuple[tuple[str, int], ...] = ()

        #: For the reader: the type that the text gives each operand and each of those that it names, the operands
        #: that it spells out in place, and whether its meaning depends on the module.
        self.operand_types: list[Type] = []
        self.named_types: list[Type] = []
        self.constants: tuple[tuple[int, Constant], ...] = ()
        self.names_a_type = False

    @property
    def template(self) -> str:
        """The stretches as a format, with `%s` for each operand."""
        return "%s".join([stretch.replace("%", "%%") for stretch in self.stretches])


class _Operand:
    """A named operand, to be read or assigned. The opcodes that have it are given, with its position in each.

    A call of an intrinsic has those that `INTRINSICS` names as its arguments. Asking any other instruction is an error.
    """

    def __init__(self, **positions: int) -> None:
        self._positions = positions

    def __set_name__(self, owner: type, name: str) -> None:
        for intrinsic, row in INTRINSICS.items():
            if name in row.arguments:
                self._positions[intrinsic] = 1 + row.arguments.index(name)

    def __get__(self, instruction: Instruction, owner: type) -> Value:
        return instruction.operands[self._positions[instruction.intrinsic or instruction.opcode]]

    def __set__(self, instruction: Instruction, value: Value) -> None:
        instruction.operands[self._positions[instruction.intrinsic or instruction.opcode]] = value


class Instruction(Value):
    """`ref` is empty if there is no result. `line` is in the module's text, or 0 for a new instruction.

    `location` is the `!dbg` node, such as `!12`, and `attachments` the text of the others: `, !tbaa !3`.
    `intrinsic` is that of the callee (see `Global`), or empty.
    """

    __slots__ = ("attachments", "block", "form", "intrinsic", "line", "location", "opcode", "operands")
    block: Block

    pointer = _Operand(load=0, store=1, getelementptr=0, cmpxchg=0, atomicrmw=0, indirectbr=0)
    #: What is stored, inserted, returned, thrown on, or described to the debugger.
    value = _Operand(store=0, cmpxchg=2, atomicrmw=1, insertvalue=1, ret=0, resume=0, debug=0)
    #: What a cast converts, or a getelementptr starts from.
    source = _Operand(**dict.fromkeys((*CASTS, "freeze", "fneg", "getelementptr"), 0))
    left = _Operand(**dict.fromkeys((*BINARY_OPERATIONS, "icmp", "fcmp"), 0))
    right = _Operand(**dict.fromkeys((*BINARY_OPERATIONS, "icmp", "fcmp"), 1))
    #: A `br` has one only if it `is_conditional`.
    condition = _Operand(br=0, switch=0, select=0)
    if_true = _Operand(select=1)
    if_false = _Operand(select=2)
    aggregate = _Operand(extractvalue=0, insertvalue=0)
    parent_pad = _Operand(catchswitch=0, catchpad=0, cleanuppad=0)
    from_pad = _Operand(cleanupret=0, catchret=0)
    #: Of a debug record without a `!DIArgList`.
    variable = _Operand(debug=1)
    expression = _Operand(debug=2)

    # Of intrinsics alone

    destination = _Operand()
    length = _Operand()
    coro_id = _Operand()
    handle = _Operand()
    memory = _Operand()
    promise = _Operand()
    coroutine = _Operand()
    resumers = _Operand()
    save = _Operand()
    final = _Operand()
    unwinds = _Operand()
    index = _Operand()
    align = _Operand()
    allocation = _Operand()
    storage = _Operand()
    storage_size = _Operand()
    storage_align = _Operand()
    prototype = _Operand()
    allocator = _Operand()
    deallocator = _Operand()
    context_index = _Operand()
    async_function_pointer = _Operand()
    resume_function = _Operand()
    projection = _Operand()
    tail_callee = _Operand()
    awaiter = _Operand()
    wrapper = _Operand()

    def __init__(
        self,
        form: Form,
        operands: list[Value],
        ref: str = "",
        location: str = "",
        attachments: str = "",
        line: int = 0,
    ) -> None:
        self.type = form.type
        self.ref = ref
        self.form = form
        self.opcode = form.opcode
        self.operands = operands
        self.location = location
        self.attachments = attachments
        self.line = line
        self.intrinsic = ""

    def copy(self) -> Instruction:
        """The same name and operands, in no block."""
        return self.with_operands(self.operands[:])

    def with_operands(self, operands: list[Value]) -> Instruction:
        """A copy that has these instead. Splitting is mostly copying, so this spares itself `__init__`."""
        copy = object.__new__(Instruction)
        copy.type = self.type
        copy.ref = self.ref
        copy.form = self.form
        copy.opcode = self.opcode
        copy.operands = operands
        copy.location = self.location
        copy.attachments = self.attachments
        copy.line = self.line
        copy.intrinsic = self.intrinsic
        return copy

    @property
    def callee(self) -> Value:
        return self.operands[0]

    @property
    def arguments(self) -> list[Value]:
        return self.operands[1 : 1 + len(self.form.argument_attributes)]

    @property
    def further_arguments(self) -> list[Value]:
        """Of an intrinsic: those after the ones that `INTRINSICS` names."""
        return self.arguments[len(INTRINSICS[self.intrinsic].arguments) :]

    @property
    def marked(self) -> Value:
        """Of a lifetime marker, which up to LLVM 21 has a size before it."""
        return self.arguments[-1]

    @property
    def bundle_operands(self) -> list[Value]:
        start = 1 + len(self.form.argument_attributes)
        return self.operands[start : start + sum(count for _, count in self.form.bundles)]

    @property
    def funclet(self) -> Value | None:
        """The pad that a call's bundle names."""
        pads = self.bundle("funclet") if self.form.bundles else None
        return pads[0] if pads else None

    @property
    def first_input(self) -> Value:
        """What an operation works on, whatever its opcode. Of a call, the first argument."""
        return self.operands[1 if self.opcode in CALLS else 0]

    @property
    def pad_arguments(self) -> list[Value]:
        """Of a catchpad or a cleanuppad. A catchpad's first is the type that it catches."""
        return self.operands[1:]

    @property
    def indices(self) -> list[Value]:
        """Of a getelementptr."""
        return self.operands[1:]

    @property
    def count(self) -> Value | None:
        """Of an alloca, if it gives one."""
        return self.operands[0] if self.operands else None

    def set_callee(self, callee: Value) -> None:
        self.operands[0] = callee
        self.intrinsic = callee.intrinsic if type(callee) is Global else ""

    def bundle(self, tag: str) -> list[Value] | None:
        start = 1 + len(self.form.argument_attributes)
        for name, count in self.form.bundles:
            if name == tag:
                return self.operands[start : start + count]
            start += count
        return None

    @property
    def incoming(self) -> Iterator[tuple[Value, Block]]:
        """A phi's pairs, or a switch's after its first, which is the value and the default."""
        pairs = iter(self.operands)
        return zip(pairs, pairs, strict=True)  # type: ignore[arg-type]

    @property
    def incoming_values(self) -> list[Value]:
        return self.operands[::2]

    @property
    def incoming_blocks(self) -> list[Block]:
        return self.operands[1::2]  # type: ignore[return-value]

    def values_by_block(self) -> dict[Block, Value]:
        """Of a phi."""
        return dict(zip(self.operands[1::2], self.operands[::2]))  # type: ignore[arg-type]  # noqa: B905

    @property
    def cases(self) -> list[tuple[Value, Block]]:
        """Of a switch, without the default, which is its first successor."""
        return list(self.incoming)[1:]

    @property
    def is_conditional(self) -> bool:
        """Whether it is a switch, or a `br` with a condition."""
        return self.opcode == "switch" or (self.opcode == "br" and len(self.operands) > 1)

    def successor_for(self, condition: Constant) -> Block:
        """Where a conditional branch or a switch goes."""
        operands = self.operands
        position = 1
        if self.opcode == "switch":
            for case in range(2, len(operands) - 1, 2):
                if operands[case].ref == condition.ref:
                    position = case + 1
                    break
        elif condition.ref != "true":
            position = 2
        return operands[position]  # type: ignore[return-value]

    def use_block(self, position: int) -> Block:
        """Where an operand is needed: for a phi, at the end of the block that it comes from."""
        return self.operands[position + 1] if self.opcode == "phi" else self.block  # type: ignore[return-value]

    def replace_operand(self, old: Value, new: Value) -> None:
        self.operands = [new if operand is old else operand for operand in self.operands]

    def set_successor(self, number: int, block: Block) -> None:
        """`number` counts as in `successors`."""
        positions = range(len(self.operands))[self.form.edges]
        self.operands[positions[number]] = block

    @property
    def successors(self) -> list[Block]:
        """Of a terminator, in the order of the text, with repeats."""
        return self.operands[self.form.edges]  # type: ignore[return-value]

    @property
    def unwind_destination(self) -> Block | None:
        """Where an invoke, catchswitch or cleanupret unwinds to; None for the caller and for other instructions."""
        if self.opcode == "invoke" or "unwinds" in self.form.flags:
            return self.operands[-1]  # type: ignore[return-value]
        return None


class Block(Value):
    __slots__ = ("instructions", "line")

    def __init__(self, ref: str, line: int = 0) -> None:
        self.type = LABEL
        self.ref = ref
        self.line = line
        self.instructions: list[Instruction] = []

    @property
    def terminator(self) -> Instruction:
        return self.instructions[-1]

    @property
    def successors(self) -> list[Block]:
        terminator = self.instructions[-1]
        return terminator.operands[terminator.form.edges]  # type: ignore[return-value]

    @property
    def phis(self) -> list[Instruction]:
        phis = []
        for instruction in self.instructions:
            if instruction.opcode != "phi":
                break
            phis.append(instruction)
        return phis

    @property
    def pad(self) -> Instruction | None:
        """The landingpad, catchswitch, catchpad or cleanuppad that opens the block, if one does."""
        for instruction in self.instructions:
            if instruction.opcode != "phi":
                return instruction if instruction.opcode in PADS else None
        return None

    @property
    def first_insertion_point(self) -> int:
        """After the phis and the pad. Nothing can be inserted in a catchswitch's block."""
        return len(self.phis) + (self.pad is not None)

    def insert(self, position: int, instructions: list[Instruction]) -> None:
        for instruction in instructions:
            instruction.block = self
        self.instructions[position:position] = instructions

    def append(self, instruction: Instruction) -> None:
        instruction.block = self
        self.instructions.append(instruction)


def discard(blocks: list[Block]) -> None:
    """Blocks and their instructions refer to each other. Emptied, they are freed at once, and need no collector."""
    for block in blocks:
        block.instructions.clear()
