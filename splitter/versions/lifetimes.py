"""Lifetime markers. From LLVM 22 on they have no size, and stand only on an alloca itself."""

from splitter.versions.bodies import Function, functions
from splitter.versions.source import Edit, Source, regex
from splitter.versions.syntax import LOCAL, Call, calls, split_type

MARKER = r"llvm\.lifetime\.(?:start|end)[\w.]*+"
POINTER = r"ptr(?:\s+addrspace\s*\(\s*\d+\s*\))?"
CAST_OF = rf"\s*{POINTER}\s*({LOCAL})\s*to\b"
ZERO_OFFSET_FROM = (
    rf"(?>(?:[^,{{}}]++|\{{[^{{}}]*\}})*),\s*{POINTER}\s*({LOCAL})(?>(?:\s*,\s*i\d+\s+0\b)*)(?!\s*,\s*[^\s!])"
)


def add_sizes(source: Source) -> None:
    """`@llvm.lifetime.start.p0(ptr %x)` becomes `@llvm.lifetime.start.p0(i64 -1, ptr %x)`: the whole object."""
    code = source.code
    edits: list[Edit] = []
    for marker in regex(rf"@{MARKER}\s*\((?=\s*ptr)").finditer(code):
        earliest = code.rfind("@", 0, marker.start()) + 1
        declared = code.rfind("declare", earliest, marker.start()) > code.rfind("call", earliest, marker.start())
        edits.append((marker.end(), marker.end(), "i64 immarg, " if declared else "i64 -1, "))
    source.edit(edits, "lifetime markers take a size")


def drop_sizes(source: Source) -> None:
    """The reverse of `add_sizes`. A marker on a cast of an alloca moves to the alloca.

    LLVM 22 does this by itself, but silently drops every other marker.
    """
    code = source.code
    edits: list[Edit] = []
    dropped: list[Edit] = []
    spaces = set()
    for function in functions(code, rf"@{MARKER}"):
        pointers = _Pointers(code, function)
        markers = [call for call in calls(code, MARKER, function.body, function.end) if len(call.arguments) == 2]
        objects = [pointers.behind(_operand(call)) for call in markers]
        # With one marker of an alloca gone, the others would say something that the input did not.
        drop_all = any(pointer in pointers.merged for pointer in objects)
        for call, pointer in zip(markers, objects, strict=True):
            space = pointers.allocas.get(pointer)
            if space is None and source.exact and pointer not in ("poison", "undef", "null"):
                construct = f"a lifetime marker on {_operand(call)}"
                raise source.cannot_express(construct, call.start, "it takes them only on a whole alloca")
            if space is None or drop_all:
                dropped.append((call.start, call.end, ""))
            else:
                spaces.add(space)
                callee, pointer_type = _signature(_kind(call), space)
                edits.append((call.callee_start, call.close, f"{callee}({pointer_type} {pointer}"))
    description = "lifetime markers lose their size" + (", and are dropped if not on an alloca" if dropped else "")
    source.edit(edits + dropped + _declarations(code, spaces), description)


def _operand(call: Call) -> str:
    rest = split_type(call.arguments[1])[1]
    return rest.split()[-1] if rest and not rest.endswith(")") else "a constant expression"


def _kind(call: Call) -> str:
    return "start" if call.callee.startswith("llvm.lifetime.start") else "end"


def _signature(marker: str, space: str) -> tuple[str, str]:
    return f"@llvm.lifetime.{marker}.p{space}", "ptr" if space == "0" else f"ptr addrspace({space})"


def _declarations(code: str, spaces: set[str]) -> list[Edit]:
    """Each sized declaration gives way to one that is needed. LLVM 22 does without any that are left over."""
    needed = {kind: sorted(spaces, reverse=True) for kind in ("start", "end")}
    starts = regex(rf"declare\s+void\s*@{MARKER}\s*\(").finditer(code)
    declarations = [call for start in starts for call in calls(code, MARKER, *start.span())]
    for call in declarations:
        if len(call.arguments) != 2:
            needed[_kind(call)].clear()
    edits = []
    for call in declarations:
        if len(call.arguments) == 2 and needed[_kind(call)]:
            callee, pointer_type = _signature(_kind(call), needed[_kind(call)].pop())
            edits.append((call.callee_start, call.close, f"{callee}({pointer_type}"))
        elif len(call.arguments) == 2:
            edits.append((call.start, call.end, ""))
    return edits


class _Pointers:
    """What a function's pointers are, as far as a marker cares."""

    def __init__(self, code: str, function: Function) -> None:
        self.allocas: dict[str, str] = {}  # with their address spaces
        self.merged: set[str] = set()  # these may be any of several allocas
        self._same: dict[str, str] = {}
        definition = regex(rf"({LOCAL})\s*=\s*(alloca|bitcast|addrspacecast|getelementptr|phi|select)\b(?=([^=]*))")
        for name, opcode, operands in definition.findall(code, function.body, function.end):
            if opcode == "alloca":
                space = regex(r",\s*addrspace\s*\(\s*(\d+)").search(operands)
                self.allocas[name] = space[1] if space else "0"
            elif opcode in ("phi", "select"):
                self.merged.add(name)
            elif same := regex(ZERO_OFFSET_FROM if opcode == "getelementptr" else CAST_OF).match(operands):
                self._same[name] = same[1]

    def behind(self, pointer: str) -> str:
        """The pointer without casts and zero offsets."""
        passed = []
        while pointer in self._same:
            passed.append(pointer)
            pointer = self._same.pop(pointer)
        self._same.update((name, pointer) for name in passed if name != pointer)
        return pointer
