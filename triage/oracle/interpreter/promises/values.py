"""Promises about one value: `nonnull`, `range`, `align`, `nofpclass`, `noundef` and `dereferenceable`.

Breaking one of the first four makes the value poison. Breaking one of the others is undefined behaviour at once.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from splitter.ir.instructions import Instruction
from splitter.ir.reading.attributes import attribute_argument
from splitter.ir.types import IntType, PointerType, Type

from .. import floats
from ..code import Code, Step
from ..data import POISON, Datum, Registers
from ..halts import BrokenPromise, UndefinedBehaviour, UndefinedKind
from ..memory import Memory
from ..operations import scalar
from ..processor import Processor
from .added import Promise, access_place, added_by, callee_of
from .words import excluded_classes, is_in_spans, loaded, spans_in

Check: TypeAlias = Callable[[Datum], Datum]


def _conditions(words: Sequence[str], type_: Type) -> dict[str, Callable[[int], bool]]:
    conditions: dict[str, Callable[[int], bool]] = {}
    if isinstance(type_, PointerType):
        if "nonnull" in words:
            conditions["nonnull"] = bool
        if align := int(attribute_argument(words, "align") or 0):
            conditions[f"aligned to {align}"] = lambda address: address % align == 0
    elif isinstance(type_, IntType) and (spans := spans_in(words, "range")):
        conditions["in a range"] = lambda value: is_in_spans(value, spans, type_.bits)
    elif type_.text in floats.FORMATS and (excluded := excluded_classes(words)):
        conditions["of another class"] = lambda value: not floats.classify(value, type_.text) & excluded
    return conditions


def _checker(processor: Processor, words: Sequence[str], type_: Type, what: str) -> Check | None:
    """`what` says what the code does with the value, such as "loads"."""
    if not words or attribute_argument(words, "byval"):
        return None
    conditions = _conditions(words, scalar(type_))
    extent = int(attribute_argument(words, "dereferenceable") or 0)
    extent_unless_null = extent or int(attribute_argument(words, "dereferenceable_or_null") or 0)
    # LLVM rounds a frame's size up to its alignment here, but not in coro.size. No page can end in between.
    slack = int(attribute_argument(words, "align") or 1) - 1
    is_binding = "noundef" in words or extent_unless_null > 0

    def check(value: Datum) -> Datum:
        if type(value) is tuple:
            return tuple(map(check, value))
        if type(value) is not int:
            if is_binding:
                raise BrokenPromise(
                    UndefinedKind.UNDEFINED, f"{what} an undefined value that is promised to be defined"
                )
            return value
        for promised, holds in conditions.items():
            if not holds(value):
                if is_binding:
                    raise BrokenPromise(
                        UndefinedKind.PROMISE, f"{what} a value that is promised to be {promised}, and is not"
                    )
                processor.has_broken_promise = True
                return POISON
        if size := extent_unless_null if value else extent:
            _require_extent(processor.memory, value, max(size - slack, 1), what)
        return value

    return check if conditions or is_binding else None


def _require_extent(memory: Memory, address: int, size: int, what: str) -> None:
    """A local counts as dereferenceable outside its lifetime too."""
    try:
        memory.reach(address, size)
    except UndefinedBehaviour as fault:
        if fault.kind is not UndefinedKind.OUTSIDE_LIFETIME:
            detail = f"{what} a pointer that is promised to be dereferenceable, but any use of it {fault.detail}"
            raise BrokenPromise(fault.kind, detail, fault.allocation, fault.size) from None


def _held(code: Code, place: str, words: Sequence[str]) -> Sequence[str]:
    """Those that this run checks: the ones that splitting added, or all."""
    if code.processor.is_pedantic:
        return words
    added = added_by(code.processor.program, code.function) if words else ()
    return words if any(Promise(place, word) in added for word in words) else ()


def _on_register(check: Check, slot: int) -> Step:
    def step(registers: Registers) -> None:
        registers[slot] = check(registers[slot])

    return step


def after_load(code: Code, load: Instruction) -> Step | None:
    words = loaded(code.function.module, load)
    if not words:
        return None
    held = _held(code, access_place(load), words)
    if not held and (code.is_coroutine or code.is_part or load.pointer not in code.promoted):
        held = [word for word in words if not word.startswith(("noundef", "dereferenceable"))]
    check = _checker(code.processor, held, load.type, "loads")
    return check and _on_register(check, code.result(load))


def after_call(code: Code, call: Instruction) -> Step | None:
    words = [*call.form.return_attributes, *loaded(code.function.module, call)]
    check = _checker(code.processor, _held(code, f"the result of {callee_of(call)}", words), call.type, "gets")
    return check and _on_register(check, code.result(call))


def on_arguments(code: Code, call: Instruction) -> list[tuple[int, Check]]:
    """With the position of each."""
    checks, callee = [], callee_of(call)
    for position, (argument, words) in enumerate(zip(call.arguments, call.form.argument_attributes, strict=True)):
        held = _held(code, f"argument {position} of {callee}", words)
        if check := _checker(code.processor, held, argument.type, "passes"):
            checks.append((position, check))
    return checks


def _added_to_header(code: Code, words: Sequence[str], position: int | None) -> Sequence[str]:
    """Of a parameter, or of the result."""
    origin = code.processor.program.origin_of(code.function)
    if code.processor.is_pedantic or (origin is not None and origin.ref != code.function.ref):
        return words
    if origin is None or origin.header.type != code.function.header.type:
        return ()
    old = origin.header.return_attributes if position is None else origin.header.arguments[position].attributes
    return words if set(words) - set(old) else ()


def on_parameters(code: Code) -> list[Step]:
    steps = []
    for position, parameter in enumerate(code.function.header.arguments):
        held = _added_to_header(code, parameter.attributes, position)
        if check := _checker(code.processor, held, parameter.type, "is given"):
            steps.append(_on_register(check, code.slot(parameter)))
    return steps


def on_result(code: Code) -> Check | None:
    header = code.function.header
    held = _added_to_header(code, header.return_attributes, None)
    return _checker(code.processor, held, header.return_type, "returns")
