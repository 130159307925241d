"""A local that is used only after one suspend, and before the next, need not exist any earlier."""

from splitter.analysis.addresses import Local, Users
from splitter.analysis.crossing import SuspendCrossing
from splitter.ir.instructions import Block, Instruction
from splitter.lowering.coroutine import Template


def sink_lifetime_starts(template: Template, locals_: list[Local], users: Users) -> None:
    """
    call void @llvm.lifetime.start.p0(ptr %x)          (suspend)
    (suspend)                                    =>    call void @llvm.lifetime.start.p0(ptr %x)
    call void @use(ptr %x)                             call void @use(ptr %x)
    """
    crossing = template.crossing
    needless: list[Instruction] = []
    sunk: dict[Instruction, Block] = {}
    for local in locals_:
        if not local.starts or not local.ends or local.value is template.promise:
            continue
        resume = _resumed_at(crossing, local.ends[0])
        earlier = dict.fromkeys(start for start in local.starts if _resumed_at(crossing, start) is not resume)
        if resume is None or not earlier:
            continue
        if all(user in earlier or _resumed_at(crossing, user) is resume for user in users[local.value]):
            first, *others = earlier
            sunk[first] = resume
            needless += others
            local.starts = [start for start in local.starts if start is first or start not in earlier]
    template.function.remove(needless)
    _move(template, sunk)


def sink_dynamic_allocas(template: Template, locals_: list[Local], users: Users) -> None:
    """
    %x = alloca i8, i64 %n          (suspend)
    (suspend)                 =>    %x = alloca i8, i64 %n
    call void @use(ptr %x)          call void @use(ptr %x)
    """
    crossing = template.crossing
    sunk: dict[Instruction, Block] = {}
    for local in locals_:
        alloca = local.value
        if local.type is not None or not isinstance(alloca, Instruction):
            continue
        resumes = {_resumed_at(crossing, user) for user in users.get(alloca, ())}
        resume = resumes.pop() if len(resumes) == 1 else None
        # In a loop it would be a new object each time round.
        if resume is None or resume is _resumed_at(crossing, alloca) or resume in crossing.in_loops:
            continue
        if crossing.whole_dominators.dominates(alloca.block, resume):
            sunk[alloca] = resume
    _move(template, sunk)


def _resumed_at(crossing: SuspendCrossing, instruction: Instruction) -> Block | None:
    """The resume block that always runs before it, with no suspend between, if there is one."""
    resume = crossing.dominators.outermost(instruction.block)
    return resume if resume in crossing.points and instruction.block not in crossing.in_ramp else None


def _move(template: Template, destinations: dict[Instruction, Block]) -> None:
    template.function.remove(destinations)
    for instruction, block in destinations.items():
        block.insert(0, [instruction])
