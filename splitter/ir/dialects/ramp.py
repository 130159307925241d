"""What only the ramp has: an answer of true from `llvm.coro.is_in_ramp`, and allocas marked to stay on its stack."""

from splitter.ir.dialects.bodies import LABEL, Function, blocks, first_instruction, functions, successors
from splitter.ir.dialects.coro_end import ANY_END, IN_RAMP
from splitter.ir.dialects.source import Edit, Source, regex
from splitter.ir.dialects.syntax import LOCAL, OPCODES, WORD_END, WORD_START, Call, calls, word

SUSPEND = r"llvm\.coro\.suspend"
OUTSIDE_FRAME = r",\s*!coro\.outside\.frame\s*(?:!\d+|!\{\s*\})"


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
        if reason := _obstacle(source, function):
            raise source.cannot_express("llvm.coro.is_in_ramp away from llvm.coro.end", questions[0].start, reason)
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


def _obstacle(source: Source, function: Function) -> str | None:
    body = source.code[function.body : function.end]
    if source.version < 18:
        return "before LLVM 18 nothing else tells the ramp from its clones"
    if source.version < 19 and "@llvm.coro.await.suspend.handle" in body:
        return "a flag in its place would cost this coroutine its symmetric transfer"
    if "@llvm.coro.suspend." in body:
        return "a flag can stand in for it only in the switch ABI"
    return None


def drop_outside_frame(source: Source) -> None:
    """Drops `!coro.outside.frame` from allocas that are done with before any suspend, such as clang's parameters.

    Any other would be used in a frame that may be gone by then.
    """
    code = source.code
    marked = regex(rf"({LOCAL})\s*=\s*alloca\b[^=]*?!coro\.outside\.frame")
    for function in functions(code, OUTSIDE_FRAME):
        used = _used_after_suspends(code, function)
        for alloca in marked.finditer(code, function.body, function.end):
            if alloca[1] in used:
                construct = f"!coro.outside.frame on {alloca[1]}, which is used after a suspend"
                raise source.cannot_express(construct, alloca.start(), "it came with LLVM 18")
    source.substitute(OUTSIDE_FRAME, "", "!coro.outside.frame is dropped from allocas that no suspend precedes")


def _used_after_suspends(code: str, function: Function) -> set[str]:
    spans = blocks(code, function)
    suspend = regex(rf"@{SUSPEND}")
    waiting = [(found.end(), end) for start, end in spans.values() if (found := suspend.search(code, start, end))]
    use = regex(rf"(?:@llvm\.lifetime\.|@llvm\.dbg\.|#dbg_)[\w.]*+\s*\([^()]*|({LOCAL})")  # markers are no uses
    used: set[str] = set()
    while waiting:
        start, end = waiting.pop()
        used.update(use.findall(code, start, end))
        waiting += [spans.pop(label) for label in successors(code, start, end) if label in spans]
    return _with_their_bases(code, function, used)


def _with_their_bases(code: str, function: Function, used: set[str]) -> set[str]:
    """Adds the pointers from which the used ones are derived."""
    derivation = rf"({LOCAL})\s*=\s*(?:getelementptr|bitcast|addrspacecast|phi|select)\b(?=([^=]*))"
    derived = dict(regex(derivation).findall(code, function.body, function.end))
    waiting = list(used & derived.keys())
    while waiting:
        # Without a parser an instruction's end is unknown, but its operands precede the next opcode.
        operands = regex(rf"{WORD_START}(?:{OPCODES}){WORD_END}").split(derived.pop(waiting.pop(), ""), 1)[0]
        bases = regex(LOCAL).findall(operands)
        used.update(bases)
        waiting += bases
    return used
