"""New instructions, written as IR with `%_` for each operand that is passed in."""

from .function import Function
from .instructions import CALLS, Block, Form, Instruction
from .module import Module
from .reading.forms import FormReader
from .types import I1, I64, VOID, Type
from .values import Global, Value


def form_of(module: Module, text: str) -> Form:
    form = module.forms[text]
    if form is None:
        form = FormReader(module.cursor(text)).read()
        module.forms.remember(text, form)
    return form


def callee_address_space(module: Module, callee: Value) -> list[str]:
    """What a call must say of where its callee lies: nothing, if that is where the target keeps functions."""
    function = module.function(callee.ref) if type(callee) is Global else None
    space = function.address_space if function else getattr(callee.type, "address_space", 0)
    return [] if space == module.layout.program_address_space else [f"addrspace({space})"]


class Builder:
    """Collects instructions for a function, to be placed with `insert` or `append_to`.

    builder.add("load i32, ptr %_, align 4", address, name="%count")
    """

    def __init__(self, function: Function, location: str = "", funclet: Value | None = None) -> None:
        self.function = function
        self.funclet = funclet
        self.location = location
        self.instructions: list[Instruction] = []

    @classmethod
    def near(cls, function: Function, instruction: Instruction) -> "Builder":
        """For instructions with the same debug location, and calls in the same funclet."""
        return cls(function, instruction.location, instruction.funclet)

    def add(self, text: str, *operands: Value, name: str = "%t") -> Instruction:
        module = self.function.module
        form = module.forms[text] or form_of(module, text)
        listed = list(operands)
        if form.constants:
            for position, constant in form.constants:
                listed.insert(position, constant)
        instruction = Instruction(form, listed, "" if form.type is VOID else self.function.fresh(name), self.location)
        if form.opcode in CALLS:
            instruction.set_callee(listed[0])
        self.instructions.append(instruction)
        return instruction

    def phi(self, type_: Type, name: str, *pairs: Value) -> Instruction:
        """Its operands can be extended later, as those of any phi or switch can."""
        return self.add(f"phi {type_.text}", *pairs, name=name)

    def load(self, type_: Type, address: Value, align: int, name: str) -> Instruction:
        return self.add(f"load {type_.text}, {address.type.text} %_, align {align}", address, name=name)

    def store(self, value: Value, address: Value, align: int) -> Instruction:
        return self.add(f"store {value.type.text} %_, {address.type.text} %_, align {align}", value, address)

    def cast(self, opcode: str, value: Value, type_: Type, name: str = "%t") -> Value:
        """The value itself if it has that type already."""
        if value.type is type_ or value.type == type_:
            return value
        return self.add(f"{opcode} {value.type} %_ to {type_}", value, name=name)

    def offset(self, address: Value, count: Value, name: str = "%t", flags: str = "inbounds") -> Instruction:
        """`address` moved by `count` bytes."""
        text = f"getelementptr {flags} i8, {address.type} %_, {count.type} %_".replace("  ", " ")
        return self.add(text, address, count, name=name)

    def select(self, condition: Value, chosen: Value, otherwise: Value, name: str = "%t") -> Instruction:
        text = f"select i1 %_, {chosen.type} %_, {chosen.type} %_"
        return self.add(text, condition, chosen, otherwise, name=name)

    def alloca(self, text: str, name: str) -> Instruction:
        """`text` is its type and alignment. It lies in the address space of the target's stack."""
        space = self.function.module.layout.stack_address_space
        return self.add(f"alloca {text}, addrspace({space})" if space else f"alloca {text}", name=name)

    def call(
        self, result: Type, callee: Value, *arguments: Value, name: str = "%t", convention: str = "", marker: str = ""
    ) -> Instruction:
        """`marker` may be `musttail`."""
        words = [marker, "call", convention, *callee_address_space(self.function.module, callee), result.text]
        listed = ", ".join([f"{argument.type.text} %_" for argument in arguments])
        text = f"{' '.join(filter(None, words))} %_({listed})"
        if self.funclet is not None:
            return self.add(f'{text} [ "funclet"(token %_) ]', callee, *arguments, self.funclet, name=name)
        return self.add(text, callee, *arguments, name=name)

    def copy_memory(self, target: Value, source: Value, size: int, align: int) -> None:
        spaces = "".join(f".p{getattr(pointer.type, 'address_space', 0)}" for pointer in (target, source))
        callee = self.declare(VOID, f"memcpy{spaces}.i64", target.type, source.type, I64, I1)
        text = f"call void %_({target.type} align {align} %_, {source.type} align {align} %_, i64 {size}, i1 false)"
        self.add(text, callee, target, source)

    def declare(self, result: Type, name: str, *parameters: Type) -> Global:
        """`@llvm.NAME`, declared if it is not yet."""
        callee = Global(f"@llvm.{name}")
        if callee.ref not in self.function.module:
            listed = ", ".join([parameter.text for parameter in parameters])
            self.function.module.add(callee.ref, f"declare {result} {callee.ref}({listed})")
        return callee

    def intrinsic(self, result: Type, name: str, *arguments: Value, ref: str = "%t") -> Instruction:
        callee = self.declare(result, name, *[argument.type for argument in arguments])
        return self.call(result, callee, *arguments, name=ref)

    def jump(self, target: Block) -> Instruction:
        return self.add("br label %_", target)

    def branch(self, condition: Value, taken: Block, otherwise: Block) -> Instruction:
        return self.add("br i1 %_, label %_, label %_", condition, taken, otherwise)

    def ret(self, value: Value | None = None) -> Instruction:
        return self.add("ret void") if value is None else self.add(f"ret {value.type.text} %_", value)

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

    def substitute(self, instruction: Instruction) -> None:
        """Puts what has been collected in the place of `instruction`, whose uses are the caller's to redirect."""
        block = instruction.block
        position = block.instructions.index(instruction)
        del block.instructions[position]
        self.insert(block, position)

    def append_to(self, block: Block) -> None:
        for instruction in self.instructions:
            instruction.block = block
        block.instructions += self.instructions
        self.instructions = []

    def new_block(self, name: str) -> Block:
        """A block of what has been collected, at the end of the function."""
        block = Block(self.function.fresh(name))
        self.append_to(block)
        self.function.blocks.append(block)
        return block
