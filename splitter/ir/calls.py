"""A call taken apart, to be changed and put together again."""

from collections.abc import Sequence
from itertools import islice

from .building import Builder, callee_address_space, form_of
from .instructions import Instruction
from .module import Module
from .types import VOID, FunctionType
from .values import Value

_TAIL_MARKERS = frozenset({"musttail", "tail", "notail"})


class Call:
    """A `call` or, if it has successors, an `invoke` or `callbr`. Each argument comes with its attributes."""

    def __init__(self, instruction: Instruction) -> None:
        form = instruction.form
        self._model = instruction
        self.callee = instruction.callee
        self.type = form.function_type
        self.arguments = list(zip(instruction.arguments, map(list, form.argument_attributes), strict=True))
        self.bundles: list[tuple[str, list[Value]]] = []
        if form.bundles:
            bundled = iter(instruction.bundle_operands)
            self.bundles = [(tag, list(islice(bundled, count))) for tag, count in form.bundles]
        self.successors = instruction.successors
        self.marker = "".join(form.flags & _TAIL_MARKERS)
        self.fast_math = sorted(form.flags - _TAIL_MARKERS)
        self.convention = form.convention
        self.return_attributes = list(form.return_attributes)
        self.attributes = list(form.attributes)

    def aim_at(self, callee: Value, type_: FunctionType, arguments: Sequence[Value]) -> None:
        """Makes it a plain call of another function."""
        self.callee, self.type = callee, type_
        self.arguments = [(argument, []) for argument in arguments]
        self.marker = self.convention = ""
        self.return_attributes, self.attributes = [], []

    def write(self, module: Module) -> None:
        """Makes the instruction that it was taken from this call, in place, so that its users need not change."""
        instruction = self._model
        instruction.form = form_of(module, self._text_in(module))
        instruction.opcode, instruction.type = instruction.form.opcode, instruction.form.type
        instruction.operands = self._operands()
        instruction.set_callee(self.callee)
        if instruction.type is VOID:
            instruction.ref = ""

    def build(self, builder: Builder) -> Instruction:
        """A new instruction, to stand in the place of the one that it was taken from."""
        model = self._model
        call = builder.add(self._text_in(builder.function.module), *self._operands(), name=model.ref or "%result")
        call.location, call.attachments, call.line = model.location, model.attachments, model.line
        return call

    def _text_in(self, module: Module) -> str:
        if self.callee is not self._model.callee:
            kept = [each for each in self.return_attributes if not each.startswith("addrspace")]
            self.return_attributes = kept + callee_address_space(module, self.callee)
        return self.text()

    def _operands(self) -> list[Value]:
        operands = [self.callee]
        for value, _ in self.arguments:
            operands.append(value)
        for _, values in self.bundles:
            operands += values
        return [*operands, *self.successors]

    def text(self, hole: str = "%_") -> str:
        """With `hole` for each operand."""
        arguments = [" ".join([value.type.text, *attributes, hole]) for value, attributes in self.arguments]
        bundles = [f'"{tag}"({", ".join(f"{each.type} {hole}" for each in values)})' for tag, values in self.bundles]
        labels = [f"label {hole}" for _ in self.successors]
        if not labels:
            opcode, edges = f"{self.marker} call".lstrip(), ""
        elif self._model.opcode == "callbr":
            opcode, edges = "callbr", f"\n          to {labels[0]} [{', '.join(labels[1:])}]"
        else:
            opcode, edges = "invoke", f"\n          to {labels[0]} unwind {labels[1]}"
        words = [
            opcode,
            *(self.fast_math if not labels and self.type.result == self._model.type else ()),
            self.convention,
            *self.return_attributes,
            str(self.type if self.type.variadic else self.type.result),
            f"{hole}({', '.join(arguments)})",
            *self.attributes,
            f"[ {', '.join(bundles)} ]" if bundles else "",
        ]
        return " ".join(filter(None, words)) + edges
