"""From objects to text. Names are printed as they are: see `Function.name_values` before moving numbered ones."""

from collections.abc import Callable

from .header import Header, Variable
from .instructions import Block, Instruction
from .values import Metadata


def instruction_text(instruction: Instruction) -> str:
    result = instruction.ref
    equals = " = " if result else ""
    tail = instruction.attachments
    if instruction.location and not (instruction.opcode == "debug" and "record" in instruction.form.flags):
        tail = f", !dbg {instruction.location}{tail}"
    if instruction.opcode in _IRREGULAR:
        return f"{result}{equals}{_IRREGULAR[instruction.opcode](instruction)}{tail}"

    # Nearly all instructions have up to three operands, and a loop over those would take twice as long.
    operands, stretches = instruction.operands, instruction.form.stretches
    count = len(operands)
    if count == 1:
        start, end = stretches
        return f"{result}{equals}{start}{operands[0].ref}{end}{tail}"
    if count == 2:
        start, middle, end = stretches
        return f"{result}{equals}{start}{operands[0].ref}{middle}{operands[1].ref}{end}{tail}"
    if count == 3:
        start, second, third, end = stretches
        return f"{result}{equals}{start}{operands[0].ref}{second}{operands[1].ref}{third}{operands[2].ref}{end}{tail}"
    parts = [result, equals, stretches[0]]
    for operand, stretch in zip(operands, stretches[1:], strict=True):
        parts += (operand.ref, stretch)
    parts.append(tail)
    return "".join(parts)


def _phi(phi: Instruction) -> str:
    operands = phi.operands
    pairs = [f"[ {operands[at].ref}, {operands[at + 1].ref} ]" for at in range(0, len(operands), 2)]
    return f"{phi.form.stretches[0]} {', '.join(pairs)}"


def _switch(switch: Instruction) -> str:
    operands = switch.operands
    start, middle, _ = switch.form.stretches
    text = f"{start}{operands[0].ref}{middle}{operands[1].ref} [\n"
    for at in range(2, len(operands), 2):
        text += f"    {operands[at].type.text} {operands[at].ref}, label {operands[at + 1].ref}\n"
    return text + "  ]"


def _debug(record: Instruction) -> str:
    form = record.form
    operands = [operand.ref if type(operand) is Metadata else operand.typed for operand in record.operands]
    if form.list_length is not None:
        operands[: form.list_length] = [f"!DIArgList({', '.join(operands[: form.list_length])})"]
    if "record" in form.flags:
        return f"  #dbg_{form.predicate}({', '.join(operands)}, {record.location})"
    return f"call void @llvm.dbg.{form.predicate}(metadata {', metadata '.join(operands)})"


_IRREGULAR: dict[str, Callable[[Instruction], str]] = {"phi": _phi, "switch": _switch, "debug": _debug}


def header_text(ref: str, header: Header, is_definition: bool = True) -> str:
    arguments = []
    for argument in header.arguments:
        text = " ".join([argument.type.text, *argument.attributes])
        arguments.append(f"{text} {argument.ref}" if is_definition else text)
    if header.variadic:
        arguments.append("...")
    words = header.linkage[:]
    if header.convention:
        words.append(header.convention)
    words += header.return_attributes
    words += (header.return_type.text, f"{ref}({', '.join(arguments)})")
    words += header.address
    words += header.attributes
    words += header.trailers.values()
    attachments = map(" ".join, header.attachments.items())
    return " ".join(["define", *words, *attachments] if is_definition else ["declare", *attachments, *words])


def definition_text(header: str, blocks: list[Block], printed: dict[Block, str]) -> str:
    """A block that is in `printed` is not printed again. The others are added to it."""
    texts = []
    for block in blocks:
        if block not in printed:
            lines = [f"{block.ref[1:]}:"]
            for instruction in block.instructions:
                lines.append(instruction_text(instruction))
            printed[block] = "\n  ".join(lines)
        texts.append(printed[block])
    body = "\n\n".join(texts)
    return f"{header} {{\n{body}\n}}"


def variable_text(variable: Variable) -> str:
    words = [variable.ref, "=", *variable.linkage, variable.kind, variable.value_type.text]
    if variable.initializer is not None and variable.kind in ("alias", "ifunc"):
        return f"{' '.join(words)}, {variable.initializer.typed}{variable.trailers}"
    if variable.initializer is not None:
        words.append(variable.initializer.ref)
    return " ".join(words) + variable.trailers
