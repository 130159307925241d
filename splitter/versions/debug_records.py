"""Variable locations, which are calls of `llvm.dbg.*` up to LLVM 18 and `#dbg_…` records from 19."""

from splitter.versions.source import Edit, Source, regex
from splitter.versions.syntax import calls, closing, split_list

OPERANDS = {"declare": 3, "value": 3, "assign": 6, "label": 1}


def make_intrinsics(source: Source) -> None:
    """`#dbg_value(i32 %x, !1, !DIExpression(), !2)` becomes:

    call void @llvm.dbg.value(metadata i32 %x, metadata !1, metadata !DIExpression()), !dbg !2
    """
    code = source.code
    edits: list[Edit] = []
    kinds = set()
    position = 0
    as_printed = regex(r"([^,(){}<\[]+), (!\d+), (!DIExpression\([^()]*\)), (!\d+)\)")
    while record := regex(r"#dbg_(declare|value|assign|label)\s*\(").search(code, position):
        if printed := as_printed.match(code, record.end()):
            position, operands = printed.end(), list(printed.groups())
        else:
            position = closing(code, record.end() - 1) + 1
            operands = [operand.strip() for operand in split_list(code[record.end() : position - 1])]
        if len(operands) == OPERANDS[record[1]] + 1:
            kinds.add(record[1])
            call = f"call void @llvm.dbg.{record[1]}(metadata {', metadata '.join(operands[:-1])}), !dbg {operands[-1]}"
            edits.append((record.start(), position, call))
    source.edit(edits, "#dbg records become calls of llvm.dbg intrinsics")
    declared = regex(r"declare\s+void\s*@llvm\.dbg\.(\w+)").findall(code) if "@llvm.dbg." in code else []
    source.append(
        f"declare void @llvm.dbg.{kind}({', '.join(['metadata'] * OPERANDS[kind])})"
        for kind in sorted(kinds.difference(declared))
    )


def make_records(source: Source) -> None:
    """The reverse of `make_intrinsics`. `llvm.dbg.addr` is a value that is found behind its address."""
    code = source.code
    edits: list[Edit] = []
    for call in calls(code, r"llvm\.dbg\.(?:declare|value|assign|label|addr)"):
        if call.kind == "declare":
            edits.append((call.start, call.end, ""))
            continue
        kind = call.callee.rpartition(".")[2]
        operands = [argument.strip().removeprefix("metadata").lstrip() for argument in call.arguments]
        if kind == "addr" and operands and (expression := _dereferenced(operands[-1])):
            kind, operands[-1] = "value", expression
        location = call.location(code)
        if not location or len(operands) != OPERANDS.get(kind):
            return  # A module may not mix the two forms, and LLVM has its own answer to this call.
        edits.append((call.start, call.end, f"#dbg_{kind}({', '.join(operands)}, {location})"))
    source.edit(edits, "calls of llvm.dbg intrinsics become #dbg records")


def _dereferenced(expression: str) -> str | None:
    inline = regex(r"!DIExpression\s*\(([^()]*)\)").fullmatch(expression)
    if not inline:
        return None
    operations, fragment, extent = inline[1].partition("DW_OP_LLVM_fragment")
    parts = (operations.strip().rstrip(","), "DW_OP_deref", fragment + extent)
    return f"!DIExpression({', '.join(part for part in parts if part)})"


def forget_assignments(source: Source) -> None:
    """`llvm.dbg.assign` becomes `llvm.dbg.value`, and the nodes that tie it to a store become empty."""
    edits: list[Edit] = []
    for call in calls(source.code, r"llvm\.dbg\.assign"):
        as_value = f"@llvm.dbg.value({','.join(call.arguments[:3])}"
        edits.append(
            (call.start, call.end, "") if call.kind == "declare" else (call.callee_start, call.close, as_value)
        )
    source.edit(edits, "llvm.dbg.assign becomes llvm.dbg.value")
    source.substitute(r"!DIAssignID\s*\(\s*\)", "!{}", "!DIAssignID nodes become empty")
