"""Steps that are written as Python source, so that the one text serves cold code as a closure and hot code pasted in.

In a snippet's text `{0}`, `{1}` … are its operands, `{out}` is its result, and other names in braces are constants.
Plain names are scratch variables.
"""

from __future__ import annotations

import functools
import struct
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from .data import POISON, UNDEF, Registers

Closure = TypeVar("Closure")

#: What any generated source may name.
NAMES: dict[str, Any] = {"POISON": POISON, "UNDEF": UNDEF, "PackingError": struct.error}
MOVE = "{out} = {0}"


class Snippet(NamedTuple):
    text: str
    result: int
    operands: Sequence[int]
    constants: dict[str, Any]
    #: Whether it looks at the stack, and so needs its function's call to be there.
    needs_activation: bool = False


def described(closure: Closure, description: object) -> Closure:
    """Notes what it does, for fusing: a step's Snippet, or an exit's Jump, Branch, Call or Return."""
    vars(closure)["description"] = description
    return closure


def description_of(closure: object) -> object:
    return getattr(closure, "description", None)


def step_of(
    text: str, result: int, operands: Sequence[int], needs_activation: bool = False, **constants: Any
) -> Callable[[Registers], None]:
    step: Callable[[Registers], None] = _step_maker(text, len(operands), tuple(constants))(
        result, *operands, **constants
    )
    return described(step, Snippet(text, result, operands, constants, needs_activation))


@functools.lru_cache(maxsize=2048)
def _step_maker(text: str, count: int, constants: tuple[str, ...]) -> Callable[..., Any]:
    slots = [f"slot{position}" for position in range(count)]
    names = {name: name for name in constants}
    body = text.format(*[f"registers[{slot}]" for slot in slots], out="registers[result]", **names)
    parameters = ", ".join(["result", *slots, *constants])
    source = f"def make({parameters}):\n def step(registers):\n{textwrap.indent(body, '  ')}\n return step"
    scope = dict(NAMES)
    exec(source, scope)
    maker: Callable[..., Any] = scope["make"]
    return maker


@functools.lru_cache(maxsize=2048)
def function_of(formula: str, count: int) -> Callable[..., Any]:
    """`formula` is an expression in `{0}`, `{1}` … and numbers."""
    names = [f"operand{position}" for position in range(count)]
    function: Callable[..., Any] = eval(f"lambda {', '.join(names)}: ({formula.format(*names)})", dict(NAMES))
    return function


def operands_text(count: int) -> str:
    return ", ".join(f"{{{position}}}" for position in range(count))
