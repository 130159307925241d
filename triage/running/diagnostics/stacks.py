"""Reads the stack that LLVM prints when it crashes."""

import re

from triage.running.results import StackFrame

FRAME_FORMATS = (
    # with a symbolizer:  #9 0x00007f llvm::f(int) (/lib/libLLVM.so+0x12)   or   #9 0x00007f llvm::f(int) F.cpp:3:1
    re.compile(r" *#\d+ +0x[0-9a-f]+ (?:(?P<function>.+?) )??\(?(?P<location>[^ (]+(?:\+0x[0-9a-f]+|:\d+:\d+))\)?"),
    # without one:  9  libLLVM.so 0x00007f llvm::f(int) + 54
    re.compile(r"\d+ +(?P<location>\S+) +0x[0-9a-f]+(?: (?P<function>.+) \+ \d+)? *"),
    # without one, as the C library prints it:  /lib/libLLVM.so(_ZN4llvm1fEi+0x31)[0x7f]
    re.compile(r"(?P<location>[^ (]+)\((?P<function>[^+)]*)(?:\+0x[0-9a-f]+)?\) ?\[0x[0-9a-f]+\]"),
)
HANDLER = re.compile(
    r"llvm::sys::|.*SignalHandler|llvm::(?:report_\w+_error|reportFatal|llvm_unreachable_internal)"
    r"|(?:__GI_)?_*(?:abort|raise|gsignal|assert_\w+|pthread_kill\w*|restore_rt|sigtramp)\b"
)
CALLER_OF_LIBRARY = re.compile(r"(?:^|/)(?:libffi|_ctypes)[.-]")
C_LIBRARY = re.compile(r"(?:^|/)(?:libc|libpthread|libsystem_\w+)[.-]")


def read_stack(stderr: str) -> tuple[StackFrame, ...]:
    """Every frame, innermost first."""
    frames = []
    for line in stderr.rpartition("PLEASE submit a bug report")[2].splitlines():
        if "0x" in line and (found := next(filter(None, (form.fullmatch(line) for form in FRAME_FORMATS)), None)):
            if CALLER_OF_LIBRARY.search(found["location"]):
                break  # the rest is our Python
            frames.append(StackFrame(_demangled(found["function"] or ""), found["location"]))
    return tuple(frames)


def without_handlers(stack: tuple[StackFrame, ...]) -> tuple[StackFrame, ...]:
    """From the frame that went wrong: without those that only report it."""
    start = 0
    for index, frame in enumerate(stack):
        if HANDLER.match(frame.function) or C_LIBRARY.search(frame.location):
            start = index + 1
        elif frame.function:
            break
    return stack[start:]


def short_name(function: str) -> str:
    """`Value::use` for `void llvm::Value::use<int>(int) const`: the rest changes from one version to the next."""
    name = function.replace("(anonymous namespace)::", "").replace("{anonymous}::", "")
    while (simpler := re.sub(r"<[^<>]*>", "", name)) != name:
        name = simpler
    return name.partition("(")[0].strip().rpartition(" ")[2].lstrip("*&").removeprefix("llvm::")


def _demangled(symbol: str) -> str:
    if not symbol.startswith("_Z"):
        return symbol
    import pycxxfilt

    try:
        return pycxxfilt.demangle(symbol) or symbol
    except ValueError:
        return symbol
