"""The call of an awaiter's `await_suspend`, which from LLVM 19 on hides in a wrapper behind an intrinsic.

Up to 18, coro-split makes a tail call of a resume that comes right before a suspend. From 19 it does so only for
`llvm.coro.await.suspend.handle`. Without that tail call, a chain of symmetric transfers overflows the stack.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from splitter.analysis.pointers import strip_pointer_casts
from splitter.analysis.shape import Shape, is_unwinding
from splitter.cfg.edit import CFGEdit
from splitter.ir.building import Builder
from splitter.ir.calls import Call
from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.types import PTR, VOID, FunctionType
from splitter.ir.values import Global
from splitter.versions.bodies import definitions
from splitter.versions.parsed import restructure
from splitter.versions.source import Edit, Source, regex
from splitter.versions.syntax import calls

HANDLE = "coro.await.suspend.handle"
SIGNS_OF_19_OR_NEWER = ("void @llvm.coro.end", "@llvm.coro.await.suspend.", "#dbg_", "captures(", "inbounds nuw")
END_WITHOUT_TOKEN = r"@llvm\.coro\.end\s*\([^(),]*,[^(),]*\)"


def call_wrappers(source: Source) -> None:
    """`call void @llvm.coro.await.suspend.handle(ptr %awaiter, ptr %frame, ptr @wrapper)` becomes:

        %next = call ptr @wrapper(ptr %awaiter, ptr %frame) noinline
        call void @llvm.coro.resume(ptr %next)

    The wrapper is not inlined, or its locals could end up in a frame that it destroys.
    """
    transferring = definitions(source.code, r"@llvm\.coro\.await\.suspend\.handle")
    restructure(source, transferring, _resume_what_wrappers_return, "a symmetric transfer becomes llvm.coro.resume")
    edits: list[Edit] = []
    for call in calls(source.code, r"llvm\.coro\.await\.suspend\.(?:void|bool|handle)"):
        if call.kind == "declare":
            edits.append((call.start, call.end, ""))
        elif len(call.arguments) != 3 or not call.arguments[2].split():
            raise source.cannot_express(call.callee, call.start, "it must have three arguments")
        else:
            wrapper = call.arguments[2].split()[-1]
            edits.append((call.callee_start, call.close + 1, f"{wrapper}({','.join(call.arguments[:2])}) noinline"))
    source.edit(edits, "llvm.coro.await.suspend becomes a call of its wrapper")


def _resume_what_wrappers_return(function: Function) -> list[Instruction]:
    requests = [call for call in function.intrinsic_calls() if call.intrinsic == HANDLE]
    edit = CFGEdit(function)
    for request in requests:
        *arguments, wrapper = request.arguments
        call = Call(request)
        call.aim_at(wrapper, FunctionType(PTR, (PTR, PTR)), arguments)
        call.attributes = [*request.form.attributes, "noinline"]
        call.write(function.module)
        request.ref = function.fresh("%next")
        builder = Builder.near(function, request)
        builder.intrinsic(VOID, "coro.resume", request)
        if request.opcode == "invoke":
            builder.insert(edit.cut_normal_edge(request), 0)
        else:
            builder.insert_after(request)
    edit.finish(keeps_unreachable=True)
    return requests


def may_have_old_transfers(source: Source) -> bool:
    """18 to 21 spell most things alike, so a file that does not show its age keeps its ordinary calls."""
    if any(source.seems_to_mention(sign, re.escape(sign)) for sign in SIGNS_OF_19_OR_NEWER):
        return False
    return source.mentions("@llvm.coro.save", r"@llvm\.coro\.save") and (
        0 < source.producer < 19 or bool(regex(END_WITHOUT_TOKEN).search(source.code))
    )


def mark_transfers(source: Source) -> None:
    """In the IR of LLVM 18 or older, `call void @llvm.coro.resume(ptr %next)` between a save and its suspend becomes:

    call void @llvm.coro.await.suspend.handle(ptr %next, ptr %frame, ptr @returns.its.first.argument)
    """
    wrapper = Global(f"@{source.fresh('transfer')}")

    def mark(function: Function) -> Iterator[Instruction]:
        begins = Shape(function).begins
        for transfer in list(transfers(function)) if begins else ():
            resume = transfer.resume
            end = next(effects(transfer.suspended.instructions), None)
            # A coroutine that resumes itself does not transfer: coro-split takes that suspend out.
            (handle,) = resume.arguments
            resumes_itself = strip_pointer_casts(handle) is begins[0]
            if end and end.intrinsic == "coro.end" and not is_unwinding(end) and not resumes_itself:
                call = Call(resume)
                arguments = [handle, begins[0], wrapper]
                call.aim_at(Global(f"@llvm.{HANDLE}"), FunctionType(VOID, (PTR, PTR, PTR)), arguments)
                call.write(function.module)
                yield resume

    resuming = definitions(source.code, r"@llvm\.coro\.save", r"@llvm\.coro\.(?:resume|subfn\.addr)")
    restructure(source, resuming, mark, f"a resume right before a suspend becomes llvm.{HANDLE}, to stay a tail call")
    if wrapper.ref in source.code:
        header = f"define internal ptr {wrapper.ref}(ptr %next, ptr %frame) alwaysinline nounwind {{"
        source.append([f"declare void @llvm.{HANDLE}(ptr, ptr, ptr)", header, "  ret ptr %next", "}"])


class Transfer(NamedTuple):
    resume: Instruction
    suspend: Instruction
    switch: Instruction  # on the suspend's result

    @property
    def way_out(self) -> int:
        """Which of the switch's successors is taken when the coroutine has suspended."""
        return next((number for number, (case, _) in enumerate(self.switch.cases, 1) if case.ref == "-1"), 0)

    @property
    def suspended(self) -> Block:
        return self.switch.successors[self.way_out]


def transfers(function: Function) -> Iterator[Transfer]:
    """The resumes after which nothing is left to do but to suspend.

    The suspend's coro.save lies before the resume. Otherwise the state would be stored after it, and that is work.
    """
    for block in function.blocks:
        for position, resume in enumerate(block.instructions):
            if resume.opcode != "call" or not _is_resume(resume):
                continue
            following = effects(block.instructions[position + 1 :], phis_count=True)
            suspend, switch = next(following, None), next(following, None)
            if not suspend or suspend.intrinsic != "coro.suspend" or not isinstance(suspend.save, Instruction):
                continue
            if switch and switch.opcode == "switch" and switch.condition is suspend:
                yield Transfer(resume, suspend, switch)


def _is_resume(call: Instruction) -> bool:
    """Before or after coro-early."""
    lookup = strip_pointer_casts(call.callee)
    if isinstance(lookup, Instruction) and lookup.intrinsic == "coro.subfn.addr":
        return lookup.index.ref == "0" and len(call.arguments) == 1
    return call.intrinsic == "coro.resume" and len(call.arguments) == 1


def has_no_effect(instruction: Instruction) -> bool:
    return instruction.opcode in ("bitcast", "debug") or instruction.intrinsic.startswith("lifetime.")


def effects(instructions: list[Instruction], *, phis_count: bool = False) -> Iterator[Instruction]:
    """Those that do something, here and in the blocks that plain branches lead to.

    Before a suspend a phi counts, since its value may have to be spilled.
    """
    seen = set()
    while True:
        for each in instructions[:-1]:
            if not has_no_effect(each) and (phis_count or each.opcode != "phi"):
                yield each
        last = instructions[-1]
        if last.opcode != "br" or last.is_conditional or last in seen:
            yield last
            return
        seen.add(last)
        instructions = last.successors[0].instructions
