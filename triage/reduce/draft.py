"""A module that is being edited into a candidate. Whatever the edits leave without a use is not printed."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

from splitter.ir.module import Module
from splitter.ir.reading.cursor import without_comments
from splitter.ir.symbols import globals_in, needed_by, substituted

from .body import Body, Declined

Edit = Callable[[], None]

_TRAILING_SPACE = re.compile(r"(?<![ \t])[ \t]++$", re.MULTILINE)
_TARGET = ("datalayout", "triple")


class Draft:
    def __init__(self, text: str) -> None:
        self.module = Module(text)
        self.coroutines = [function for function in self.module.definitions if function.is_coroutine]
        self._definitions = self.module.definitions[:]
        #: For each global, the other globals that named it before any edit.
        self.referrers = _referrers(self.module)
        #: What several edits leave to be done once, in this order. The last two are done to the whole text.
        self.afterwards: list[Edit] = []
        self.rewrites: list[Callable[[str], str]] = []
        self.spellings: dict[str, str] = {}
        #: Definitions that stay only for as long as something refers to them.
        self.dispensable: set[str] = set()

    @cached_property
    def bodies(self) -> list[Body]:
        return [
            Body(function, is_free=not self.referrers[function.ref] and function.ref != "@main")
            for function in self._definitions
        ]

    def spell_out(self, name: str, meaning: str) -> None:
        """Removes an alias or a named type, and puts what it stood for in its place."""
        self.module.remove(name)
        self.spellings[name] = meaning

    def finish(self, *, may_change_behaviour: bool) -> str:
        """Raises Declined if the edits have spoilt a function."""
        for edit in self.afterwards:
            edit()
        for body in self.__dict__.get("bodies", ()):
            body.repair()
            if may_change_behaviour and (flaw := body.new_flaw()):
                raise Declined(f"{body.function.ref} {flaw}")
        if self.coroutines and not any(function.is_coroutine for function in self.module.definitions):
            raise Declined("no coroutine is left")

        module = self.module
        if self.rewrites or self.spellings:
            text = module.text()
            for rewrite in self.rewrites:
                text = rewrite(text)
            module = Module(substituted(text, self.spellings) if self.spellings else text)
        return _printed(module, needed_by(module, self._roots(module)))

    def _roots(self, edited: Module) -> list[str]:
        """Coroutines, and definitions that never had a user: others go when their last user does."""
        kept = [
            function.ref
            for function in self.module.definitions
            if function.ref not in self.dispensable and (function.is_coroutine or not self.referrers[function.ref])
        ]
        named_metadata = [name for name in edited.names("!") if not name[1].isdigit()]
        return [*_TARGET, *named_metadata, *(self.spellings.get(ref, ref) for ref in kept)]


def _referrers(module: Module) -> defaultdict[str, set[str]]:
    referrers = defaultdict(set)
    for name in module.names("@"):
        for ref in globals_in(module.piece(name)):
            if ref != name:
                referrers[ref].add(name)
    return referrers


def _printed(module: Module, needed: set[str]) -> str:
    """In LLVM's order, except that the coroutines come before the other functions, and declarations after them."""
    pieces = {name: without_comments(module.piece(name)).strip() for name in module.names() if name in needed}
    definitions = sorted(module.definitions, key=lambda function: not function.is_coroutine)
    bodies = [pieces.pop(function.ref) for function in definitions if function.ref in needed]

    sections = defaultdict(list)
    for name, text in pieces.items():
        if text.startswith("declare"):
            sections["intrinsics" if name.startswith("@llvm.") else "declarations"].append(text)
        else:
            sections["target" if name in _TARGET else name[0]].append(text)
    before = ["\n".join(sections[key]) for key in ("target", "%", "$", "@")]
    after = ["\n".join(sections[key]) for key in ("declarations", "intrinsics", "#", "!")]
    return _TRAILING_SPACE.sub("", "\n\n".join(filter(None, [*before, *bodies, *after]))) + "\n"
