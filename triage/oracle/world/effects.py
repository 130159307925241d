"""What an unknown function may do, as its attributes and those of the call say."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from splitter.ir.function import Function
from splitter.ir.reading.attributes import attribute_argument
from splitter.ir.types import VOID, Type

from ..interpreter.code import Site
from ..interpreter.promises.words import spans_in
from .constraints import UNCONSTRAINED, Constraints

_OLD_SPELLINGS = {
    "readnone": "none",
    "readonly": "read",
    "writeonly": "write",
    "argmemonly": "argmem: readwrite",
    "inaccessiblememonly": "inaccessiblemem: readwrite",
    "inaccessiblemem_or_argmemonly": "argmem: readwrite, inaccessiblemem: readwrite",
}
_UNREAD = ("readnone", "writeonly", "sret", "dead_on_unwind")
_UNWRITTEN = ("readnone", "readonly", "byval", "swifterror")
_UNKEPT = ("nocapture", "captures(", "byval", "swifterror", "inalloca", "sret", "noalias", "dead_on_return")


@dataclass(frozen=True)
class Access:
    """What may be done through one pointer. `passed` is the type of a byval argument, which is all that is seen."""

    reads: bool = True
    writes: bool = False
    keeps: bool = False
    passed: Type | None = None
    #: The offsets that are written before they are read, so that an optimiser may drop what was stored there.
    initialized: tuple[range, ...] = ()


def has_any(attributes: Sequence[str], prefixes: tuple[str, ...]) -> bool:
    return any(attribute.startswith(prefixes) for attribute in attributes)


def restricts(attributes: Sequence[str]) -> bool:
    """Whether a parameter promises something about its pointer that an unknown callee could break."""
    return has_any(attributes, _UNKEPT + _UNWRITTEN)


class Effects:
    def __init__(self, callee: str, declaration: Function | None, site: Site) -> None:
        attributes = [*site.attributes, *(declaration.attributes if declaration else ())]
        self.is_noreturn = "noreturn" in attributes
        is_assembly = callee.startswith("asm")
        self.may_throw = "nounwind" not in attributes and not is_assembly and not callee.startswith("@llvm.")
        arguments, others, writes_anything = _memory_access(attributes)
        is_removable = not writes_anything or (is_assembly and "sideeffect" not in callee)
        #: An optimiser may drop, repeat or move such a call, so it is no event.
        self.is_pure = is_removable and not self.is_noreturn
        #: Whether it may resume a coroutine, which may then free its frame.
        self.may_call_back = "write" in others and not {"nocallback", "nofree"} & set(attributes) and not is_assembly
        self.other_memory = Access("read" in others, "write" in others) if not is_assembly else Access(False)

        call = site.call
        operands = call.arguments[site.first_argument :] if call else []
        declared = declaration.header.arguments if declaration else []
        self.types = tuple(operand.type for operand in operands)
        self.result_type = call.type if call and not site.first_argument else VOID
        if declaration and call and call.intrinsic.startswith("coro.await.suspend"):
            self.result_type = declaration.header.return_type
        promised = [
            *(call.form.return_attributes if call else ()),
            *(declaration.header.return_attributes if declaration else ()),
        ]
        self.result_constraints = (
            Constraints.of(promised, call, site.code.function.module) if site.code else UNCONSTRAINED
        )
        self.accesses: list[Access] = []
        #: The position of the argument that is also the result.
        self.returned: int | None = None
        for position in range(len(operands)):
            own = [
                *(call.form.argument_attributes[site.first_argument + position] if call else ()),
                *(declared[position].attributes if position < len(declared) else ()),
            ]
            if "returned" in own:
                self.returned = position
            passed = attribute_argument(own, "byval")
            self.accesses.append(
                Access(
                    reads=bool(passed) or ("read" in arguments and not has_any(own, _UNREAD)),
                    writes="write" in arguments and not has_any(own, _UNWRITTEN),
                    keeps="write" in others and not has_any(own, _UNKEPT) and not is_assembly,
                    passed=site.code.function.module.parse_type(passed) if passed and site.code else None,
                    initialized=tuple(range(*span) for word in own for span in spans_in([word], "initializes")),
                )
            )


def _memory_access(attributes: list[str]) -> tuple[set[str], set[str], bool]:
    """How it may touch its arguments' memory and other visible memory, and whether it may write at all."""
    stated = [_OLD_SPELLINGS[word] for word in attributes if word in _OLD_SPELLINGS]
    stated += [word[len("memory(") : -1] for word in attributes if word.startswith("memory(")]
    arguments, others, writes_anything = {"read", "write"}, {"read", "write"}, True
    for text in stated:
        places = {place: set(re.findall("read|write", how)) for place, how in re.findall(r"(?:(\w+):\s*)?(\w+)", text)}
        arguments &= places.get("argmem", places.get("", set()))
        others &= places.get("", set())
        writes_anything &= "write" in text
    return arguments, others, writes_anything
