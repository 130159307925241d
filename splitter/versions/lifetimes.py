"""Lifetime markers. From LLVM 22 on they have no size, and stand only on an alloca itself."""

from collections.abc import Iterable, Iterator

from splitter.analysis.pointers import strip_pointer_casts
from splitter.cfg.graph import reachable
from splitter.ir.calls import Call
from splitter.ir.function import Function
from splitter.ir.instructions import Instruction
from splitter.ir.types import VOID, FunctionType
from splitter.ir.values import Global, Integer, Value
from splitter.versions.bodies import Definition, definitions
from splitter.versions.parsed import InexpressibleError, restructure
from splitter.versions.source import Edit, Source, regex
from splitter.versions.syntax import LOCAL

MARKER = r"llvm\.lifetime\.(?:start|end)[\w.]*+"
DERIVING = ("getelementptr", "bitcast", "addrspacecast", "phi", "select")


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
    source.substitute(rf"(@{MARKER}\s*\()\s*i64[^,()]*,\s*", lambda call: call[1], "lifetime markers lose their size")
    indirect = given_no_alloca(source.code, rf"@{MARKER}")
    description = "lifetime markers move to their alloca" + ("" if source.exact else ", or are dropped")
    restructure(source, indirect, lambda function: _move_to_allocas(function, source.exact), description)


def given_no_alloca(code: str, callee: str, earlier_arguments: str = "") -> Iterator[Definition]:
    """The definitions in which a call's pointer argument is not plainly the name of an alloca."""
    argument = regex(rf"{callee}\s*\((?:{earlier_arguments}[^,%()]*+({LOCAL})\s*[,)])?")
    for definition in definitions(code, callee):
        allocas = regex(rf"({LOCAL})\s*=\s*alloca\b").findall(code, definition.body, definition.end)
        if not set(allocas).issuperset(argument.findall(code, definition.body, definition.end)):
            yield definition


def _move_to_allocas(function: Function, exact: bool) -> list[Instruction]:
    markers = [call for call in function.intrinsic_calls() if is_marker(call) and len(call.arguments) == 1]
    objects = {marker: strip_pointer_casts(marker.marked) for marker in markers}
    strays = [marker for marker in markers if not is_alloca(objects[marker])]
    for marker in strays if exact else ():
        if objects[marker].ref not in ("poison", "undef", "null"):
            construct = f"a lifetime marker on {marker.marked.ref}"
            raise InexpressibleError(construct, marker, "it takes them only on a whole alloca")

    # With a marker gone that may have stood for a whole alloca, its others would say what the input did not.
    unmarked = allocas_behind([objects[marker] for marker in strays if not _is_fixed_offset(objects[marker])])
    dropped = {*strays, *(marker for marker in markers if objects[marker] in unmarked)}
    moved = [marker for marker in markers if marker not in dropped and marker.marked is not objects[marker]]
    for marker in moved:
        alloca = objects[marker]
        callee = Global(f"@llvm.{marker.intrinsic}.p{getattr(alloca.type, 'address_space', 0)}")
        call = Call(marker)
        call.aim_at(callee, FunctionType(VOID, (alloca.type,)), [alloca])
        call.write(function.module)
    function.remove(dropped)
    return [*moved, *dropped]


def _is_fixed_offset(pointer: Value) -> bool:
    if not isinstance(pointer, Instruction) or pointer.opcode != "getelementptr":
        return False
    return is_alloca(strip_pointer_casts(pointer.source)) and all(isinstance(i, Integer) for i in pointer.indices)


def is_marker(instruction: Instruction) -> bool:
    return instruction.intrinsic in ("lifetime.start", "lifetime.end")


def is_alloca(value: Value) -> bool:
    return isinstance(value, Instruction) and value.opcode == "alloca"


def allocas_behind(pointers: Iterable[Value]) -> set[Instruction]:
    """Those that any of the pointers may be derived from."""

    def bases(pointer: Value) -> list[Value]:
        return pointer.operands if isinstance(pointer, Instruction) and pointer.opcode in DERIVING else []

    return {each for each in reachable(bases, pointers) if isinstance(each, Instruction) and is_alloca(each)}
