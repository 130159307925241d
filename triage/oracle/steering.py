"""Steers a run to the other side of a comparison.

The input's machine notes the operands of each comparison. An operand is followed back through arithmetic to a value
that the world has made up, and the arithmetic is undone to find what the world should make up next time:

    %x = call i64 @get()          ; was 5
    %y = add i64 %x, 2
    %c = icmp eq i64 %y, 42       ; was false, so the next run's @get gives 40

It is guesswork, since a value that has been through memory is known only by being equal. A wrong guess costs one run.
"""

import math
import operator
from collections.abc import Callable, Iterator
from typing import TypeAlias

from splitter.ir.instructions import BINARY_OPERATIONS, CALLS, CASTS, Block, Instruction
from splitter.ir.types import FloatType, IntType, PointerType, Type
from splitter.ir.values import Argument, ByteString, Constant, Global, Value

from .behaviour.unbuilt import DestructorWatch
from .interpreter import floats
from .interpreter.code import SCRATCH, Code, Segment
from .interpreter.data import Datum, Registers, ones, signed
from .interpreter.program import Program
from .interpreter.snippets import Snippet, described
from .reachability import returned_constant
from .world.outside import Choice, Draw
from .world.trace import BranchOutcome, ComparedValues, Trace

_LONGEST_CHAIN = 5
_MOST_GUESSES = 3
_MOST_CASES = 64
_LONGEST_TEXT = 256
_RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
_DECIDING = frozenset({"icmp", "fcmp", "br", "switch"})
_ON_TEXT = ("@strlen", "@strcmp", "@strncmp", "@memcmp", "@bcmp")

#: From the result that is wanted, the other operand and the present value: what the left operand has to be.
_Inverse: TypeAlias = Callable[[int, int, int], int]
_INVERSES: dict[str, _Inverse] = {
    "add": lambda wanted, other, now: wanted - other,
    "sub": lambda wanted, other, now: wanted + other,
    "xor": lambda wanted, other, now: wanted ^ other,
    "and": lambda wanted, other, now: now & ~other | wanted,
    "or": lambda wanted, other, now: wanted,
    "mul": lambda wanted, other, now: -(-wanted // other),
    "shl": lambda wanted, other, now: -(-wanted >> other % 256),
    **dict.fromkeys(("lshr", "ashr"), lambda wanted, other, now: wanted << other % 256),
    **dict.fromkeys(("udiv", "sdiv"), lambda wanted, other, now: wanted * other),
    **dict.fromkeys(("urem", "srem"), lambda wanted, other, now: now - now % other + wanted),
}
_COMMUTATIVE = ("add", "xor", "and", "or", "mul")


class WatchingMachine(DestructorWatch):
    """While it has a trace, it notes there how each outcome of a comparison first came about."""

    trace: Trace | None = None

    @property
    def fuses(self) -> bool:
        return self.trace is None and super().fuses

    def compile(self, code: Code, segment: Segment, block: Block, position: int) -> None:
        super().compile(code, segment, block, position)
        watched = [source for source in segment.sources if source and source.opcode in _DECIDING]
        slots = [(source, code.slots[decider]) for source in watched if (decider := _decider(source)) in code.slots]
        if not slots:
            return

        def watch(registers: Registers) -> None:
            if (trace := self.trace) is None:
                return
            for source, slot in slots:
                outcome = (source, registers[slot])
                if type(outcome[1]) is int and outcome not in trace.comparisons:
                    inputs = _inputs(source, _LONGEST_CHAIN)
                    values = {value: registers[code.slots[value]] for value in inputs if value in code.slots}
                    trace.comparisons[outcome] = ComparedValues(code.function, values, len(trace.outside.draws))

        segment.steps += (described(watch, Snippet("", SCRATCH, (), {})),)  # fused code is not watched
        segment.sources.insert(-1, None)


def _decider(instruction: Instruction) -> Value | None:
    """The value that is the outcome, if the instruction is a comparison, or a branch on something else."""
    if instruction.opcode in ("icmp", "fcmp"):
        return instruction
    if instruction.is_conditional:
        condition = instruction.condition
        is_watched = isinstance(condition, Instruction) and (condition.intrinsic or "cmp" in condition.opcode)
        return None if is_watched else condition
    return None


def _inputs(instruction: Instruction, depth: int) -> Iterator[Value]:
    for operand in instruction.operands:
        yield operand
        if depth and isinstance(operand, Instruction) and operand.opcode in (*BINARY_OPERATIONS, *CASTS, *CALLS):
            yield from _inputs(operand, 0 if operand.opcode in CALLS else depth - 1)


def other_outcomes(outcome: BranchOutcome) -> list[BranchOutcome]:
    instruction, result = outcome
    if instruction.opcode != "switch":
        return [(instruction, 1 - result)]
    cases = [int(case.value) & ones(case.type.bits) for case, _ in instruction.cases]  # type: ignore[attr-defined]
    default = next(value for value in range(len(cases) + 1) if value not in cases)
    return [(instruction, value) for value in (*cases[:_MOST_CASES], default) if value != result]


class Steering:
    """Finds choices that might turn one comparison of a run another way."""

    def __init__(self, program: Program, comparison: ComparedValues, draws: list[Draw]) -> None:
        self.program = program
        self.function = comparison.function
        self.values = comparison.values
        self.draws = draws[: comparison.draws]

    def towards(self, outcome: BranchOutcome) -> Iterator[Choice]:
        instruction, result = outcome
        if instruction.opcode in ("br", "switch"):
            yield from self._making(instruction.condition, result)
            return
        left, right, predicate = instruction.left, instruction.right, instruction.form.predicate
        holds = _RELATIONS.get(predicate[-2:])
        if holds is None or not all(type(self.values.get(side)) is int for side in (left, right)):
            return
        is_signed = predicate[0] == "s"
        for side, other in ((left, right), (right, left)):
            bound = _number(self.values[other], other.type, is_signed)
            step = max(1.0, abs(bound)) if isinstance(bound, float) else 1
            for number in (bound, bound + step, bound - step):
                if (holds(number, bound) if side is left else holds(bound, number)) == result:
                    yield from self._making(side, number)
                    break

    def _making(self, value: Value, wanted: float) -> Iterator[Choice]:
        if isinstance(value, Constant) or type(self.values.get(value)) is not int:
            return
        if isinstance(value, Instruction) and value.opcode in CASTS and value.opcode != "bitcast":
            yield from self._making(value.source, wanted)
        elif isinstance(value, Instruction) and value.opcode in BINARY_OPERATIONS:
            yield from self._undoing(value, wanted)
        elif isinstance(value, Instruction) and value.opcode in CALLS and value.callee.ref in _ON_TEXT:
            yield from self._spelling(value, wanted)
        elif self._may_be_made_up(value) and (wanted == 0 or not isinstance(value.type, PointerType)):
            yield from (Choice(index, wanted) for index in self._draws_like(value))

    def _undoing(self, operation: Instruction, wanted: float) -> Iterator[Choice]:
        left, right, opcode = operation.left, operation.right, operation.opcode
        if not all(type(self.values.get(side)) is int for side in (left, right)) or not abs(wanted) < math.inf:
            return
        first, second = (_number(self.values[side], side.type, opcode[0] != "u") for side in (left, right))
        if opcode in _INVERSES and isinstance(first, int) and isinstance(second, int):
            invert = _INVERSES[opcode]
            if second or opcode in ("add", "sub", "xor", "or"):
                yield from self._making(left, invert(int(wanted), second, first))
            if opcode == "sub":
                yield from self._making(right, first - wanted)
            elif opcode in _COMMUTATIVE and (first or opcode != "mul"):
                yield from self._making(right, invert(int(wanted), first, second))
        elif opcode in ("fadd", "fsub"):
            yield from self._making(left, wanted - second if opcode == "fadd" else wanted + second)
        elif opcode in ("fmul", "fdiv") and second:
            yield from self._making(left, wanted / second if opcode == "fmul" else wanted * second)

    def _spelling(self, call: Instruction, wanted: float) -> Iterator[Choice]:
        """Gives a made-up string the wanted length, or the text that it is compared with."""
        variables = [self.program.variable(each.ref) for each in call.arguments if isinstance(each, Global)]
        texts = [each.initializer.content for each in variables if each and isinstance(each.initializer, ByteString)]
        if call.callee.ref == "@strlen":
            texts = [b"x" * int(wanted) + b"\0"] if 0 <= wanted < _LONGEST_TEXT else []
        for argument in call.arguments if texts else ():
            if isinstance(argument.type, PointerType) and not isinstance(argument, Constant):
                yield from (Choice(index, bytes(texts[0])) for index in self._draws_like(argument))

    def _may_be_made_up(self, value: Value) -> bool:
        if not isinstance(value, Instruction):
            return isinstance(value, Argument)
        if value.opcode in CALLS:
            return not value.intrinsic and returned_constant(value, self.program) is None
        if value.opcode == "load" and isinstance(value.pointer, Instruction) and value.pointer.opcode == "alloca":
            # Such as the variable in which clang notes where to go after a cleanup.
            users = self.function.users_of([value.pointer])
            writers = [user for user in users if user.opcode != "load" and not user.intrinsic.startswith("lifetime.")]
            return not all(user.opcode == "store" and isinstance(user.value, Constant) for user in writers)
        return True

    def _draws_like(self, value: Value) -> list[int]:
        """The latest come first. One that was made for this very value leaves no doubt."""
        now = self.values.get(value)
        equal = [index for index, draw in enumerate(self.draws) if (draw.value, draw.type) == (now, value.type)][::-1]
        return [index for index in equal if self.draws[index].origin is value][:1] or equal[:_MOST_GUESSES]


def _number(bits: Datum, type_: Type, is_signed: bool) -> float:
    if isinstance(type_, FloatType) and type_.bits <= 64:
        return floats.decode(bits, type_.text)
    return signed(bits, type_.bits) if is_signed and isinstance(type_, IntType) else int(bits)
