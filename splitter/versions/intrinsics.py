"""Intrinsics other than the coroutine's own: their declarations, and stand-ins for the newer ones that clang uses."""

import re
from collections import Counter

from splitter.versions.source import Edit, Source, regex
from splitter.versions.syntax import TYPE_WORDS, WORD_END, WORD_START, WrittenCall, calls, split_type, word

INTRINSIC = r"llvm\.[-\w$.]++"


def unquote(source: Source) -> None:
    """`@"llvm.coro.end"` is `@llvm.coro.end`, and the other rewrites must see that."""
    names = regex(rf'@"({INTRINSIC})"').findall(source.original)
    plain = {"@" + source.hide(f'"{name}"'): f"@{name}" for name in names}
    source.substitute(r'@"\d+"', lambda name: plain.get(name[0], name[0]), "intrinsics' names lose their quotes")


def declare(source: Source) -> None:
    """Declares the intrinsics that are called without a declaration, with the types of their first call."""
    code = source.code
    declarations = regex(rf"{word('declare')}(?>(?:[^@d]++|(?!declare\s)d)*)@({INTRINSIC})").findall(code)
    missing = set(regex(rf"@({INTRINSIC})\s*\(").findall(code)).difference(declarations)
    if not missing:
        return
    first_calls = []
    for call in calls(code, INTRINSIC):
        if call.callee in missing:
            missing.remove(call.callee)
            first_calls.append(call)
            if not missing:
                break
    source.edit([(call.start, call.start, "") for call in first_calls], "intrinsics are declared")
    source.append(" ".join(_declaration(code, call).split()) for call in first_calls)


def drop_unused_declarations(source: Source) -> None:
    """LLVM 23 checks the type of an intrinsic that is never called, and older files often have it wrong."""
    mentions = Counter(regex(rf"@({INTRINSIC})").findall(source.code))
    once = "|".join(re.escape(name) for name, count in mentions.items() if count == 1)
    unused = [call for call in calls(source.code, once) if call.kind == "declare"] if once else []
    source.edit([(call.start, call.end, "") for call in unused], "intrinsics that are never called are not declared")


def _declaration(code: str, call: WrittenCall) -> str:
    returned = _return_type(code, call)
    if spelled := regex(r"(?s)(.*?)(?<!addrspace)(?<!target)(\(.*\))").fullmatch(returned):  # the whole function type
        return f"declare {spelled[1]} @{call.callee}{spelled[2]}"
    return f"declare {returned} @{call.callee}({', '.join(split_type(argument)[0] for argument in call.arguments)})"


def _return_type(code: str, call: WrittenCall) -> str:
    start = regex(rf"{WORD_START}(?:{TYPE_WORDS}){WORD_END}|[%\[{{<]").search(code, call.prefix, call.callee_start)
    return code[start.start() : call.callee_start].strip() if start else "void"


def define_threadlocal_address(source: Source) -> None:
    """A function that returns its argument stands in. A cast would be redone after a suspend, on another thread."""
    code = source.code
    names: dict[str, str] = {}
    edits: list[Edit] = []
    for call in calls(code, r"llvm\.threadlocal\.address[\w.]*+"):
        if call.kind == "declare":
            edits.append((call.start, call.end, ""))
        elif call.arguments:
            pointer = " ".join(split_type(call.arguments[0])[0].split())
            name = names.get(pointer) or names.setdefault(pointer, source.fresh("threadlocal.address"))
            edits.append((call.callee_start + 1, call.callee_start + 1 + len(call.callee), name))
    source.edit(edits, "llvm.threadlocal.address becomes a function that returns its argument")
    for pointer, name in names.items():
        header = f"define internal {pointer} @{name}({pointer} %variable) noinline nounwind optnone {{"
        source.append([header, f"  ret {pointer} %variable", "}"])


def expand_comparisons(source: Source) -> None:
    """`llvm.scmp` and `llvm.ucmp` on integers become two comparisons and two selects."""
    code = source.code
    edits: list[Edit] = []
    for call in calls(code, r"llvm\.[su]cmp\.i\d+\.i\d+"):
        if call.kind == "declare":
            edits.append((call.start, call.end, ""))
        elif len(call.arguments) == 2 and all(re.fullmatch(r"[^()]+", part.strip()) for part in call.arguments):
            _, kind, result_type, operand_type = call.callee.split(".")
            operands = f"{operand_type} {', '.join(argument.split()[-1] for argument in call.arguments)}"
            less, greater, sign = (f"%{source.fresh(stem)}" for stem in ("less", "greater", "sign"))
            steps = (
                f"{less} = icmp {kind[0]}lt {operands}",
                f"{greater} = icmp {kind[0]}gt {operands}",
                f"{sign} = zext i1 {greater} to {result_type}",
                f"{call.result + ' = ' if call.result else ''}select i1 {less}, {result_type} -1, {result_type} {sign}",
            )
            edits.append((call.start, call.end, "  ".join(step + call.dbg(code) for step in steps)))
    source.edit(edits, "llvm.scmp and llvm.ucmp become comparisons")


def drop_calls(source: Source, name: str) -> None:
    """Of an intrinsic that returns nothing, and is only a hint."""
    callee = re.escape(f"llvm.{name}")
    edits = [(call.start, call.end, "") for call in calls(source.code, callee) if call.kind != "invoke"]
    source.edit(edits, f"llvm.{name} is dropped")
