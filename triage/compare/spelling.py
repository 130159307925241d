"""One spelling for each instruction, constant and attribute list, whoever printed the module.

opt prints what it has understood, while our splitter leaves untouched text as it was written. So defaults are filled
in, attribute groups are opened and sorted, and metadata stands for what it holds rather than for its number.
"""

import re
import struct
from collections.abc import Iterable
from functools import lru_cache

from splitter.ir.calls import Call
from splitter.ir.function import Function
from splitter.ir.instructions import CALLS, Form, Instruction
from splitter.ir.module import Module
from splitter.ir.names import bare, canonical
from splitter.ir.reading.cursor import without_comments
from splitter.ir.strings import STRING, find_in_code, substitute
from splitter.ir.types import I8, ArrayType, FloatType, IntType, PointerType, Type, VectorType
from splitter.ir.values import Aggregate, ByteString, Expression, Float, Global, Metadata, Value
from splitter.versions.memory import with_one_attribute
from triage.outputs.names import NOOP_CLONE, SWITCH_CLONES

from .metadata import MetadataNames

HOLE = "\0"
"""Stands for an operand in a template."""

_STRING_OR_SPACE = re.compile(rf"([%@]?{STRING})|" r"(\{\s*\}|\{\s*|\s*\}|\s*,\s*)|(?<=[(\[])\s+|\s+(?=[)\]])|(\s)\s*")
#: The end of an intrinsic's name that only repeats the types of its operands, and that each version has its own way.
_OVERLOADED_TYPES = re.compile(r"(?:\.(?:(?:p|v|nxv|a)\d+\w*|(?:i|f|bf|ppcf)\d+|isVoid|sl?_.*))+$")
#: The first LLVM that leaves a struct's unset members poison, and a constant address's flags as they are written.
LITERAL_CONSTANTS_SINCE = 20
_SPACED = {",": ", ", "{": "{ ", "}": " }"}
_ALIGNMENT = re.compile(r", align \d+")
_RESPELT = {
    "nocapture": "captures(none)",
    "uwtable(async)": "uwtable",
}
_DEFAULT_LINKAGE = ("external", "default", "dso_preemptable")
_IMPLYING_DSO_LOCAL = frozenset({"private", "internal", "hidden", "protected"})
_ZEROS = frozenset({"0", "false", "null", "0.0", "zeroinitializer"})


def tidy(text: str) -> str:
    """On one line, spaced as LLVM spaces it."""
    return _STRING_OR_SPACE.sub(_tidied, text).strip()


def _tidied(found: re.Match[str]) -> str:
    quoted, punctuation, space = found.groups()
    if quoted:
        return quoted if quoted[0] == '"' else canonical(quoted)
    if punctuation:
        return _SPACED.get(punctuation.strip(), "{}")
    return " " if space else ""


def _words(*words: str) -> str:
    return " ".join([word for word in words if word])


class Spelling:
    """`version` is the older of the two sides' LLVMs."""

    def __init__(self, module: Module, version: int) -> None:
        self.module = module
        self.version = version
        #: Whether `fastcc` is left out where it may be that of a clone, since the other side's clones have none.
        self.has_fast_clones = False
        self.metadata = MetadataNames(module)
        self._templates: dict[Form, str] = {}
        self._groups: dict[str, str] = {}

    # Instructions

    def template(self, instruction: Instruction) -> str:
        """Its text without its result, with a HOLE for each operand. Not for phi and switch."""
        form = instruction.form
        if instruction.intrinsic.startswith("lifetime.") and form.opcode == "call" and not form.bundles:
            # Attributes say nothing about a marker, and opt-22 drops them when it upgrades one.
            return f"call void {HOLE}({', '.join([f'{type_} {HOLE}' for type_ in form.operand_types[1:]])})"
        if form not in self._templates:
            self._templates[form] = self._call(instruction) if form.opcode in CALLS else self._plain(form)
        template = self._templates[form]
        if form.convention and self._may_be_fast_clone(instruction.callee.ref):
            template = template.replace(" fastcc ", " ", 1)
        return template + self.metadata.attachments(instruction.attachments)

    def _may_be_fast_clone(self, ref: str) -> bool:
        return self.has_fast_clones and (ref[0] == "%" or bare(ref).endswith((*SWITCH_CLONES, NOOP_CLONE)))

    def _plain(self, form: Form) -> str:
        text = tidy(form.template % ((HOLE,) * len(form.operand_types)))
        layout = self.module.layout
        if form.opcode == "alloca":
            text = _ALIGNMENT.sub("", text)
            return f"{text}, align {form.align or layout.preferred_alignment(form.element_type)}"
        if form.align or form.opcode not in ("load", "store", "cmpxchg", "atomicrmw"):
            return text
        if form.opcode in ("load", "store"):
            accessed = form.type if form.opcode == "load" else form.operand_types[0]
            return f"{text}, align {layout.alignment(accessed)}"
        return f"{text}, align {layout.store_size(form.operand_types[1])}"

    def _call(self, instruction: Instruction) -> str:
        call = Call(instruction)
        call.arguments = [(value, self._listed(attributes)) for value, attributes in call.arguments]
        call.return_attributes = self._listed(call.return_attributes)
        call.attributes = [self.function_attributes(call.attributes)]
        return call.text(HOLE).replace("\n          to ", " to ")

    # Attributes

    def attributes(self, attributes: Iterable[str]) -> str:
        return " ".join(self._listed(attributes))

    def _listed(self, attributes: Iterable[str]) -> list[str]:
        spelt = {_attribute(attribute) for attribute in attributes}
        return sorted(spelt, key=lambda attribute: (attribute[0] == '"', attribute))

    def function_attributes(self, attributes: Iterable[str]) -> str:
        return self.attributes(with_one_attribute(self.module.expand(attributes)))

    def promises(self, call: Instruction) -> list[str]:
        """The function attributes of a call, with those of its callee."""
        callee = self.module.function(call.callee.ref) if isinstance(call.callee, Global) else None
        return [*self.module.expand(call.form.attributes), *(callee.attributes if callee else ())]

    def group(self, ref: str) -> str:
        if ref not in self._groups:
            self._groups[ref] = self.function_attributes([ref]) if ref in self.module else ref
        return self._groups[ref]

    # Functions and variables

    def header(self, function: Function) -> list[str]:
        """The first line has a HOLE for each argument's name; the others, if any, are attributes and the like."""
        header = function.header
        hole = "" if function.is_declaration else HOLE
        arguments = [_words(each.type.text, self.attributes(each.attributes), hole) for each in header.arguments]
        first = _words(
            "declare" if function.is_declaration else "define",
            *_linkage(header.linkage),
            header.convention.replace("fastcc", "") if self._may_be_fast_clone(function.ref) else header.convention,
            self.attributes(header.return_attributes),
            header.return_type.text,
            f"{function.ref}({', '.join([*arguments, '...'] if header.variadic else arguments)})",
            *header.address,
        )
        trailers = {word: tidy(text) for word, text in header.trailers.items()}
        if header.personality is not None:
            trailers["personality"] = f"personality ptr {self.constant(header.personality)}"
        if trailers.get("comdat") == "comdat":
            trailers["comdat"] = f"comdat(${function.ref[1:]})"
        attached = "".join([f", {kind} {node}" for kind, node in header.attachments.items()])
        attributes = self.function_attributes([*header.attributes, *filter(None, [trailers.pop("align", "")])])
        rest = [attributes, _words(*sorted(trailers.values())), self.metadata.attachments(attached).removeprefix(", ")]
        return [first, *[f"    {line}" for line in rest if line]]

    def piece(self, name: str) -> str:
        """A global variable, a declaration, a type or a comdat, on one line."""
        if function := self.module.function(name):
            return " ".join([line.strip() for line in self.header(function)])
        variable = self.module.variable(name)
        if variable is None:
            return tidy(without_comments(self.module.piece(name)))
        trailers = substitute(r"#\d+", lambda group: self.group(group[0]), tidy(variable.trailers))
        cut = next((found.start() for found in find_in_code(", !", trailers)), len(trailers))
        value = "" if variable.initializer is None else self.constant(variable.initializer)
        words = _words(name, "=", *_linkage(variable.linkage), variable.kind, variable.value_type.text, value)
        return words + trailers[:cut] + self.metadata.attachments(trailers[cut:])

    # Constants

    def constant(self, value: Value) -> str:
        if isinstance(value, Global):
            return _OVERLOADED_TYPES.sub("", f"@{bare(value.ref)}") if value.intrinsic else value.ref
        if isinstance(value, Metadata):
            return self.metadata.name(value.ref) or "!debug"
        if isinstance(value, Float):
            return _float(value.ref)
        if isinstance(value, ByteString):
            return _string(value.content)
        if isinstance(value, Aggregate):
            return self._aggregate(value.type, value.members, value.ref)
        if isinstance(value, Expression):
            return self._expression(value)
        return _zero(value.type) if value.ref == "zeroinitializer" else tidy(value.ref)

    def _aggregate(self, type_: Type, members: Iterable[Value], written: str) -> str:
        typed = [(member.type, self.constant(member)) for member in members]
        distinct = {text for _, text in typed}
        if distinct <= _ZEROS:
            return "zeroinitializer"
        if distinct in ({"undef"}, {"poison"}):
            return distinct.pop()
        if isinstance(type_, VectorType) and len(distinct) == 1:
            return f"splat ({type_.element} {distinct.pop()})"
        if (
            isinstance(type_, ArrayType)
            and type_.element == I8
            and all(each.lstrip("-").isdigit() for each in distinct)
        ):
            return _string(bytes([int(text) % 256 for _, text in typed]))
        listed = ", ".join([f"{member_type} {text}" for member_type, text in typed])
        return f"{{ {listed} }}" if "{" in written[:2] else f"{written[0]}{listed}{written[-1]}"

    def _expression(self, value: Expression) -> str:
        operands = [self.constant(operand) for operand in value.operands]
        is_cast_in_name_only = value.opcode == "bitcast" and value.source.type == value.type
        if is_cast_in_name_only or (value.opcode == "getelementptr" and set(operands[1:]) <= _ZEROS):
            return operands[0]
        typed = [f"{operand.type} {text}" for operand, text in zip(value.operands, operands, strict=True)]
        if value.opcode == "getelementptr":
            flags = sorted(value.flags) if self.version >= LITERAL_CONSTANTS_SINCE else []
            return f"{_words(value.opcode, *flags)} ({value.element_type}, {', '.join(typed)})"
        result = f" to {value.type}" if len(operands) == 1 and " to " in value.ref else ""
        return f"{_words(value.opcode, *value.flags)} ({', '.join(typed)}{result})"


@lru_cache(maxsize=4096)
def _attribute(attribute: str) -> str:
    attribute = tidy(attribute)
    if attribute.startswith(("align(", "align=")):
        return f"align {attribute[6:].rstrip(')')}"
    if attribute[0] == '"':
        attribute = attribute.replace('" = "', '"="').removesuffix('=""')
    return _RESPELT.get(attribute, attribute)


def _linkage(words: list[str]) -> list[str]:
    implied = () if _IMPLYING_DSO_LOCAL.isdisjoint(words) else ("dso_local",)
    return [word for word in words if word not in (*_DEFAULT_LINKAGE, *implied)]


def _zero(type_: Type) -> str:
    if isinstance(type_, IntType):
        return "false" if type_.bits == 1 else "0"
    if isinstance(type_, FloatType):
        return "0.0"
    return "null" if isinstance(type_, PointerType) else "zeroinitializer"


def _float(literal: str) -> str:
    if not literal.startswith("0x"):
        return repr(float(literal))
    if literal[2] in "KLMHR" or len(literal) > 18:
        return literal
    (number,) = struct.unpack(">d", int(literal, 16).to_bytes(8))
    return repr(number) if number == number else f"0x{int(literal, 16):016X}"  # a NaN keeps its payload


def _string(content: bytes) -> str:
    if not content.strip(b"\0"):
        return "zeroinitializer"
    spelt = [chr(each) if 32 <= each < 127 and each not in b'"\\' else f"\\{each:02X}" for each in content]
    return f'c"{"".join(spelt)}"'
