"""Locals of the frame that are still used when the frame may be gone."""

from splitter.analysis.addresses import READ_ONLY, Local
from splitter.analysis.placement import Placement
from splitter.analysis.pointers import base_and_offset
from splitter.cfg.ssa import SSAUpdater, promote
from splitter.ir.building import Builder
from splitter.ir.instructions import Block, Instruction
from splitter.ir.names import suffixed
from splitter.ir.values import Integer, Value
from splitter.lowering.coroutine import Template


def promote_late_readers(template: Template, placements: dict[Local, Placement]) -> bool:
    """A plain variable that is used on the way out of a suspend becomes SSA values, which are reloaded in time."""
    replacements: dict[Value, Value] = {}
    for local, placement in placements.items():
        alloca = local.value
        if not placement.in_frame or alloca is template.promise or not isinstance(alloca, Instruction):
            continue
        if not local.blocks.isdisjoint(template.suspended) and _is_plain_variable(local, alloca):
            template.decide(alloca, "register", "it is used after the frame may be gone, so its values are spilled")
            users = [*local.users, *local.starts, *local.ends]
            replacements.update(promote(template.function, template.crossing.predecessors, alloca, users))
    template.function.replace(replacements)
    return bool(replacements)


def _is_plain_variable(local: Local, alloca: Instruction) -> bool:
    def accessed_type(user: Instruction) -> object:
        if user.opcode == "store" and user.value is not alloca:
            return user.value.type
        return user.type if user.opcode == "load" else None

    is_whole = local.type == alloca.form.element_type
    return is_whole and all(accessed_type(user) == local.type and not user.form.flags for user in local.users)


def copy_out(template: Template, local: Local) -> bool:
    """A local that is used when the frame may be gone goes back to the stack while it still can. Returns if it did.

                                                    (copy %x to %x.saved)
    %memory = call ptr @llvm.coro.free(...)    =>   %memory = call ptr @llvm.coro.free(...)
    call void @use(ptr %x)                          call void @use(ptr %x.saved)
    """
    if local.blocks.isdisjoint(template.released) or local.type is None or local.value is template.promise:
        return False
    late_users = [user for user in dict.fromkeys(local.users) if user.block in template.released]
    if is_settled := _is_settled_at_begin(template, local, late_users):
        region, copies_before = template.released, [template.after_begin.instructions[0]]
    else:
        region = template.freed
        copies_before = [free for free in template.frees if free.block not in region]
    uses = [
        (user, position)
        for user in late_users
        for position, operand in enumerate(user.operands)
        if operand in local.aliases
        and user.use_block(position) in region
        and template.crossing.home(operand) not in region
        and base_and_offset(template.module.layout, operand)[0] is local.value
        and operand.type == local.value.type
    ]
    if not uses:
        return False

    saved = template.add_alloca(f"{local.type}, align {local.align}", suffixed(local.value.ref, ".saved"))
    template.ambient.add(saved)
    places: dict[Block, Value] = {}
    for instruction in copies_before:
        builder = template.builder(instruction)
        builder.copy_memory(saved, local.value, template.module.layout.size(local.type), local.align)
        local.users += builder.instructions
        local.blocks.add(instruction.block)
        places[instruction.block] = builder.cast("addrspacecast", saved, local.value.type)
        builder.insert_before(instruction)

    def definition(block: Block) -> Value | None:
        return None if block in region else places.get(template.after_begin if is_settled else block, local.value)

    place = SSAUpdater(template.function, template.crossing.predecessors, local.value.type, saved.ref, definition)
    for user, position in uses:
        block = user.use_block(position)
        builder = template.builder()
        user.operands[position] = _same_part(builder, local, user.operands[position], place.at_start(block))
        builder.insert_before(block.terminator if user.opcode == "phi" else user)
    return True


def _is_settled_at_begin(template: Template, local: Local, late_users: list[Instruction]) -> bool:
    """Whether a copy made right after coro.begin will do: only the ramp needs it, and nothing changes the local."""
    crossing = template.crossing
    if local.exposures or crossing.home(local.value) is not crossing.entry:
        return False
    if any(user.block in crossing.resumed or user.block in crossing.frameless for user in late_users):
        return False
    return all(user.opcode in READ_ONLY or user.block not in crossing.begun for user in local.users)


def _same_part(builder: Builder, local: Local, alias: Value, other: Value) -> Value:
    """What is to `other` as `alias` is to the local."""
    layout = builder.function.module.layout
    integer = layout.pointer_integer()
    offset = base_and_offset(layout, alias)[1]
    if offset is not None:
        return builder.offset(other, Integer(integer, offset), "%part", flags="") if offset else other
    part, whole = (builder.cast("ptrtoint", each, integer) for each in (alias, local.value))
    return builder.offset(other, builder.add(f"sub {integer} %_, %_", part, whole), "%part", flags="")
