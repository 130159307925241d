"""What the finished module says of a resume function: its tail calls and its debug info."""

import re
from collections.abc import Iterable

from splitter.ir import metadata
from splitter.ir.function import Function
from splitter.ir.names import NAME, bare

from .bodies import PrintedFunction
from .records import DebugInfo, Transfers

FRAME_VARIABLE = "__coro_frame"

#: Up to LLVM 18, clang has no intrinsic for it, and calls coro.resume in the coroutine's own body.
_TRANSFER = re.compile(r"@llvm\.coro\.(?:await\.suspend\.handle|resume)\(")
_CALL_OF_ONE_POINTER = re.compile(
    rf"(musttail )?(?:call|invoke) (?:fastcc )?void ([%@]{NAME})\(ptr [^,%@]*([%@]{NAME})\)"
)
_DESCRIPTION = re.compile(
    r"(?:#dbg_|@llvm\.dbg\.)(?:declare|value|addr|assign|declare_value)\((.*?), (?:metadata )?(!\d+),"
)
_NOWHERE = re.compile(r"\b(?:undef|poison)\b|!\{\}")


def transfers(source: PrintedFunction, resume: Function) -> Transfers | None:
    if not any(map(_TRANSFER.search, source.lines)):
        return None
    plain = [
        bare(callee).endswith(".resume") or _is_resume_function_of(handle, callee, resume)
        for is_guaranteed, callee, handle in _CALL_OF_ONE_POINTER.findall(resume.source)
        if not is_guaranteed
    ]
    return Transfers(resume.source.count("musttail call "), sum(plain))


def _is_resume_function_of(handle: str, callee: str, function: Function) -> bool:
    """It is the first thing in a frame."""
    return re.search(rf"{re.escape(callee)} = load ptr, ptr {re.escape(handle)},", function.source) is not None


def debug_info(resume: Function, variables: Iterable[str]) -> DebugInfo:
    """`variables` are those in the frame. One that is described, but as being nowhere, does not count."""
    nodes = {node for location, node in _DESCRIPTION.findall(resume.source) if not _NOWHERE.search(location)}
    named = {metadata.field(metadata.node_text(resume.module, node), "name").strip('"') for node in nodes}
    variables = list(dict.fromkeys(variables))
    return DebugInfo(
        FRAME_VARIABLE in named,
        tuple(name for name in variables if name in named),
        tuple(name for name in variables if name not in named),
    )
