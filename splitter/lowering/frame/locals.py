"""Decides where each alloca and byval argument lives, and gives those of the frame their slots."""

from splitter.analysis.addresses import Local, local_values
from splitter.analysis.crossing import SuspendCrossing
from splitter.analysis.lifetimes import Lifetimes
from splitter.analysis.placement import Placement, Placer
from splitter.analysis.shape import declined
from splitter.cfg.graph import reachable
from splitter.ir.instructions import Block, Instruction
from splitter.ir.values import Value
from splitter.lowering.coroutine import Template

from .late_uses import copy_out, promote_late_readers
from .layout import FrameSlot
from .relocation import move_into_frame
from .sinking import sink_dynamic_allocas, sink_lifetime_starts

# Each local is tried in no more slots than this, which keeps sharing linear.
_MAX_SLOTS_TRIED = 256


def place_locals(template: Template, own_allocas: set[Value], trusts_markers: bool, shares_slots: bool) -> set[Value]:
    """Passes over `own_allocas`, which the lowering made. Returns the aliases of the locals that stay on the stack."""
    placements = _decide(template, own_allocas, trusts_markers)
    if not placements:
        return set()
    # Both of these are rare, and change what was decided.
    if _separate_caught_objects(template, list(placements)) | promote_late_readers(template, placements):
        placements = _decide(template, own_allocas, trusts_markers)

    for local, (in_frame, reason) in placements.items():
        if in_frame:
            _require_one_instance(template, local)
        note = "; late uses get a copy on the stack" if in_frame and copy_out(template, local) else ""
        template.decide(local.value, "frame" if in_frame else "stack", reason + note)
    stack_addresses = _keep_on_stack(
        template, [local for local, placement in placements.items() if not placement.in_frame]
    )
    in_frame_locals = [local for local, placement in placements.items() if placement.in_frame]
    slots = _assign_slots(template, in_frame_locals, shares_slots and trusts_markers)
    move_into_frame(template, slots, list(placements))
    return stack_addresses


def _decide(template: Template, own_allocas: set[Value], trusts_markers: bool) -> dict[Local, Placement]:
    function = template.function
    values = [value for value in local_values(function) if value not in own_allocas]
    if not values:
        return {}
    users = function.users()
    locals_ = [Local(template.module, value, users) for value in values]
    if trusts_markers and "optnone" not in function.attributes:
        sink_lifetime_starts(template, locals_, users)
    sink_dynamic_allocas(template, locals_, users)
    placer = Placer(
        template.module.layout, template.crossing, users, template.released, template.shape.calls["stackrestore"]
    )
    placements = placer.place(locals_, trusts_markers)
    for local in locals_:
        if local.value is template.promise:
            placements[local] = Placement(True, "it is the promise")
    return placements


def _separate_caught_objects(template: Template, locals_: list[Local]) -> bool:
    """A catchpad needs a stack object. If that is also used beyond a suspend, the two become different objects.

    catchpad within %s [ptr @type, i32 0, ptr %x]    =>    catchpad within %s [ptr @type, i32 0, ptr %x.caught]
                                                           (copy %x.caught to %x)
    """
    changed = False
    for local in locals_:
        pads = [user for user in local.users if user.opcode == "catchpad" and local.value in user.operands]
        if not pads or local.type is None:
            continue
        if not any(all(template.crossing.crosses(pad.block, user.block) for pad in pads) for user in local.users):
            continue
        caught = template.add_alloca(f"{local.type}, align {local.align}", local.value.ref)
        for pad in pads:
            pad.replace_operand(local.value, caught)
            builder = template.builder(pad)
            builder.copy_memory(local.value, caught, template.module.layout.size(local.type), local.align)
            builder.insert_after(pad)
        changed = True
    return changed


def _require_one_instance(template: Template, local: Local) -> None:
    """An alloca in a loop makes a new object each time round, but it gets only one slot."""
    crossing = template.crossing
    alloca = local.value
    if not isinstance(alloca, Instruction) or alloca.block is crossing.entry or local.starts:
        return

    def keeps_it(user: Instruction) -> bool:
        if user.opcode == "phi":
            return crossing.whole_dominators.dominates(user.block, alloca.block)
        return user.opcode == "store" and user.value in local.aliases

    keeper = next(filter(keeps_it, local.users), None)
    if keeper is not None and alloca.block in crossing.in_loops and not _is_popped(crossing, alloca):
        keeps = f"line {keeper.line} keeps its address"
        raise declined(alloca, f"it is in a loop, and {keeps}, so the frame might need any number of them")


def _is_popped(crossing: SuspendCrossing, alloca: Instruction) -> bool:
    """Whether every way round the loop restores the stack."""

    def onward(block: Block) -> list[Block]:
        return [] if any(each.intrinsic == "stackrestore" for each in block.instructions) else crossing.graph[block]

    return alloca.block not in reachable(onward, onward(alloca.block))


def _keep_on_stack(template: Template, locals_: list[Local]) -> set[Value]:
    """Every split function that uses one gets one of its own."""
    crossing = template.crossing
    addresses: set[Value] = set()
    hoisted = []
    stale_ends: list[Instruction] = []
    for local in locals_:
        alloca = local.value
        if not isinstance(alloca, Instruction):
            continue
        if local.type is None:
            stale_ends += [end for end in local.ends if crossing.crosses(alloca.block, end.block)]
            continue
        template.ambient.add(alloca)
        addresses.update(local.aliases)
        if alloca.block in crossing.resumed:
            uses = [*local.users, *local.starts, *local.ends]
            if any(crossing.crosses(alloca.block, use.block) for use in uses):
                hoisted.append(alloca)
    template.function.remove(stale_ends)
    template.hoist(hoisted)
    return addresses


def _assign_slots(template: Template, locals_: list[Local], shares_slots: bool) -> dict[Local, FrameSlot | None]:
    """A local of no size needs no slot: the frame's own address will do."""
    layout, frame = template.module.layout, template.frame
    slots: dict[Local, FrameSlot | None] = {}
    sharers = []
    for local in locals_:
        assert local.type is not None
        is_promise = local.value is template.promise
        is_used_early = not local.blocks.isdisjoint(template.crossing.frameless)
        if not is_promise and not layout.size(local.type) and local.align <= layout.alignment(frame.pointer.type):
            slots[local] = None
        elif shares_slots and local.starts and not is_promise and not is_used_early:
            sharers.append(local)
        else:
            slots[local] = frame.add(local.value.ref, local.type, local.align, fixed=is_promise)
    slots.update(_share_slots(template, sharers))
    return slots


def _share_slots(template: Template, locals_: list[Local]) -> dict[Local, FrameSlot]:
    """The largest go first. Each joins the first slot, aligned well enough, whose locals are never alive with it."""
    if not locals_:
        return {}
    layout = template.module.layout
    locals_.sort(key=lambda local: -layout.size(local.type) if local.type else 0)
    overlaps = Lifetimes(template.crossing, locals_).alive_at_starts()
    members: dict[FrameSlot, int] = {}
    conflicts: dict[FrameSlot, int] = {}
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
            slot = template.frame.add(local.value.ref, local.type, local.align)
        members[slot] = members.get(slot, 0) | 1 << number
        conflicts[slot] = conflicts.get(slot, 0) | overlaps[number]
        slots[local] = slot
    return slots
