"""Constants that a version does not have: removed constant expressions, `splat`, and LLVM 23's float literals."""

from splitter.ir.building import Builder
from splitter.ir.floats import LITERAL, classic_literal
from splitter.ir.function import Function
from splitter.ir.instructions import BINARY_OPERATIONS, CASTS, PADS, Instruction
from splitter.ir.types import VOID
from splitter.ir.values import Expression, Value
from splitter.versions.bodies import definitions
from splitter.versions.parsed import restructure
from splitter.versions.source import STRING_OR_COMMENT, Edit, Source, regex
from splitter.versions.syntax import WORD_END, WORD_START, closing, word

#: The opcodes that can no longer be constant expressions, from each version on.
REMOVED = {
    16: "fneg",
    17: "select",
    18: "zext sext fptrunc fpext fptoui fptosi uitofp sitofp and or lshr ashr",
    19: "icmp fcmp shl",
    21: "mul",
}
FLAGS = "nuw|nsw|exact|eq|ne|ugt|uge|ult|ule|sgt|sge|slt|sle|oeq|ogt|oge|olt|ole|one|ord|ueq|une|uno|true|false"
LARGEST_GROWTH = 1_000_000  # characters that splats may add, besides as many as the module has
FLOAT_TYPE = "half|bfloat|float|double|x86_fp80|fp128|ppc_fp128"
POINT = r"\.(?<=[\dA-Fa-f]\.)(?<![g-wyzG-Z_%@][a-fA-F]\.)(?:\d*+(?:[eE][-+]?\d+)?(?![-\w$.])|[\dA-Fa-f]*+[pP][-+]?\d)"


def may_have_removed_expressions(source: Source) -> bool:
    """Every file is searched for these, and brackets are rarer than any letter. Most follow a name."""
    text = source.original
    opcodes, flags = set(" ".join(REMOVED.values()).split()), set(FLAGS.split("|"))
    after_no_name = r'(?<![\w$.]{8}\()(?<!"\()' + "".join(rf"(?<!@[\w$.]{{{length}}}\()" for length in range(1, 8))
    for bracket in regex(rf"\({after_no_name}\s*(?:i\d|ptr|[<%;bdfhpx])").finditer(text):
        line = text[max(bracket.start() - 48, 0) : bracket.start()].rpartition("\n")[2]
        words = line.replace("(", " ").replace("[", " ").split()
        while words and words[-1] in flags:
            words.pop()
        if not words or words[-1] in opcodes:
            return True
    return False


def make_instructions(source: Source) -> None:
    """`ret i64 zext (i32 ptrtoint (ptr @g to i32) to i64)` becomes:

    %constant = zext i32 ptrtoint (ptr @g to i32) to i64
    ret i64 %constant
    """
    gone = [opcode for version, names in REMOVED.items() if version <= source.version for opcode in names.split()]
    removed = rf"{WORD_START}({'|'.join(gone)})(?>(?:\s+(?:{FLAGS}))*)\s*\("

    def hoisted(builder: Builder, value: Value) -> Value:
        if not isinstance(value, Expression) or not regex(removed).search(value.ref):
            return value
        operands = [hoisted(builder, operand) for operand in value.operands]
        return builder.add(_as_instruction(value), *operands, name="%constant")

    def hoist(function: Function) -> list[Instruction]:
        users = []
        builder = Builder(function)
        for_phis: dict[str, Value] = {}  # a phi that lists a block twice must have the same value both times
        for user in list(function.instructions()):
            if user.opcode in PADS or not any(isinstance(each, Expression) for each in user.operands):
                continue
            before = user.operands
            if user.opcode == "phi":
                # Nothing may come before a phi. None of these expressions can trap, so the entry block will do.
                constants = {each.ref: each for each in before if each.ref not in for_phis}
                for_phis |= {ref: hoisted(builder, each) for ref, each in constants.items()}
                user.operands = [for_phis[each.ref] for each in before]
                builder.insert(function.blocks[0], 0)
            else:
                user.operands = [hoisted(builder, each) for each in before]
                builder.insert_before(user)
            if [each.ref for each in before] != [each.ref for each in user.operands]:
                users.append(user)
        return users

    description = "constant expressions that this version no longer has become instructions"
    restructure(source, definitions(source.code, removed), hoist, description)
    if left := regex(removed).search(source.code):
        construct = f"the constant expression {left[1]}"
        raise source.cannot_express(construct, left.start(), "no instruction can stand there")


def _as_instruction(expression: Expression) -> str:
    operands = [f"{operand.type} %_" for operand in expression.operands]
    if expression.opcode in CASTS:
        operands[0] += f" to {expression.type}"
    elif expression.opcode in BINARY_OPERATIONS or expression.opcode in ("icmp", "fcmp"):
        operands[-1] = "%_"
    elif expression.element_type is not VOID:
        operands.insert(0, expression.element_type.text)
    flags = [flag for flag in expression.flags if flag != "inrange"]
    return " ".join([expression.opcode, *flags, ", ".join(operands)])


def may_have_new_floats(source: Source) -> bool:
    """Every file is searched for these. Each line with a literal is judged by itself, so most need no more."""
    text = source.original
    specials = {"f0x": "f0x", "inf": "inf(?<=[-+]inf)", "nan": "nan(?:(?<=[-+]nan)|(?<=[-+][qs]nan))"}
    if any(source.seems_to_mention(hint, pattern) for hint, pattern in specials.items()):
        return True
    position = 0
    while point := regex(POINT).search(text, position):
        start = text.rfind("\n", position, point.start()) + 1 or position
        position = text.find("\n", point.start()) + 1 or len(text)
        line = regex(STRING_OR_COMMENT).sub("", text[start:position])
        has_no_type = regex(r"[\s,\[][-+]?\d+\.").search(" " + line) and not regex(FLOAT_TYPE).search(line)
        if has_no_type or _float_edits(line):
            return True
    return False


def respell_floats(source: Source) -> None:
    """`float 1.0e-01` becomes `float 0x3FB99999A0000000`, and `double +inf` becomes `double 0x7FF0000000000000`."""
    source.edit(_float_edits(source.code), "floating-point literals are written as their bits")


def _float_edits(code: str) -> list[Edit]:
    """A literal's type is the last floating-point type before it."""
    edits: list[Edit] = []
    type_ = ""
    for found in regex(rf"(?=[-+\dbdfhpx]){WORD_START}(?:({FLOAT_TYPE})|{LITERAL}){WORD_END}").finditer(code):
        if found[1]:
            type_ = found[1]
        elif type_ and (classic := classic_literal(type_, found[0])) and classic != found[0]:
            edits.append((*found.span(), classic))
    return edits


def expand_splats(source: Source) -> None:
    """`<2 x i8> splat (i8 1)` becomes `<2 x i8> <i8 1, i8 1>`. A splat's type is the last vector type before it."""
    code = source.code
    edits: list[Edit] = []
    room = LARGEST_GROWTH + len(code)
    lanes = position = 0
    while found := regex(rf"<\s*(vscale\s+x\s+)?(\d{{1,10}})\s+x\b|{word('splat')}\s*\(").search(code, position):
        if found[2]:
            lanes, position = 0 if found[1] else int(found[2]), found.end()
            continue
        position = closing(code, found.end() - 1) + 1
        element = code[found.end() : position - 1].strip()
        room -= lanes * (len(element) + 2)
        if not lanes or room < 0:
            raise source.cannot_express("splat", found.start(), "this one cannot be written out lane by lane")
        edits.append((found.start(), position, f"<{', '.join([element] * lanes)}>"))
    source.edit(edits, "splat constants are written out")
