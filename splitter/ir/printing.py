"""From objects to text. Names are printed as they are: see `Function.name_values` before moving numbered ones."""

from collections.abc import Callable

from .header import Header, Variable
from .instructions import Block, Instruction
from .values import Metadata


def instruction_text(instruction: Instruction) -> str:
    opcode = instruction.opcode
    if opcode in _IRREGULAR:
        text = _IRREGULAR[opcode](instruction)
    else:
        refs = []
        for operand in instruction.operands:
            refs.append(operand.ref)
        text = instruction.form.template % tuple(refs)
    if instruction.ref:
        text = f"{instruction.ref} = {text}"
    if instruction.location and not (opcode == "debug" and "record" in instruction.form.flags):
        return f"{text}, !dbg {instruction.location}{instruction.attachments}"
    return text + instruction.attachments


def _phi(phi: Instruction) -> str:
    pairs = [f"[ {value.ref}, {block.ref} ]" for value, block in phi.incoming]
    return f"{phi.form.template} {', '.join(pairs)}"


def _switch(switch: Instruction) -> str:
    (value, default), *cases = switch.incoming
    lines = [f"    {constant.type.text} {constant.ref}, label {block.ref}\n" for constant, block in cases]
    return f"{switch.form.template % (value.ref, default.ref)} [\n{''.join(lines)}  ]"


def _debug(record: Instruction) -> str:
    form = record.form
    operands = [operand.ref if type(operand) is Metadata else operand.typed for operand in record.operands]
    if form.list_length is not None:
        operands[: form.list_length] = [f"!DIArgList({', '.join(operands[: form.list_length])})"]
    if "record" in form.flags:
        return f"  #dbg_{form.predicate}({', '.join(operands)}, {record.location})"
    return f"call void @llvm.dbg.{form.predicate}(metadata {', metadata '.join(operands)})"


_IRREGULAR: dict[str, Callable[[Instruction], str]] = {"phi": _phi, "switch": _switch, "debug": _debug}


def block_text(block: Block) -> str:
    return "\n  ".join([f"{block.ref[1:]}:", *map(instruction_text, block.instructions)])


def header_text(ref: str, header: Header, is_definition: bool = True) -> str:
    arguments = [
        " ".join([argument.type.text, *argument.attributes, *([argument.ref] if is_definition else [])])
        for argument in header.arguments
    ]
    if header.variadic:
        arguments.append("...")
    attachments = [f"{kind} {node}" for kind, node in header.attachments.items()]
    words = [
        *header.linkage,
        *([header.convention] if header.convention else []),
        *header.return_attributes,
        header.return_type.text,
        f"{ref}({', '.join(arguments)})",
        *header.address,
        *header.attributes,
        *header.trailers.values(),
    ]
    return " ".join(["define", *words, *attachments] if is_definition else ["declare", *attachments, *words])


def definition_text(ref: str, header: Header, blocks: list[Block]) -> str:
    body = "\n\n".join(map(block_text, blocks))
    return f"{header_text(ref, header)} {{\n{body}\n}}"


def variable_text(variable: Variable) -> str:
    words = [variable.ref, "=", *variable.linkage, variable.kind, variable.value_type.text]
    if variable.initializer is not None and variable.kind in ("alias", "ifunc"):
        return f"{' '.join(words)}, {variable.initializer.typed}{variable.trailers}"
    if variable.initializer is not None:
        words.append(variable.initializer.ref)
    return " ".join(words) + variable.trailers
