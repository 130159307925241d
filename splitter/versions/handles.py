"""What LLVM 23 changed about coroutines: how a handle is called, and what a promise may be."""

from splitter.analysis.pointers import strip_pointer_casts
from splitter.ir.calls import Call
from splitter.ir.function import Function
from splitter.ir.instructions import CALLS, Instruction
from splitter.ir.intrinsics import PRESPLIT
from splitter.versions.bodies import definitions
from splitter.versions.lifetimes import given_no_alloca, is_alloca
from splitter.versions.parsed import restructure
from splitter.versions.source import Source, regex

CLONE = r'\.(?<!llvm\.coro\.)(?:resume|destroy)(?:\.\d+)?"?\('


def name_promises_directly(source: Source) -> None:
    """`@llvm.coro.id(i32 16, ptr %cast, …)` becomes `@llvm.coro.id(i32 16, ptr %promise, …)`."""

    def strip_casts(function: Function) -> list[Instruction]:
        changed = []
        for call in function.intrinsic_calls():
            if call.intrinsic == "coro.id":
                alloca = strip_pointer_casts(call.promise)
                if alloca is not call.promise and is_alloca(alloca) and alloca.type == call.promise.type:
                    call.promise = alloca
                    changed.append(call)
        return changed

    indirect = given_no_alloca(source.code, r"@llvm\.coro\.id", earlier_arguments="[^,]*,")
    restructure(source, indirect, strip_casts, "llvm.coro.id names the promise's alloca, not a cast of it")


def call_clones_as_they_will_be(source: Source) -> None:
    """Up to 22 the clones are `fastcc`, and coro-early makes `call fastcc void %function(ptr %h)` of a resume.

    From 23 neither is. A module that has clones already stays as it is, since its calls may be meant for those.
    """
    if PRESPLIT not in source.code or regex(CLONE).search(source.original):
        return
    convention = "" if source.version >= 23 else "fastcc"

    def set_conventions(function: Function) -> list[Instruction]:
        changed = []
        for each in function.instructions():
            if each.opcode in CALLS and each.form.convention != convention and each.form.convention in ("", "fastcc"):
                lookup = strip_pointer_casts(each.callee)
                if isinstance(lookup, Instruction) and lookup.intrinsic == "coro.subfn.addr":
                    call = Call(each)
                    call.convention = convention
                    call.write(function.module)
                    changed.append(each)
        return changed

    description = f"handles are called {'with' if convention else 'without'} fastcc"
    restructure(source, definitions(source.code, r"@llvm\.coro\.subfn\.addr"), set_conventions, description)
