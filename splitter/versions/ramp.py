"""`llvm.coro.is_in_ramp`, for the versions in which only the result of coro.end tells the ramp from its clones."""

from collections.abc import Iterator

from splitter.versions.await_suspend import (
    ATTACHMENTS,
    LONGEST_DETOUR,
    NO_EFFECT,
    SUSPEND_AND_SWITCH,
    destination_when_suspended,
)
from splitter.versions.bodies import LABEL, Function, blocks, first_instruction, functions, renamed_in_phis
from splitter.versions.coro_end import ANY_END, END, IN_RAMP
from splitter.versions.source import Edit, Source, regex
from splitter.versions.syntax import LOCAL, Call, calls, word

SUSPEND = r"llvm\.coro\.suspend"
AWAY = "llvm.coro.is_in_ramp away from llvm.coro.end"


def track_with_a_flag(source: Source) -> None:
    """Answers each `llvm.coro.is_in_ramp` that cannot take its answer from a coro.end earlier in its block.

    Each function that coro-split makes has its own copy of an alloca that stays out of the frame:

        %flag = alloca i1, !coro.outside.frame !{}        in the entry block
        store true, %flag
        store false, %flag                                after each suspend, if it was resumed or destroyed
        %answer = load %flag

    The accesses are volatile, so that no earlier pass makes the flag a value that lives across suspends.
    """
    code = source.code
    edits: list[Edit] = []
    for function in functions(code, rf"@{IN_RAMP}"):
        questions = _away_from_coro_end(code, function)
        if not questions:
            continue
        if "@llvm.coro.suspend." in code[function.body : function.end]:
            raise source.cannot_express(AWAY, questions[0].start, "a flag can stand in for it only in the switch ABI")
        flag = f"%{source.fresh('in.ramp')}"
        entry = first_instruction(code, function)
        setup = f"{flag} = alloca i1, !coro.outside.frame !{{}}  store volatile i1 true, ptr {flag}  "
        edits.append((entry, entry, setup))
        for call in calls(code, SUSPEND, function.body, function.end):
            if not call.result:
                raise source.cannot_express("llvm.coro.is_in_ramp", call.start, "this suspend's result has no name")
            old, suspended, new = (f"%{source.fresh(stem)}" for stem in ("was.in.ramp", "suspended", "is.in.ramp"))
            update = (
                f"  {old} = load volatile i1, ptr {flag}  {suspended} = icmp eq i8 {call.result}, -1"
                f"  {new} = select i1 {suspended}, i1 {old}, i1 false  store volatile i1 {new}, ptr {flag}"
            )
            edits.append((call.end, call.end, update))
        for call in questions:
            result = f"{call.result} = " if call.result else ""
            edits.append((call.start, call.end, f"{result}load volatile i1, ptr {flag}{call.dbg(code)}"))
        if source.version < 19:
            edits += _shortcuts_for_transfers(source, function, flag)
    source.edit(edits, "llvm.coro.is_in_ramp reads a flag on the stack")


def _away_from_coro_end(code: str, function: Function) -> list[Call]:
    away = []
    after_end, position = False, function.body
    for call in calls(code, rf"{ANY_END}|{IN_RAMP}", function.body, function.end):
        if call.callee != "llvm.coro.is_in_ramp":
            after_end = bool(call.result or regex(word("void")).search(code, call.prefix, call.callee_start))
        elif not after_end or regex(LABEL).search(code, position, call.start):
            after_end = False
            away.append(call)
        position = call.end
    return away


def _shortcuts_for_transfers(source: Source, function: Function, flag: str) -> list[Edit]:
    """Up to 18, a resume becomes a tail call only if plain branches lead from it to the return. The flag's do not.

    A clone has nothing left to do at such a suspend, whose coro.save has stored its index, so it goes round it:

        br i1 %flag, label %ramp, label %clone
      clone:
        call void @llvm.coro.resume(ptr %next) nomerge
        br label %block.of.coro.end
      ramp:
        call void @llvm.coro.resume(ptr %next)
        %how = call i8 @llvm.coro.suspend(token %save, i1 false)
    """
    code = source.code
    spans = blocks(code, function)
    suspend = regex(rf"{NO_EFFECT}{SUSPEND_AND_SWITCH}")
    edits: list[Edit] = []
    moved = {}
    for label, span in spans.items():
        for call in calls(code, r"llvm\.coro\.resume", *span):
            if not (following := suspend.match(code, call.end)):
                continue
            end = _end_of_a_clone(code, spans, label, destination_when_suspended(following))
            if end is None or not regex(r"suspend\s*\(\s*token\s*%").search(following[0]):
                reason = "a flag in its place would cost this coroutine its symmetric transfer"
                raise source.cannot_express(AWAY, call.start, reason)
            in_ramp, ramp, clone = map(source.fresh, ("in.ramp", "ramp", "clone"))
            shortcut = (
                f"%{in_ramp} = load volatile i1, ptr {flag}  br i1 %{in_ramp}, label %{ramp}, label %{clone}"
                f"  {clone}: call void @llvm.coro.resume({call.arguments[0]}) nomerge{call.dbg(code)}"
                f"  br label {end}  {ramp}: "
            )
            edits.append((call.start, call.start, shortcut))
            moved[label] = f"%{ramp}"
    return edits + renamed_in_phis(code, function, moved)


def _end_of_a_clone(code: str, spans: dict[str, tuple[int, int]], origin: str, label: str) -> str | None:
    """The block of the coro.end that a clone reaches from this edge, if it does nothing on the way."""
    asking = rf"({LOCAL})\s*=\s*(?:tail\s+)?call\s+i1\s*@{IN_RAMP}\s*\(\s*\){ATTACHMENTS}\s*+"
    branching = rf"br\s+(?:i1\s*({LOCAL})\s*,\s*label\s*({LOCAL})\s*,\s*)?label\s*({LOCAL})"
    only_branches = regex(rf"{NO_EFFECT}(?:{asking})?{branching}")
    known: dict[str, bool] = {}
    for _ in range(LONGEST_DETOUR):
        start, end = spans.get(label, (0, 0))
        if regex(rf"\s*+(?:tail\s+)?call\s+void\s*@{END}\s*\([^(),]*,\s*i1\s+false").match(code, start, end):
            return label
        if not (block := only_branches.match(code, start, end)):
            return None
        for phi, value, predecessor in _constant_phis(code, start, end):
            if predecessor == origin:
                known[phi] = value == "true"
        answer, condition, if_true, otherwise = block.groups()
        if answer:
            known[answer] = False
        if condition and condition not in known:
            return None
        origin, label = label, if_true if condition and known[condition] else otherwise
    return None


def _constant_phis(code: str, start: int, end: int) -> Iterator[tuple[str, str, str]]:
    for phi, incoming in regex(rf"({LOCAL})\s*=\s*phi\s+i1\b(?=([^=]*))").findall(code, start, end):
        for value, predecessor in regex(rf"\[\s*(true|false)\s*,\s*({LOCAL})").findall(incoming):
            yield phi, value, predecessor
