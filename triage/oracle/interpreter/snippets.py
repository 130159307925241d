"""Steps that are written as Python source, so that the one text serves cold code as a function and hot code pasted in.

In a snippet's text `{0}`, `{1}` … are its operands, `{out}` is its result, and other names in braces are constants.
Plain names are scratch variables.
"""

from __future__ import annotations

import functools
import struct
import textwrap
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, NamedTuple, TypeVar

from .data import POISON, UNDEF, Registers

Closure = TypeVar("Closure")

#: What any generated source may name.
NAMES: dict[str, Any] = {"POISON": POISON, "UNDEF": UNDEF, "PackingError": struct.error}
MOVE = "{out} = {0}"
_KIND = "kind of step"


class Snippet(NamedTuple):
    text: str
    result: int
    operands: Sequence[int]
    constants: dict[str, Any]
    #: Whether it looks at the stack, and so needs its function's call to be there.
    needs_activation: bool = False


def described(closure: Closure, description: object) -> Closure:
    """Notes what it does, for fusing: a step's Snippet, or an exit's Jump, Branch, Switch, Call or Return."""
    closure.description = description  # type: ignore[attr-defined]
    return closure


def description_of(closure: Any) -> object:
    """Few steps are ever fused, so one that `step_of` has made is described only now."""
    if kind := getattr(closure, "__globals__", {}).get(_KIND):
        text, count, names, needs_activation = kind
        result, *values = closure.__defaults__
        return Snippet(text, result, values[:count], dict(zip(names, values[count:], strict=True)), needs_activation)
    return getattr(closure, "description", None)


def looks_at_stack(step: Any) -> bool:
    """Any step may, unless `step_of` has made it and was told otherwise."""
    kind = getattr(step, "__globals__", {}).get(_KIND)
    return kind is None or bool(kind[-1])


def step_of(
    text: str, result: int, operands: Sequence[int], needs_activation: bool = False, **constants: Any
) -> Callable[[Registers], None]:
    """All that is its own are the defaults of its parameters: such a function is far quicker to make than a closure."""
    model = _model_step(text, len(operands), tuple(constants), needs_activation)
    return FunctionType(model.__code__, model.__globals__, None, (result, *operands, *constants.values()))


@functools.lru_cache(maxsize=2048)
def _model_step(text: str, count: int, constants: tuple[str, ...], needs_activation: bool) -> FunctionType:
    slots = [f"slot{position}" for position in range(count)]
    names = {name: name for name in constants}
    body = text.format(*[f"registers[{slot}]" for slot in slots], out="registers[result]", **names)
    parameters = ", ".join(["registers", "result", *slots, *constants])
    scope = {**NAMES, _KIND: (text, count, constants, needs_activation)}
    exec(f"def step({parameters}):\n{textwrap.indent(body, ' ')}", scope)
    step: FunctionType = scope["step"]
    return step


@functools.lru_cache(maxsize=2048)
def function_of(formula: str, count: int) -> Callable[..., Any]:
    """`formula` is an expression in `{0}`, `{1}` … and numbers."""
    names = [f"operand{position}" for position in range(count)]
    function: Callable[..., Any] = eval(f"lambda {', '.join(names)}: ({formula.format(*names)})", dict(NAMES))
    return function


def operands_text(count: int) -> str:
    return ", ".join(f"{{{position}}}" for position in range(count))
