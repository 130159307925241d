"""The two returned-continuation ABIs. Whether the frame fits the caller's buffer is left to the splitter."""

from splitter.ir.instructions import Instruction
from splitter.ir.types import VOID, StructType, Type
from splitter.ir.values import Argument

from ..code import Code, ExitMaker, Leave, Segment, Site
from ..data import POISON, Datum, Registers
from ..halts import NotModelled, UndefinedBehaviour, UndefinedKind
from ..memory import State
from .instance import Coroutine, Coroutines, add_continuation, running


def _packed(type_: Type, values: list[Datum]) -> Datum:
    """As a result of this type, with poison for the values that are missing."""
    if not isinstance(type_, StructType):
        return None if type_ == VOID else [*values, POISON][0]
    return tuple([*values, *[POISON] * len(type_.fields)][: len(type_.fields)])


class RetconCoroutine(Coroutine):
    def begin(self, id_: Instruction, memory: Datum) -> None:
        size, align, buffer, *_ = self.registers[self.code.slots[id_]]
        self.is_once = id_.intrinsic.endswith("once")
        self._has_unfreed_alloca = False
        prototype = self.processor.program.function(id_.prototype.ref)
        if prototype is None:
            raise NotModelled("a retcon coroutine whose prototype is no function")
        self.prototype = prototype.header
        self.handle = self.key = buffer
        self.occupy(buffer, size)
        self.doubt_alignment(max(align, self.processor.memory.pointer_size), buffer)  # it may have to hold a pointer

    def end(self, end: Instruction, registers: Registers, onwards: Segment) -> Segment | None:
        self.has_ended = True
        header = self.code.function.header if self.processor.stack[-1].is_ramp else self.prototype
        if not self.is_once:
            return self.processor.leave(_packed(header.return_type, [0]))
        token, *_ = end.further_arguments
        results = list(registers[self.code.slot(token)] or ())
        return self.processor.leave(results[0] if len(results) == 1 else _packed(header.return_type, results))

    def end_by_unwinding(self) -> None:
        self.has_ended = True
        self.lose_frame()

    @property
    def may_hold_memory(self) -> bool:
        """Whether the output may rightly have memory from the allocator that it has not given back."""
        return not self.has_ended or self._has_unfreed_alloca

    def finish(self) -> None:
        self._has_unfreed_alloca = any(
            isinstance(local.origin, Instruction) and local.origin.intrinsic and local.state is not State.GONE
            for local in self.locals
        )
        super().finish()

    def pass_error_slot(self, arguments: list[Datum]) -> None:
        """A swifterror parameter is a register in truth: each continuation has the one that its own caller gives."""
        for parameter, value in zip(self.prototype.arguments, arguments, strict=False):
            for own in filter(_is_error_slot, self.code.function.header.arguments if _is_error_slot(parameter) else ()):
                self.registers[self.code.slots[own]] = value


def _is_error_slot(argument: Argument) -> bool:
    return "swifterror" in argument.attributes


def _suspend(code: Code, call: Instruction) -> Leave:
    processor, yielded = code.processor, code.values(call.arguments)

    def enter(site: Site, arguments: list[Datum]) -> Segment:
        coroutine = processor.state_of(Coroutines).suspended(arguments[0], code, site, call)
        assert isinstance(coroutine, RetconCoroutine)  # no other has been suspended here
        coroutine.pass_error_slot(arguments)
        return coroutine.resume(_packed(call.type, arguments[1:]))

    continuation = add_continuation(code, call, enter)

    def leave(registers: Registers) -> Segment | None:
        coroutine = running(code)
        if not isinstance(coroutine, RetconCoroutine):
            raise NotModelled("a retcon suspend in a coroutine of another ABI")
        if coroutine.is_once and not processor.stack[-1].is_ramp:
            raise UndefinedBehaviour(UndefinedKind.NOT_SUSPENDED, f"suspends {coroutine.name} a second time")
        coroutine.suspend(call)
        coroutine.continuation = continuation
        return processor.leave(_packed(code.function.header.return_type, [continuation, *yielded(registers)]))

    return leave


EXITS: dict[str, ExitMaker] = {"coro.suspend.retcon": _suspend}
