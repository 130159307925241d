"""New instructions, written as IR with `%_` for each operand that is passed in."""

from .function import Function
from .instructions import CALLS, Block, Form, Instruction
from .module import Module
from .reading.forms import FormReader
from .types import VOID, Type
from .values import Global, Value


def form_of(module: Module, text: str) -> Form:
    form = module.forms.get(text)
    if form is None:
        form = module.forms[text] = FormReader(module.cursor(text)).read()
    return form


class Builder:
    """Collects instructions for a function, to be placed with `insert` or `append_to`.

    builder.add("load i32, ptr %_, align 4", address, name="%count")
    """

    def __init__(self, function: Function, location: str = "") -> None:
        self.function = function
        self.location = location
        self.instructions: list[Instruction] = []

    def add(self, text: str, *operands: Value, name: str = "%t") -> Instruction:
        form = form_of(self.function.module, text)
        listed = list(operands)
        for position, constant in form.constants:
            listed.insert(position, constant)
        instruction = Instruction(form, listed, "" if form.type is VOID else self.function.fresh(name), self.location)
        if form.opcode in CALLS:
            instruction.set_callee(listed[0])
        self.instructions.append(instruction)
        return instruction

    def phi(self, type_: Type, name: str, *pairs: Value) -> Instruction:
        """Its operands can be extended later, as those of any phi or switch can."""
        return self.add(f"phi {type_}", *pairs, name=name)

    def load(self, type_: Type, address: Value, align: int, name: str) -> Instruction:
        return self.add(f"load {type_}, {address.type} %_, align {align}", address, name=name)

    def store(self, value: Value, address: Value, align: int) -> Instruction:
        return self.add(f"store {value.type} %_, {address.type} %_, align {align}", value, address)

    def cast(self, opcode: str, value: Value, type_: Type, name: str = "%t") -> Value:
        """The value itself if it has that type already."""
        return value if value.type == type_ else self.add(f"{opcode} {value.type} %_ to {type_}", value, name=name)

    def offset(self, address: Value, count: Value, name: str = "%t", flags: str = "inbounds") -> Instruction:
        """`address` moved by `count` bytes."""
        text = f"getelementptr {flags} i8, {address.type} %_, {count.type} %_".replace("  ", " ")
        return self.add(text, address, count, name=name)

    def select(self, condition: Value, chosen: Value, otherwise: Value, name: str = "%t") -> Instruction:
        text = f"select i1 %_, {chosen.type} %_, {chosen.type} %_"
        return self.add(text, condition, chosen, otherwise, name=name)

    def call(
        self, head: str, callee: Value, *arguments: Value, funclet: Value | None = None, name: str = "%t"
    ) -> Instruction:
        """`head` is all that comes before the callee: `musttail call fastcc void`."""
        text = f"{head} %_({', '.join([f'{argument.type} %_' for argument in arguments])})"
        if funclet is not None:
            return self.add(f'{text} [ "funclet"(token %_) ]', callee, *arguments, funclet, name=name)
        return self.add(text, callee, *arguments, name=name)

    def intrinsic(self, result: Type, name: str, *arguments: Value, ref: str = "%t") -> Instruction:
        """A call of `@llvm.NAME`, which is declared if it is not yet."""
        callee = Global(f"@llvm.{name}")
        if callee.ref not in self.function.module:
            parameters = ", ".join([argument.type.text for argument in arguments])
            self.function.module.add(callee.ref, f"declare {result} {callee.ref}({parameters})")
        return self.call(f"call {result}", callee, *arguments, name=ref)

    def jump(self, target: Block) -> Instruction:
        return self.add("br label %_", target)

    def branch(self, condition: Value, taken: Block, otherwise: Block) -> Instruction:
        return self.add("br i1 %_, label %_, label %_", condition, taken, otherwise)

    def ret(self, value: Value | None = None) -> Instruction:
        return self.add("ret void") if value is None else self.add(f"ret {value.type} %_", value)

    def take(self) -> list[Instruction]:
        """What has been collected. The builder is then empty again."""
        instructions, self.instructions = self.instructions, []
        return instructions

    def insert(self, block: Block, position: int) -> None:
        block.insert(position, self.take())

    def insert_before(self, instruction: Instruction) -> None:
        self.insert(instruction.block, instruction.block.instructions.index(instruction))

    def insert_after(self, instruction: Instruction) -> None:
        self.insert(instruction.block, instruction.block.instructions.index(instruction) + 1)

    def append_to(self, block: Block) -> None:
        self.insert(block, len(block.instructions))

    def new_block(self, name: str) -> Block:
        """A block of what has been collected, at the end of the function."""
        block = Block(self.function.fresh(name))
        self.append_to(block)
        self.function.blocks.append(block)
        return block
