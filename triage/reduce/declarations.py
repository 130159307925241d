"""Takes calls apart and puts them together again, and declares the functions that stand for unknown code."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from splitter.ir.building import form_of
from splitter.ir.instructions import Block, Instruction
from splitter.ir.module import Module
from splitter.ir.types import VOID, FunctionType
from splitter.ir.values import Global, Value

_TAIL_MARKERS = ("musttail", "tail", "notail")
_OPAQUE = re.compile(r"@(?:work|use|get|may_throw|throw|fail)(?:\.[\w.]+)?")


@dataclass
class Call:
    """A `call` or, if it has successors, an `invoke`. Each argument comes with its attributes."""

    callee: Value
    type: FunctionType
    arguments: list[tuple[Value, list[str]]]
    bundles: list[tuple[str, list[Value]]]
    successors: list[Block]
    marker: str
    convention: str
    return_attributes: list[str]
    attributes: list[str]

    @classmethod
    def of(cls, instruction: Instruction) -> Self:
        form = instruction.form
        return cls(
            instruction.callee,
            form.function_type,
            list(zip(instruction.arguments, map(list, form.argument_attributes), strict=True)),
            [(tag, instruction.bundle(tag) or []) for tag, _ in form.bundles],
            instruction.successors,
            next((marker for marker in _TAIL_MARKERS if marker in form.flags), ""),
            form.convention,
            list(form.return_attributes),
            list(form.attributes),
        )

    def aim_at(self, callee: Value, type_: FunctionType, arguments: Sequence[Value]) -> None:
        """Makes it a plain call of another function."""
        self.callee, self.type = callee, type_
        self.arguments = [(argument, []) for argument in arguments]
        self.marker = self.convention = ""
        self.return_attributes, self.attributes = [], []

    def write(self, instruction: Instruction, module: Module) -> None:
        """Makes the instruction this call, in place, so that its users need not change."""
        instruction.form = form_of(module, self._text())
        instruction.opcode, instruction.type = instruction.form.opcode, instruction.form.type
        bundled = [value for _, values in self.bundles for value in values]
        instruction.operands = [self.callee, *(value for value, _ in self.arguments), *bundled, *self.successors]
        instruction.set_callee(self.callee)
        if instruction.type is VOID:
            instruction.ref = ""

    def _text(self) -> str:
        arguments = [" ".join([value.type.text, *attributes, "%_"]) for value, attributes in self.arguments]
        bundles = [f'"{tag}"({", ".join(f"{each.type} %_" for each in values)})' for tag, values in self.bundles]
        words = [
            "invoke" if self.successors else f"{self.marker} call".lstrip(),
            self.convention,
            *self.return_attributes,
            str(self.type if self.type.variadic else self.type.result),
            f"%_({', '.join(arguments)})",
            *self.attributes,
            f"[ {', '.join(bundles)} ]" if bundles else "",
        ]
        edges = "\n          to label %_ unwind label %_" if self.successors else ""
        return " ".join(filter(None, words)) + edges


def opaque_function(module: Module, type_: FunctionType, *, throws: bool = False, returns: bool = True) -> Global:
    """A declaration that is named for what it does, gives and takes: `@work`, `@use.ptr`, `@get.i32`, `@may_throw`."""
    types = [each for each in (type_.result, *type_.parameters) if each is not VOID]
    if not returns:
        verb, attribute = "throw" if throws else "fail", "noreturn"
    elif throws:
        verb, attribute = "may_throw", ""
    else:
        verb, attribute = "get" if type_.result is not VOID else "use" if types else "work", "nounwind"
    suffixes = [re.sub(r"[^0-9A-Za-z]", "", each.text) for each in types]
    return declared(module, "@" + ".".join([verb, *suffixes]), type_, attribute)


def is_opaque(callee: Value) -> bool:
    return _OPAQUE.fullmatch(callee.ref) is not None


def declared(module: Module, ref: str, type_: FunctionType, attributes: str = "") -> Global:
    """The declaration of this name and type. If the name is taken by something else, it gets a number."""
    unique, count = ref, 0
    while unique in module:
        existing = module.function(unique)
        if existing and existing.is_declaration and existing.header.type == type_:
            return Global(unique)
        count += 1
        unique = f"{ref}.{count}"
    module.add(unique, f"declare {type_.result} {unique}({', '.join(map(str, type_.parameters))}) {attributes}")
    return Global(unique)
