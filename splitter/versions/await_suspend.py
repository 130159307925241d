"""The call of an awaiter's `await_suspend`, which from LLVM 19 on hides in a wrapper behind an intrinsic.

Up to 18, coro-split makes a tail call of a resume that comes right before a suspend. From 19 it does so only for
`llvm.coro.await.suspend.handle`. Without that tail call, a chain of symmetric transfers overflows the stack.
"""

import re
from collections.abc import Iterator

from splitter.versions.bodies import Function, blocks, functions, successors
from splitter.versions.source import Edit, Source, regex
from splitter.versions.syntax import LOCAL, Call, calls, word

RETURNED_BY_WRAPPER = {"void": "void", "bool": "i1", "handle": "ptr"}
ATTACHMENTS = r"(?>(?:\s*#\d+|\s*,\s*![\w.]+\s*!\d+)*)"
PHI = rf"{LOCAL}\s*=\s*phi\b[^=]*?\](?=\s*+(?:,\s*!|[^,\s])){ATTACHMENTS}"
MARKER = rf"(?:tail\s+)?call\s+void\s*@llvm\.(?:lifetime|dbg)\.[\w.]+\s*\((?>(?:[^()]++|\([^()]*+\))*)\){ATTACHMENTS}"
CAST = rf"{LOCAL}\s*=\s*bitcast\s+ptr\s*{LOCAL}\s*to\s+ptr{ATTACHMENTS}"
NO_EFFECT = rf"(?>(?:\s*+(?:{MARKER}|{CAST}|{PHI}))*)\s*+"
SUSPEND_AND_SWITCH = (
    rf"{LOCAL}\s*=\s*(?:tail\s+)?call\s+i8\s*@llvm\.coro\.suspend\s*\([^()]*\){ATTACHMENTS}"
    rf"\s*switch\s+i8\s*{LOCAL}\s*,\s*label\s*({LOCAL})\s*\[([^\[\]]*)"
)
LONGEST_DETOUR = 8


def call_wrappers(source: Source) -> None:
    """`call void @llvm.coro.await.suspend.handle(ptr %awaiter, ptr %frame, ptr @wrapper)` becomes:

        %next = call ptr @wrapper(ptr %awaiter, ptr %frame) noinline
        call void @llvm.coro.resume(ptr %next)

    The wrapper is not inlined, or its locals could end up in a frame that it destroys.
    """
    code = source.code
    edits: list[Edit] = []
    callee = r"llvm\.coro\.await\.suspend\.(?:void|bool|handle)"
    resumes = False
    for function in functions(code, rf"@{callee}"):
        spans: dict[str, tuple[int, int]] = {}
        for call in calls(code, callee, function.body, function.end):
            if len(call.arguments) != 3 or not call.arguments[2].split():
                raise source.cannot_express(call.callee, call.start, "it must have three arguments")
            returned = RETURNED_BY_WRAPPER[call.callee.rpartition(".")[2]]
            wrapper = call.arguments[2].split()[-1]
            result = f"%{source.fresh('next')}" if returned == "ptr" else call.result
            head = f"{result} = {call.kind}" if result else call.kind
            arguments = ",".join(call.arguments[:2])
            edits.append((call.start, call.close + 1, f"{head} {returned} {wrapper}({arguments}) noinline"))
            if returned == "ptr":
                resumes = True
                if call.kind == "invoke":
                    spans = spans or blocks(code, function)
                place = _after(source, call, spans)
                edits.append((place, place, f"  call void @llvm.coro.resume(ptr {result}){call.dbg(code)} "))
    edits += [(call.start, call.end, "") for call in calls(code, callee) if call.kind == "declare"]
    source.edit(edits, "llvm.coro.await.suspend becomes a call of its wrapper, and a resume where it transfers")
    if resumes:
        _declare(source, "llvm.coro.resume", "ptr")


def _after(source: Source, call: Call, spans: dict[str, tuple[int, int]]) -> int:
    """Where execution goes on when the call returns."""
    if call.kind == "call":
        return call.end
    normal = successors(source.code, call.close, call.end)[:1]
    if not normal or normal[0] not in spans:
        raise source.cannot_express(call.callee, call.start, "its normal destination has no label")
    start, end = spans[normal[0]]
    while phi := regex(rf"\s*+{PHI}").match(source.code, start, end):
        start = phi.end()
    return start


def _declare(source: Source, name: str, parameters: str) -> None:
    if not any(call.kind == "declare" for call in calls(source.code, re.escape(name))):
        source.append([f"declare void @{name}({parameters})"])


def mark_transfers(source: Source) -> None:
    """In IR that LLVM 18 or older may have made, `call void @llvm.coro.resume(ptr %next)` before a suspend becomes:

    call void @llvm.coro.await.suspend.handle(ptr %next, ptr %frame, ptr @returns.its.first.argument)
    """
    code = source.code
    edits: list[Edit] = []
    wrapper = ""
    for function in functions(code, r"@llvm\.coro\.suspend\s*\("):
        resumes = list(_resumes(code, function))
        if not resumes:
            continue
        paths = _Paths(code, function)
        begin = next(calls(code, r"llvm\.coro\.begin", function.body, function.end), None)
        frame = begin.result if begin and begin.result else "null"
        for start, close, end, handle in resumes:
            # A coroutine that resumes itself does not transfer: coro-split takes that suspend out.
            if handle != frame and paths.only_suspend_from(end):
                wrapper = wrapper or f"@{source.fresh('transfer')}"
                transfer = f"call void @llvm.coro.await.suspend.handle(ptr {handle}, ptr {frame}, ptr {wrapper})"
                edits.append((start, close, transfer))
    source.edit(edits, "a resume right before a suspend becomes llvm.coro.await.suspend.handle, to stay a tail call")
    if edits:
        _declare(source, "llvm.coro.await.suspend.handle", "ptr, ptr, ptr")
        header = f"define internal ptr {wrapper}(ptr %next, ptr %frame) alwaysinline nounwind {{"
        source.append([header, "  ret ptr %next", "}"])


def _resumes(code: str, function: Function) -> Iterator[tuple[int, int, int, str]]:
    """Each resume, before or after coro-early: its start, the end of its arguments, its end, and the handle."""
    lookups = calls(code, r"llvm\.coro\.subfn\.addr", function.body, function.end)
    resumers = {call.result for call in lookups if call.arguments[-1:] and call.arguments[-1].split() == ["i8", "0"]}
    resumers.add("@llvm.coro.resume")
    casts = regex(rf"({LOCAL})\s*=\s*bitcast\s+ptr\s*({LOCAL})").findall(code, function.body, function.end)
    resumers.update(cast for cast, operand in casts if operand in resumers)
    pattern = (
        rf"(?:{word('tail')}\s+)?{word('call')}\s+(?:fastcc\s+)?void\s*(@llvm\.coro\.resume|{LOCAL})"
        rf"\s*\(\s*ptr\s+(?:[a-z]+\s+){{0,3}}({LOCAL})\s*(\)){ATTACHMENTS}"
    )
    for call in regex(pattern).finditer(code, function.body, function.end):
        if call[1] in resumers:
            yield call.start(), call.end(3), call.end(), call[2]


def destination_when_suspended(suspend: re.Match[str]) -> str:
    """Takes a match of SUSPEND_AND_SWITCH."""
    explicit = regex(rf"i8\s+(?:-1|255)\s*,\s*label\s*({LOCAL})").search(suspend[2])
    return (explicit or suspend)[1]


class _Paths:
    """Follows a function's code for as long as it has no effect."""

    def __init__(self, code: str, function: Function) -> None:
        self.code = code
        self.spans = blocks(code, function)
        self.reached: dict[int, int] = {}

    def only_suspend_from(self, position: int) -> bool:
        """Whether nothing happens from here on but a suspend, and the return to the resumer."""
        suspend = regex(SUSPEND_AND_SWITCH).match(self.code, self._next_effect(position))
        if not suspend:
            return False
        destination = self.spans.get(destination_when_suspended(suspend))
        end = regex(rf"(?:{LOCAL}\s*=\s*)?(?:tail\s+)?call\s+i1\s*@llvm\.coro\.end\s*\(")
        return bool(destination and end.match(self.code, self._next_effect(destination[0])))

    def _next_effect(self, position: int) -> int:
        for _ in range(LONGEST_DETOUR):
            if position not in self.reached:
                skipped = regex(NO_EFFECT).match(self.code, position)
                self.reached[position] = skipped.end() if skipped else position
            position = self.reached[position]
            branch = regex(rf"br\s+label\s*({LOCAL})").match(self.code, position)
            if not branch or branch[1] not in self.spans:
                break
            position = self.spans[branch[1]][0]
        return position
