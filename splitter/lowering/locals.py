"""Decides where each alloca and byval argument lives, and gives those of the frame their slots."""

from ..analysis.addresses import Local, Users, find_locals
from ..analysis.flow import reachable
from ..analysis.lifetimes import Lifetimes
from ..analysis.placement import Placement, Placer
from ..analysis.shape import declined
from ..ir.instructions import Block, Instruction
from ..ir.values import Value
from .coroutine import Coroutine
from .frame import Slot
from .relocation import move_into_frame
from .ssa import promote

# Each local is tried in no more slots than this, which keeps sharing linear.
_MAX_SLOTS_TRIED = 256


def place_locals(coroutine: Coroutine, released: set[Block], trusts_markers: bool, shares_slots: bool) -> None:
    placements = _decide(coroutine, released, trusts_markers)
    # Both of these are rare, and change what was decided.
    if _separate_caught_objects(coroutine, list(placements)) | _promote_late_readers(coroutine, placements, released):
        placements = _decide(coroutine, released, trusts_markers)

    for local, (in_frame, reason) in placements.items():
        coroutine.decide(local.value, "frame" if in_frame else "stack", reason)
        if in_frame:
            _require_one_instance(coroutine, local)
        else:
            _keep_on_stack(coroutine, local)
    in_frame_locals = [local for local, placement in placements.items() if placement.in_frame]
    slots = _assign_slots(coroutine, in_frame_locals, shares_slots and trusts_markers)
    move_into_frame(coroutine, slots, list(placements))


def _decide(coroutine: Coroutine, released: set[Block], trusts_markers: bool) -> dict[Local, Placement]:
    function = coroutine.function
    users = function.users()
    locals_ = [local for local in find_locals(function, users) if local.value not in coroutine.own_allocas]
    if trusts_markers and "optnone" not in function.attributes:
        for local in locals_:
            _sink_lifetime_start(coroutine, local, users)
    placer = Placer(coroutine.module.layout, coroutine.crossing, users, released, coroutine.shape.calls["stackrestore"])
    placements = placer.place(locals_, trusts_markers)
    for local in locals_:
        if local.value is coroutine.promise:
            placements[local] = Placement(True, "it is the promise")
    return placements


def _sink_lifetime_start(coroutine: Coroutine, local: Local, users: Users) -> None:
    """If a local is used only after one suspend and before the next, its lifetime need not start any earlier.

    call void @llvm.lifetime.start.p0(ptr %x)          (suspend)
    (suspend)                                    =>    call void @llvm.lifetime.start.p0(ptr %x)
    call void @use(ptr %x)                             call void @use(ptr %x)
    """
    crossing = coroutine.crossing
    if not local.starts or not local.ends or local.value is coroutine.promise:
        return
    resume = crossing.dominators.outermost(local.ends[0].block)
    if resume not in crossing.points:
        return

    def is_inside(user: Instruction) -> bool:
        return user.block not in crossing.in_ramp and crossing.dominators.outermost(user.block) is resume

    earlier = [start for start in local.starts if not is_inside(start)]
    if earlier and all(is_inside(user) for user in users[local.value] if user not in earlier):
        coroutine.function.remove(earlier)
        resume.insert(0, earlier[:1])
        local.starts = [start for start in local.starts if start not in earlier[1:]]


def _separate_caught_objects(coroutine: Coroutine, locals_: list[Local]) -> bool:
    """A catchpad needs a stack object. If that is also used beyond a suspend, the two become different objects.

    catchpad within %s [ptr @type, i32 0, ptr %x]    =>    catchpad within %s [ptr @type, i32 0, ptr %x.caught]
                                                           (copy %x.caught to %x)
    """
    changed = False
    for local in locals_:
        pads = [user for user in local.users if user.opcode == "catchpad" and local.value in user.operands]
        if not pads or local.type is None:
            continue
        if not any(all(coroutine.crossing.crosses(pad.block, user.block) for pad in pads) for user in local.users):
            continue
        caught = coroutine.add_alloca(f"{local.type}, align {local.align}", local.value.ref)
        for pad in pads:
            pad.operands = [caught if operand is local.value else operand for operand in pad.operands]
            builder = coroutine.builder(pad)
            builder.copy_memory(local.value, caught, coroutine.module.layout.size(local.type), local.align)
            builder.insert_after(pad)
        changed = True
    return changed


def _promote_late_readers(coroutine: Coroutine, placements: dict[Local, Placement], released: set[Block]) -> bool:
    """A plain variable that is used after the frame is freed becomes SSA values, which are reloaded in time."""
    replacements: dict[Value, Value] = {}
    for local, placement in placements.items():
        alloca = local.value
        if not placement.in_frame or alloca is coroutine.promise or not isinstance(alloca, Instruction):
            continue
        if any(user.block in released for user in local.users) and _is_plain_variable(local, alloca):
            coroutine.decide(alloca, "register", "it is used after the frame may be gone, so its values are spilled")
            users = [*local.users, *local.starts, *local.ends]
            replacements.update(promote(coroutine.function, coroutine.crossing.predecessors, alloca, users))
    coroutine.function.replace(replacements)
    return bool(replacements)


def _is_plain_variable(local: Local, alloca: Instruction) -> bool:
    def accessed_type(user: Instruction) -> object:
        if user.opcode == "store" and user.operands[0] is not alloca:
            return user.operands[0].type
        return user.type if user.opcode == "load" else None

    is_whole = local.type == alloca.form.element_type
    return is_whole and all(accessed_type(user) == local.type and not user.form.flags for user in local.users)


def _require_one_instance(coroutine: Coroutine, local: Local) -> None:
    """An alloca in a loop makes a new object each time round, but it gets only one slot."""
    crossing = coroutine.crossing
    alloca = local.value
    if not isinstance(alloca, Instruction) or alloca.block is crossing.entry or local.starts:
        return
    keeper = next((user for user in local.users if user.opcode == "phi" or _stores_alias(user, local)), None)
    if keeper is not None and alloca.block in reachable(crossing.graph, crossing.graph[alloca.block]):
        reason = (
            f"it is in a loop, and line {keeper.line} keeps its address, so the frame might need any number of them"
        )
        raise declined(alloca, reason)


def _stores_alias(user: Instruction, local: Local) -> bool:
    return user.opcode == "store" and user.operands[0] in local.aliases


def _keep_on_stack(coroutine: Coroutine, local: Local) -> None:
    """Every split function that uses it gets one of its own."""
    crossing = coroutine.crossing
    alloca = local.value
    if not isinstance(alloca, Instruction):
        return
    if local.type is None:
        coroutine.function.remove(each for each in local.ends if crossing.crosses(alloca.block, each.block))
        return
    coroutine.ambient.add(alloca)
    coroutine.stack_addresses.update(local.aliases)
    if alloca.block in crossing.resumed:
        uses = [*local.users, *local.starts, *local.ends]
        if any(crossing.crosses(alloca.block, use.block) for use in uses):
            coroutine.hoist(alloca)


def _assign_slots(coroutine: Coroutine, locals_: list[Local], shares_slots: bool) -> dict[Local, Slot | None]:
    """A local of no size needs no slot: the frame's own address will do."""
    layout, frame = coroutine.module.layout, coroutine.frame
    slots: dict[Local, Slot | None] = {}
    sharers = []
    for local in locals_:
        assert local.type is not None
        is_promise = local.value is coroutine.promise
        is_used_early = any(user.block in coroutine.crossing.frameless for user in local.users)
        if not is_promise and not layout.size(local.type) and local.align <= layout.alignment(frame.pointer.type):
            slots[local] = None
        elif shares_slots and local.starts and not is_promise and not is_used_early:
            sharers.append(local)
        else:
            slots[local] = frame.add(local.value.ref, local.type, local.align, fixed=is_promise)
    slots.update(_share_slots(coroutine, sharers))
    return slots


def _share_slots(coroutine: Coroutine, locals_: list[Local]) -> dict[Local, Slot]:
    """The largest go first. Each joins the first slot, aligned well enough, whose locals are never alive with it."""
    if not locals_:
        return {}
    layout = coroutine.module.layout
    locals_.sort(key=lambda local: -layout.size(local.type) if local.type else 0)
    overlaps = Lifetimes(coroutine.crossing, locals_).alive_at_starts()
    members: dict[Slot, int] = {}
    conflicts: dict[Slot, int] = {}
    slots = {}
    for number, local in enumerate(locals_):
        assert local.type is not None
        for slot, _ in zip(members, range(_MAX_SLOTS_TRIED), strict=False):
            if slot.wanted_align >= local.align and not (
                members[slot] & overlaps[number] or conflicts[slot] >> number & 1
            ):
                slot.names.append(local.value.ref)
                break
        else:
            slot = coroutine.frame.add(local.value.ref, local.type, local.align)
        members[slot] = members.get(slot, 0) | 1 << number
        conflicts[slot] = conflicts.get(slot, 0) | overlaps[number]
        slots[local] = slot
    return slots
