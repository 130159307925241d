"""Removes attributes, linkage and the like: each kind from the whole module at once."""

import re
from collections.abc import Iterator
from functools import partial

from splitter.ir.calls import Call
from splitter.ir.function import Function
from splitter.ir.printing import header_text
from splitter.ir.strings import STRING

from ..draft import Draft, Edit

_KIND = re.compile(rf"{STRING}|\w+")
# Without `noreturn`, the `unreachable` after a call would be undefined behaviour.
_ESSENTIAL = frozenset({"presplitcoroutine", '"coroutine.presplit"', "noreturn", "personality", "addrspace"})


def decorations(draft: Draft) -> Iterator[Edit]:
    """All but `nounwind`, which spares the oracle many paths for as long as there are many calls."""
    return _Stripper(draft).edits(_ESSENTIAL | {"nounwind"})


def all_attributes(draft: Draft) -> Iterator[Edit]:
    return _Stripper(draft).edits(_ESSENTIAL)


class _Stripper:
    """Groups are opened as it goes, so what is left stands where it applies."""

    def __init__(self, draft: Draft) -> None:
        module = self._module = draft.module
        self._functions = [function for name in module.names("@") if (function := module.function(name))]
        self._calls = [
            Call(instruction)
            for body in draft.bodies
            for instruction in body.function.instructions()
            if instruction.opcode in ("call", "invoke")
        ]
        self._unwanted: set[str] = set()
        self._draft = draft

    def edits(self, kept: frozenset[str]) -> Iterator[Edit]:
        words = [word for words in self._lists() for word in self._module.expand(words)]
        words += [word for function in self._functions for word in function.header.trailers]
        for kind in dict.fromkeys(map(_kind, words)):
            if kind not in kept:
                yield partial(self._choose, kind)

    def _lists(self) -> Iterator[list[str]]:
        for function in self._functions:
            header = function.header
            yield from (header.linkage, header.address, header.return_attributes, header.attributes)
            yield from (argument.attributes for argument in header.arguments)
        for call in self._calls:
            yield from (call.return_attributes, call.attributes)
            yield from (attributes for _, attributes in call.arguments)

    def _choose(self, kind: str) -> None:
        if not self._unwanted:
            self._draft.afterwards.append(self._strip)
        self._unwanted.add(kind)

    def _strip(self) -> None:
        for words in self._lists():
            words[:] = [word for word in self._module.expand(words) if _kind(word) not in self._unwanted]
        for call in self._calls:
            call.marker = call.marker.removeprefix("tail")
            call.write(self._module)
        for function in self._functions:
            self._strip_trailers(function)

    def _strip_trailers(self, function: Function) -> None:
        header = function.header
        header.trailers = {word: text for word, text in header.trailers.items() if word not in self._unwanted}
        if function.is_declaration:
            self._module.set_piece(function.ref, header_text(function.ref, header, is_definition=False))


def _kind(attribute: str) -> str:
    """`dereferenceable` for `dereferenceable(8)`."""
    found = _KIND.match(attribute)
    return found[0] if found else attribute
