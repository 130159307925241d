"""Says in the source's terms what a value is. It goes by the names that clang gives, and by its line tables.

Passes only add to a name: `%total.0133` and `%total.sroa.2` come from `%total`, and `%b.i` from an inlined `%b`.
clang itself tells two variables called `a` apart as `%a` and `%a21`, so the source has the last word on digits.
"""

import posixpath
import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from splitter.ir import metadata
from splitter.ir.module import Module
from splitter.ir.names import NAME, bare, canonical
from splitter.ir.values import unescape
from triage.outputs.symbols import demangle

from .bodies import PrintedFunction
from .records import Place, quoted

MOST_LINES_SEARCHED = 500

#: What clang makes up, by its name without the digits that end it.
MADE_UP = {
    "agg.result": "the address of the return value",
    "result.ptr": "the address of the return value",
    "retval": "the return value",
    "__coro_gro": "the return object",
    "gro.active": "a flag for the return object's destructor",
    "__promise": "the promise",
    "exn.slot": "the exception in flight",
    "ehselector.slot": "the type of the exception in flight",
    "cleanup.dest.slot": "where to go on after the destructors",
    "cleanup.dest.saved": "where to go on after the destructors",
    "cleanup.isactive": "a flag for a destructor",
    "cleanup.cond": "a flag for a destructor",
    "cond-cleanup.save": "an object for a destructor",
    "resume.eh": "a flag for the initial suspend",
    "nrvo": "a flag for a destructor",
    "saved_stack": "the stack pointer",
    "__range": "the range of a for loop",
    "__begin": "the iterator of a for loop",
    "__end": "the end of a for loop's range",
}
_TEMPORARY = re.compile(r"(?:(?:undef\.)?agg\.tmp|ref\.tmp|temp\.lvalue|tmp\.coerce|.*-temp).*|coerce\d*")
_OF_PARAMETER = re.compile(r"\.(?:addr|indirect_addr|coerce)\d*$")
_INLINED = re.compile(r"\.i\d*(?:\.|$)")
_LOCATION = re.compile(r"!dbg (!\d+)")
_CALLEE = re.compile(rf"(?:call|invoke) [^@]*(@{NAME})\(")
_POINTER = re.compile(rf"(?:load|getelementptr) .*?, ptr (%{NAME})")
_STRUCT = re.compile(r'alloca %"?(?:struct|class|union)\.(.*?)(?:\.base)?(?:\.\d+)?"?,')


class SourceTerm(NamedTuple):
    what: str
    place: Place = Place()
    variable: str = ""
    is_temporary: bool = False
    base: str = ""  # what it is read from or points into, if that is all that can be said of it


class Sources:
    """A front end's module, with the texts of the files that its coroutines are in."""

    def __init__(self, module: Module, files: Mapping[str, str]) -> None:
        self.module, self.files = module, files
        self.lines_of = cache(lambda path: files.get(path, "").split("\n"))
        self._file_of = cache(self._read_file_of)

    def place_in(self, text: str) -> Place:
        """Of an instruction, or of a function by its header."""
        found = _LOCATION.search(text)
        if not found:
            return Place()
        line = metadata.field(metadata.node_text(self.module, found[1]), "line")
        return Place(self._file_of(found[1]), int(line or 0))

    def _read_file_of(self, ref: str) -> str:
        node = metadata.node_text(self.module, ref)
        if name := metadata.field(node, "filename"):
            return posixpath.normpath(_unescaped(name.strip('"')))
        outer = metadata.field(node, "file") or metadata.field(node, "scope")
        return self._file_of(outer) if outer else ""


class SourceTerms:
    """For one coroutine. `body` is as the front end made it."""

    def __init__(self, sources: Sources, body: PrintedFunction) -> None:
        self._sources, self._body = sources, body
        self.place = sources.place_in(body.header)
        self._parameters = {_OF_PARAMETER.sub("", bare(ref)) for ref in body.arguments}
        self._first_suspend = next(
            (ref for ref in body.definitions if "@llvm.coro.suspend(" in body.definition(ref)), ""
        )

    def suspend(self, ref: str) -> tuple[str, Place]:
        """Words for it, and the place that goes after them."""
        original = self._original(ref)
        if original not in self._body.definitions:
            return "a suspend", Place()
        if "i1 true" in self._body.definition(original):
            return "the final suspend", Place()
        if original == self._first_suspend:
            return "the initial suspend", Place()
        place = self._place_of(original)
        return "the suspend at" if place else "a suspend", place

    def of(self, ref: str, definition: str) -> SourceTerm:
        """`definition` is the value's instruction just before splitting."""
        if original := self._original(ref):
            return self._of_original(original)
        if definition.startswith("alloca"):
            name = bare(ref).partition(".")[0]
            is_variable = name.isidentifier() and not _TEMPORARY.fullmatch(bare(ref)) and not name.startswith("__")
            what = f"`{name}`" if is_variable else _temporary(definition)
            return SourceTerm(f"{what} of an inlined function", is_temporary=not is_variable)
        if callee := _CALLEE.search(definition):
            return _result_of(callee[1], Place())
        if (pointer := _POINTER.match(definition)) and (original := self._original(pointer[1])):
            return self._through(original, definition)
        return SourceTerm("a value of an inlined function" if _INLINED.search(ref) else "an intermediate value")

    def _original(self, ref: str) -> str:
        """The front end's value that this one comes from; empty if there is none."""
        name = bare(ref)
        if _INLINED.search(name) or name.isdigit():
            return ""
        parts = name.split(".")
        for length in range(len(parts), 0, -1):
            stem = ".".join(parts[:length])
            for each in (stem, stem[1:]) if re.fullmatch(r"v\d+", stem) else (stem,):  # we call %7 %v7
                candidate = f"%{each}" if each.isdigit() else canonical(f'%"{each}"')
                if each and candidate in self._body:
                    return candidate
        return ""

    def _of_original(self, ref: str) -> SourceTerm:
        name, definition = bare(ref), self._body.definition(ref)
        stem = name.rstrip("0123456789")
        if stem in MADE_UP:
            is_of_a_loop = stem in ("__range", "__begin", "__end")
            return SourceTerm(MADE_UP[stem], self._place_of(ref) if is_of_a_loop else Place())
        if stem in ("this", "this.addr"):
            return SourceTerm("`this`")
        if _TEMPORARY.fullmatch(name) or (name.isdigit() and definition.startswith("alloca")):
            return SourceTerm(_temporary(definition), self._place_of(ref), is_temporary=True)
        if not definition or definition.startswith("alloca"):
            return self._variable(ref)

        for position in self._body.mentions.get(ref, ()):
            stored = re.match(rf"  store [^,]* {re.escape(ref)}, ptr (%{NAME}),", self._body.lines[position])
            if stored and self._body.definition(stored[1]).startswith("alloca"):
                return self._of_original(stored[1])
        if callee := _CALLEE.search(definition):
            return _result_of(callee[1], self._place_of(ref))
        if (pointer := _POINTER.match(definition)) and pointer[1] in self._body:
            return self._through(pointer[1], definition)
        return SourceTerm("an intermediate value", self._place_of(ref))

    def _place_of(self, ref: str) -> Place:
        """Where a value is made. A local has no place of its own, so it is where it is first used."""
        made = [self._body.definitions[ref]] if ref in self._body.definitions else []
        lines = (self._body.lines[position] for position in made + self._body.mentions.get(ref, []))
        return next(filter(None, map(self._sources.place_in, lines)), Place())

    def _through(self, pointer: str, definition: str) -> SourceTerm:
        """A value that is loaded from another, or an address that is computed from it."""
        term = self._of_original(pointer)
        if definition.startswith("load") and self._body.definition(pointer).startswith("alloca"):
            return term
        base = term.base or term.what
        relation = "a value read from" if definition.startswith("load") else "an address in"
        return SourceTerm(f"{relation} {base}", term.place, base=base)

    def _variable(self, ref: str) -> SourceTerm:
        name = _unescaped(_OF_PARAMETER.sub("", bare(ref)))
        digits = len(name) - len(name.rstrip("0123456789"))
        names = [name[: len(name) - cut] for cut in range(digits + 1)]
        # The copy of a parameter is made where the body starts, and is called after it.
        parameter = next((each for each in names if each in self._parameters), "")
        first_use = self._place_of(ref)
        is_copy = ref in self._body.arguments or self._is_made_before_the_promise(ref)
        searches = [(self.place, MOST_LINES_SEARCHED)]
        if not is_copy:
            searches.insert(0, (first_use, 1))
        for start, count in searches:
            lines = self._sources.lines_of(start.path)[start.line - 1 : start.line - 1 + count] if start else []
            for each in [parameter] if is_copy and parameter else names:
                word = re.compile(rf"(?<!\w){re.escape(each)}(?!\w)")
                if found := next((number for number, line in enumerate(lines, start.line) if word.search(line)), 0):
                    return SourceTerm(f"`{each}`", Place(start.path, found), each)
        if is_copy and not parameter:
            return SourceTerm("a parameter")
        return SourceTerm(f"`{parameter or names[-1]}`")

    def _is_made_before_the_promise(self, ref: str) -> bool:
        return self._body.definitions[ref] < self._body.definitions.get("%__promise", 0)


def _temporary(definition: str) -> str:
    struct = _STRUCT.match(definition)
    return f"a temporary {quoted(_unescaped(struct[1]))}" if struct else "a temporary"


def _result_of(callee: str, place: Place) -> SourceTerm:
    if callee.startswith("@llvm."):
        return SourceTerm("an intermediate value", place)
    return SourceTerm(f"the result of {quoted(demangle(bare(callee)))}", place)


def _unescaped(text: str) -> str:
    return unescape(text).decode(errors="replace")
