"""`llvm.coro.end` gained a token in LLVM 18, and in 22 gave its result up to `llvm.coro.is_in_ramp`.

LLVM upgrades some of this by itself, but loses the call's funclet bundle on the way.
"""

from collections import Counter

from splitter.versions.bodies import definitions
from splitter.versions.numbering import name_functions_that_count
from splitter.versions.source import Edit, Source, regex
from splitter.versions.syntax import LOCAL, WrittenCall, calls, word

END = r"llvm\.coro\.end"
ANY_END = rf"{END}(?:\.async)?"
IN_RAMP = r"llvm\.coro\.is_in_ramp"


def add_token(source: Source) -> None:
    """`@llvm.coro.end(ptr %frame, i1 false)` becomes `@llvm.coro.end(ptr %frame, i1 false, token none)`."""
    edits: list[Edit] = []
    for call in calls(source.code, END):
        if len(call.arguments) == 2:
            edits.append((call.close, call.close, ", token" if call.kind == "declare" else ", token none"))
    source.edit(edits, "llvm.coro.end takes a token")
    _respell_function_types(source, r"i1(?=\s*\)\s*@llvm\.coro\.end\s*\()", "i1, token")


def drop_token(source: Source) -> None:
    """The reverse of `add_token`."""
    edits: list[Edit] = []
    for call in calls(source.code, END):
        if len(call.arguments) == 3:
            if call.kind != "declare" and call.arguments[2].split()[-1:] != ["none"]:
                raise source.cannot_express("llvm.coro.end with results", call.start, "it came with LLVM 18")
            edits.append((call.close - len(call.arguments[2]) - 1, call.close, ""))
    source.edit(edits, "llvm.coro.end takes no token")
    _respell_function_types(source, r",\s*token(?=\s*\)\s*@llvm\.coro\.end\s*\()", "")


def _respell_function_types(source: Source, pattern: str, new: str) -> None:
    """A call may spell out its callee's type."""
    if regex(r"@llvm\.coro\.end(?<!void @llvm\.coro\.end)(?<!i1 @llvm\.coro\.end)\s*\(").search(source.code):
        source.substitute(pattern, new, None)


def return_void(source: Source) -> None:
    """`%r = call i1 @llvm.coro.end(…)` becomes, if `%r` is used:

    call void @llvm.coro.end(…)
    %in.ramp = call i1 @llvm.coro.is_in_ramp()
    %r = xor i1 %in.ramp, true
    """
    if source.mentions("%", r"%\d"):
        name_functions_that_count(source, rf"@{END}")
    code = source.code
    ends = [(call, span) for call in calls(code, ANY_END) if (span := _return_type(code, call, "i1"))]
    used = _used_results(code, [call for call, _ in ends if call.result])
    edits: list[Edit] = []
    for call, (type_start, type_end) in ends:
        head = code[call.start : type_start]
        new = f"{head.partition('=')[2].lstrip() if call.result else head}void{code[type_end : call.end]}"
        if call.start in used:
            in_ramp, location = f"%{source.fresh('in.ramp')}", call.dbg(code)
            new += f"  {in_ramp} = call i1 @llvm.coro.is_in_ramp(){location}"
            new += f"  {call.result} = xor i1 {in_ramp}, true{location}"
        edits.append((call.start, call.end, new))
    source.edit(edits, "llvm.coro.end returns nothing; its result comes from llvm.coro.is_in_ramp")
    if used and not any(call.kind == "declare" for call in calls(code, IN_RAMP)):
        source.append(["declare i1 @llvm.coro.is_in_ramp()"])


def _return_type(code: str, call: WrittenCall, expected: str) -> tuple[int, int] | None:
    """Where the return type lies, together with its attributes, if it is the one expected."""
    pattern = rf"(?:\b(?:noundef|zeroext|signext)\s+){{0,2}}{word(expected)}"
    found = regex(pattern).search(code, call.prefix, call.callee_start)
    return found.span() if found and "(" not in code[call.prefix : found.start()] else None


def _used_results(code: str, named: list[WrittenCall]) -> set[int]:
    """The starts of those calls whose results are used."""
    used = set()
    waiting = named[::-1]
    for function in definitions(code, rf"@{END}") if named else ():
        if waiting and waiting[-1].start < function.end:
            mentions = Counter(regex(LOCAL).findall(code, function.body, function.end))
            while waiting and waiting[-1].start < function.end:
                call = waiting.pop()
                if mentions[call.result] > 1:
                    used.add(call.start)
    return used


def return_flag(source: Source) -> None:
    """The reverse of `return_void`. `ramp.py` has left only the is_in_ramp calls that follow a coro.end."""
    code = source.code
    edits: list[Edit] = []
    flag = ""
    for call in calls(code, rf"{ANY_END}|{IN_RAMP}"):
        if call.callee == "llvm.coro.is_in_ramp":
            if call.kind != "declare" and not flag:
                raise source.cannot_express(call.callee, call.start, "it is in no function that could be read")
            result = f"{call.result} = " if call.result else ""
            negation = f"{result}xor i1 {flag}, true{call.dbg(code)}"
            edits.append((call.start, call.end, "" if call.kind == "declare" else negation))
        elif span := _return_type(code, call, "void"):
            head = code[call.start : span[0]]
            if call.kind != "declare":
                flag = f"%{source.fresh('in.clone')}"
                head = f"{flag} = {head}"
            edits.append((call.start, span[1], f"{head}i1"))
        elif call.result:
            flag = call.result
    source.edit(edits, "llvm.coro.end returns a flag, which stands in for llvm.coro.is_in_ramp")
