"""Allocas that are marked to stay out of the frame, for the versions that do not know the mark."""

from splitter.versions.bodies import Function, blocks, functions, renamed_in_phis, successors
from splitter.versions.coro_end import END
from splitter.versions.source import Edit, Source, regex
from splitter.versions.syntax import LOCAL, OPCODES, WORD_END, WORD_START, calls

OUTSIDE_FRAME = r",\s*!coro\.outside\.frame\s*(?:!\d+|!\{\s*\})"


def keep_on_the_stack(source: Source) -> None:
    """Drops `!coro.outside.frame`. That is enough for an alloca that is done with before any suspend.

    LLVM 15 to 17 leave any other on the stack if no suspend lies between the start of its lifetime and a use.
    So its markers give way to one after the last suspend, on a branch that folds away once the frame has a size:

        call i1 @llvm.coro.end(ptr %frame, i1 false)
        switch i64 %size, label %rest [i64 0, label %never]
      never:
        call void @llvm.lifetime.start.p0(i64 -1, ptr %alloca)
        br label %rest
    """
    code = source.code
    marked = regex(rf"({LOCAL})\s*=\s*alloca\b[^=]*?!coro\.outside\.frame")
    edits: list[Edit] = []
    for function in functions(code, OUTSIDE_FRAME):
        used = _used_after_suspends(code, function)
        if allocas := [name for name in marked.findall(code, function.body, function.end) if name in used]:
            edits += _late_lifetimes(source, function, allocas)
    source.edit(edits, "a lifetime marker that never runs keeps an alloca out of the frame")
    source.substitute(OUTSIDE_FRAME, "", "!coro.outside.frame is dropped")


def _late_lifetimes(source: Source, function: Function, allocas: list[str]) -> list[Edit]:
    code = source.code
    ends = [
        (label, call)
        for label, span in blocks(code, function).items()
        for call in calls(code, END, *span)
        if call.arguments[1:] and call.arguments[1].split()[-1:] == ["false"]
    ]
    if not ends or "@llvm.coro.suspend." in code[function.body : function.end]:
        construct = f"!coro.outside.frame on {allocas[0]}, which is used after a suspend"
        raise source.cannot_express(construct, function.start, "it came with LLVM 18")

    label, end = ends[0]
    size, never, rest = map(source.fresh, ("frame.size", "never", "rest"))
    starts = "".join(f"  call void @llvm.lifetime.start.p0(i64 -1, ptr {alloca})" for alloca in allocas)
    detour = (
        f"  %{size} = call i64 @llvm.coro.size.i64()  switch i64 %{size}, label %{rest} [i64 0, label %{never}]"
        f"  {never}:{starts}  br label %{rest}  {rest}: "
    )
    markers = calls(code, r"llvm\.lifetime\.[\w.]+", function.body, function.end)
    dropped = [call for call in markers if not set(allocas).isdisjoint(" ".join(call.arguments).split())]
    return [
        (end.end, end.end, detour),
        *((call.start, call.end, "") for call in dropped),
        *renamed_in_phis(code, function, {label: f"%{rest}"}),
    ]


def _used_after_suspends(code: str, function: Function) -> set[str]:
    spans = blocks(code, function)
    suspend = regex(r"@llvm\.coro\.suspend")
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
