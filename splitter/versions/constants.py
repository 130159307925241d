"""Constants that a version does not have: removed constant expressions, and `splat`."""

from bisect import bisect_right
from itertools import accumulate

from splitter.versions.bodies import Function, first_instruction, functions, statements
from splitter.versions.source import Edit, Source, regex
from splitter.versions.syntax import (
    BINARY,
    EXPRESSION_FLAGS,
    EXPRESSIONS,
    WORD_START,
    closing,
    split_list,
    split_type,
    word,
)

DEEPEST = 200
LARGEST_GROWTH = 1_000_000  # characters that splats may add, besides as many as the module has


def _expression(opcodes: str) -> str:
    return rf"{WORD_START}({opcodes})({EXPRESSION_FLAGS})\s*\("


def make_instructions(source: Source, removed_in: dict[int, str]) -> None:
    """`ret i64 zext (i32 ptrtoint (ptr @g to i32) to i64)` becomes:

    %constant = zext i32 ptrtoint (ptr @g to i32) to i64
    ret i64 %constant
    """
    gone = [opcode for version, names in removed_in.items() if version <= source.version for opcode in names.split()]
    removed = _expression("|".join(gone))
    edits: list[Edit] = []
    for function in functions(source.code, removed):
        edits += _Hoister(source, removed).edits(function)
    source.edit(edits, "constant expressions that this version no longer has become instructions")
    if left := regex(removed).search(source.code):
        raise source.cannot_express(
            f"the constant expression {left[1]}", left.start(), "no instruction can stand there"
        )


class _Hoister:
    def __init__(self, source: Source, removed: str) -> None:
        self.source = source
        self.removed = regex(removed)
        self.made: list[str] = []

    def edits(self, function: Function) -> list[Edit]:
        code = self.source.code
        instructions = [statement for statement in statements(code, function) if statement.opcode]
        starts = [instruction.start for instruction in instructions]
        entry = first_instruction(code, function)
        before: dict[int, list[str]] = {}
        edits = []
        for_phis: dict[str, str] = {}  # a phi that lists a block twice must have the same value both times
        aggregates = 0  # inside one, only a constant will do
        position = entry
        while found := regex(rf"[\[\]{{}}<>]|{_expression(EXPRESSIONS)}").search(code, position, function.end):
            if not found[1]:
                aggregates += 1 if found[0] in "[{<" else -1
                position = found.end()
                continue
            position = closing(code, found.end() - 1) + 1
            user = instructions[bisect_right(starts, found.start()) - 1]
            expression = code[found.start() : position]
            in_phi = user.opcode == "phi"
            if aggregates > in_phi or user.opcode.endswith("pad") or not self.removed.search(expression):
                continue
            if _depth(expression) > DEEPEST:
                raise self.source.cannot_express("this constant", found.start(), f"it is nested over {DEEPEST} deep")
            if in_phi and expression in for_phis:
                value = for_phis[expression]
            else:
                # Nothing may come before a phi. None of these expressions can trap, so the entry block will do.
                self.made = before.setdefault(entry if in_phi else user.start, [])
                value = self._hoist(expression)
                if in_phi:
                    for_phis[expression] = value
            edits.append((found.start(), position, value))
        return edits + [(place, place, "".join(f"{line}  " for line in made)) for place, made in before.items()]

    def _hoist(self, value: str) -> str:
        """Makes instructions of a constant expression that holds a removed one, and gives their result."""
        head = regex(_expression(EXPRESSIONS)).match(value)
        if not head or not self.removed.search(value):
            return value
        opcode, flags = head[1], head[2].split()
        close = closing(value, head.end() - 1)
        inner = " ".join(regex(word("inrange")).sub("", value[head.end() : close]).split())
        typed = [split_type(operand) for operand in split_list(inner)]
        operands = [f"{operand_type} {self._hoist(rest)}".rstrip() for operand_type, rest in typed]
        if opcode in BINARY.split("|") and len(operands) == 2:  # as an instruction, it names its type once
            operands[1] = operands[1].removeprefix(typed[1][0]).lstrip()
        result = f"%{self.source.fresh('constant')}"
        self.made.append(f"{result} = {' '.join([opcode, *flags])} {', '.join(operands)}")
        return result + value[close + 1 :]


def _depth(expression: str) -> int:
    return max(accumulate(1 if bracket in "([{<" else -1 for bracket in regex(r"[()\[\]{}<>]").findall(expression)))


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
