"""Which functions are coroutines, and where are the intrinsics that give one its shape?

Adding or removing a coroutine intrinsic invalidates the answer. `rules` says whether the shape is a legal one.
"""

from collections import defaultdict

from splitter.ir.errors import UnsupportedError
from splitter.ir.function import Function
from splitter.ir.instructions import Instruction
from splitter.ir.intrinsics import ABIS, BEGINS, ENDS, SUSPENDS
from splitter.ir.module import Module
from splitter.ir.printing import instruction_text
from splitter.ir.types import I8
from splitter.ir.values import Expression, Global, Integer, Value

from .pointers import strip_pointer_casts

#: What coro.suspend returns.
SUSPENDED, RESUMED, DESTROYED = (Integer(I8, result) for result in (-1, 0, 1))


def functions_with_intrinsics(module: Module) -> list[Function]:
    """The definitions that may call a coroutine intrinsic. The others are not parsed."""
    return [function for function in module.definitions if function.may_call_coroutine_intrinsics]


def is_true(value: Value) -> bool:
    return isinstance(value, Integer) and value.value != 0


def is_final(suspend: Instruction) -> bool:
    return suspend.intrinsic == "coro.suspend" and is_true(suspend.final)


def is_unwinding(end: Instruction) -> bool:
    return is_true(end.unwinds)


def is_split_already(identity: Value) -> bool:
    """Whether this is the coro.id of a ramp, perhaps inlined here: splitting makes it name the clones."""
    if not isinstance(identity, Instruction) or identity.intrinsic != "coro.id" or len(identity.arguments) < 4:
        return False
    return isinstance(identity.resumers, Global | Expression)


def _belongs_to_a_ramp(call: Instruction) -> bool:
    return bool(call.arguments) and is_split_already(call.coro_id)


def declined(instruction: Instruction, reason: str) -> UnsupportedError:
    text = " ".join(instruction_text(instruction).split())
    return UnsupportedError(f"cannot split at `{text[:200]}`: {reason}", instruction.line, 1)


class Shape:
    """The function's own intrinsics, in the order of the text. Those of ramps inlined into it are left out."""

    def __init__(self, function: Function) -> None:
        self.calls: defaultdict[str, list[Instruction]] = defaultdict(list)
        self.ids: list[Instruction] = []
        self.begins: list[Instruction] = []
        self.suspends: list[Instruction] = []
        self.ends: list[Instruction] = []
        for call in function.intrinsic_calls():
            name = call.intrinsic
            if name in ABIS:
                if not is_split_already(call):
                    self.ids.append(call)
            elif name in BEGINS:
                if not _belongs_to_a_ramp(call):
                    self.begins.append(call)
            elif name in SUSPENDS:
                self.suspends.append(call)
            elif name in ENDS:
                self.ends.append(call)
            elif name not in ("coro.alloc", "coro.free") or not _belongs_to_a_ramp(call):
                self.calls[name].append(call)

    @property
    def begin(self) -> Instruction:
        return self.begins[0]

    @property
    def id(self) -> Instruction:
        token = self.begin.coro_id
        return token if isinstance(token, Instruction) and token in self.ids else self.ids[0]

    @property
    def abi(self) -> str:
        return ABIS[self.id.intrinsic][0]

    @property
    def promise(self) -> Instruction | None:
        if self.id.intrinsic != "coro.id":
            return None
        promise = strip_pointer_casts(self.id.promise)
        return promise if isinstance(promise, Instruction) and promise.opcode == "alloca" else None
