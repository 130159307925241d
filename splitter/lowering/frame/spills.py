"""Carries SSA values across suspends: stored once where they are defined, and reloaded or rematerialized where used.

    %x = call i32 @g()                  %x = call i32 @g()
                                        store i32 %x, ptr %x.spill.addr
    (suspend)                  =>       (suspend)
                                        %x.reload = load i32, ptr %x.reload.addr
    call void @use(i32 %x)              call void @use(i32 %x.reload)

Some blocks cannot read the frame: it may not exist yet, or no longer. They get the value from their predecessors,
through phis, from the nearest blocks that can.
"""

from splitter.analysis.crossing import SuspendCrossing
from splitter.analysis.placement import MAX_REMATERIALIZED, REMATERIALIZABLE
from splitter.analysis.shape import declined
from splitter.cfg.edit import replace_terminator
from splitter.cfg.graph import reachable
from splitter.cfg.ssa import SSAUpdater
from splitter.cfg.verify import undominated
from splitter.ir.building import Builder
from splitter.ir.instructions import PADS, Block, Instruction
from splitter.ir.names import suffixed
from splitter.ir.types import TOKEN
from splitter.ir.values import Argument, Value
from splitter.lowering.attributes import allow_capture
from splitter.lowering.coroutine import Template


def spill(template: Template, stack_addresses: set[Value]) -> None:
    """`stack_addresses` lie in locals that stay on the stack, and so are rematerialized whatever it costs."""
    reloader = _Reloader(template, stack_addresses)
    uses = _crossing_uses(template)
    # Nothing is changed until all is worked out, since rematerializing reads the operands as they were.
    values = [reloader.value_for(user, position) for user, position in uses]
    for (user, position), value in zip(uses, values, strict=True):
        user.operands[position] = value
    for block, builder in reloader.prologues.items():
        builder.insert(block, block.first_insertion_point)
    _store_definitions(template)


def _crossing_uses(template: Template) -> list[tuple[Instruction, int]]:
    crossing = template.crossing
    dominates, ambient, resumed = crossing.dominators.dominates, template.ambient, crossing.resumed
    uses = []
    for block in filter(resumed.__contains__, template.function.blocks):
        for user in block.instructions:
            position = -1  # counted by hand, which for so few operands takes half as long as `enumerate`
            for value in user.operands:
                position += 1
                if type(value) is Instruction:
                    home = value.block
                elif type(value) is Argument:
                    home = crossing.entry
                else:
                    continue
                place = block
                if user.opcode == "phi":
                    place = user.use_block(position)
                    if block not in resumed.get(place, ()):
                        continue
                if home is not place and value not in ambient and not dominates(home, place):
                    uses.append((user, position))
    return [(user, position) for user, position in uses if _needs_its_operand(user, position)]


def _needs_its_operand(user: Instruction, position: int) -> bool:
    return user.opcode != "debug" and not (user.intrinsic == "coro.free" and position == 1)


def _handed_over(crossing: SuspendCrossing) -> set[Block]:
    """The blocks between a coro.save and its suspend, where another thread may have the frame."""
    blocks: set[Block] = set()
    for point in crossing.points.values():
        if point.suspend.intrinsic == "coro.suspend" and isinstance(save := point.suspend.save, Instruction):
            blocks |= reachable(crossing.predecessors, [point.suspending], avoiding={save.block})
    return blocks.difference(crossing.points)


class _Reloader:
    def __init__(self, template: Template, stack_addresses: set[Value]) -> None:
        self._template = template
        self._crossing = template.crossing
        self._stack_addresses = stack_addresses
        self._without_frame = template.released | template.crossing.frameless | _handed_over(template.crossing)
        self._variables: dict[Value, SSAUpdater] = {}
        self._made: dict[tuple[Value, Block], Value] = {}
        self._optimises = "optnone" not in template.function.attributes
        self._rematerialized: dict[Value, bool] = {}
        #: What goes at the top of each block.
        self.prologues: dict[Block, Builder] = {}

    def value_for(self, user: Instruction, position: int) -> Value:
        value, block = user.operands[position], user.use_block(position)
        if not self._crossing.whole_dominators.dominates(self._crossing.home(value), block):
            raise undominated(value, user)
        if value.type is TOKEN or "vscale" in value.type.text:
            point = self._crossing.crossed_point(self._crossing.home(value), block)
            raise declined(user, f"{value.ref} crosses {point}, and a {value.type} cannot be kept in the frame")
        return self._variable(value).at_start(block) if user.opcode in PADS else self._available(value, block)

    def _available(self, value: Value, block: Block) -> Value:
        return self._definition(value, block) or self._variable(value).at_start(block)

    def _variable(self, value: Value) -> SSAUpdater:
        if value not in self._variables:
            self._variables[value] = SSAUpdater(
                self._template.function,
                self._crossing.predecessors,
                value.type,
                suffixed(value.ref, ".merged"),
                lambda block: self._definition(value, block),
            )
        return self._variables[value]

    def _definition(self, value: Value, block: Block) -> Value | None:
        """The value as `block` can get it by itself, if it can."""
        if not self._is_carried(value) or not self._crossing.crosses(self._crossing.home(value), block):
            return value
        made = self._made.get((value, block))
        if made is None and block.instructions[-1].opcode != "catchswitch":
            if isinstance(value, Instruction) and self._is_rematerialized(value):
                made = self._made[value, block] = self._rematerialize(value, block)
            elif block not in self._without_frame:
                made = self._made[value, block] = self._reload(value, block)
        return made

    def _is_carried(self, value: Value) -> bool:
        return isinstance(value, Instruction | Argument) and value not in self._template.ambient

    def _is_rematerialized(self, value: Instruction) -> bool:
        """Within a limit, or a chain of values through many suspends would be redone from its start at each."""
        if value not in self._rematerialized:
            is_address = value in self._stack_addresses
            parts = [value] if value.opcode in REMATERIALIZABLE and (self._optimises or is_address) else []
            for part in parts:
                if len(parts) > MAX_REMATERIALIZED:
                    break
                for operand in part.operands:
                    is_new = self._is_carried(operand) and operand not in parts
                    if is_new and isinstance(operand, Instruction) and operand.opcode in REMATERIALIZABLE:
                        parts.append(operand)
            self._rematerialized[value] = bool(parts) and (len(parts) <= MAX_REMATERIALIZED or is_address)
        return self._rematerialized[value]

    def _prologue(self, block: Block) -> Builder:
        if block not in self.prologues:
            self.prologues[block] = self._template.builder()
        return self.prologues[block]

    def _rematerialize(self, value: Instruction, block: Block) -> Value:
        copy = value.copy()
        copy.ref, copy.line = self._template.function.fresh(value.ref, ".again"), 0
        copy.operands = [self._available(operand, block) for operand in value.operands]
        self._prologue(block).instructions.append(copy)
        if self._template.decisions is not None:
            point = self._crossing.crossed_point(value.block, block)
            self._template.decide(value, "recomputed", f"it crosses {point}, and is cheap to compute again")
        return copy

    def _reload(self, value: Value, block: Block) -> Value:
        template = self._template
        slot = template.frame.spills.get(value)
        if slot is None:
            slot = template.frame.spills[value] = template.frame.add(value.ref, value.type)
            if template.decisions is not None:
                point = self._crossing.crossed_point(self._crossing.home(value), block)
                template.decide(value, "frame", f"it crosses {point}")
        builder = self._prologue(block)
        address = template.frame.address(builder, slot, suffixed(value.ref, ".reload.addr"))
        return builder.load(value.type, address, slot.align, suffixed(value.ref, ".reload"))


def _store_definitions(template: Template) -> None:
    """Where several stores meet, the last definition's comes first, as in LLVM."""
    function, spills = template.function, template.frame.spills
    at_top: dict[Block, list[Instruction]] = {}
    for argument in function.header.arguments:
        if argument in spills:
            allow_capture(argument)
            at_top.setdefault(template.after_begin, []).extend(reversed(_store(template, argument)))

    homes = {value.block for value in spills if isinstance(value, Instruction)}
    for block in [block for block in function.blocks if block in homes]:
        instructions, block.instructions = block.instructions, []
        for instruction in instructions:
            block.append(instruction)
            if instruction not in spills:
                continue
            if block in template.crossing.frameless:
                tops = [template.after_begin]
            elif instruction.opcode == "invoke":
                tops = [template.edit.cut_normal_edge(instruction)]
            elif instruction.opcode == "callbr":
                tops = [template.edit.cut_edge(instruction, target) for target in instruction.successors]
            elif instruction.opcode == "phi":
                tops = [block]
            else:
                block.insert(len(block.instructions), _store(template, instruction))
                continue
            for top in tops:
                at_top.setdefault(top, []).extend(reversed(_store(template, instruction)))

    for block, stores in at_top.items():
        if block.terminator.opcode == "catchswitch":
            _make_room_before_catchswitch(template, block)
        block.insert(block.first_insertion_point, stores[::-1])
    if at_top.keys() - {template.after_begin}:
        template.edit.finish()


def _store(template: Template, value: Value) -> list[Instruction]:
    builder = template.builder()
    slot = template.frame.spills[value]
    builder.store(value, template.frame.address(builder, slot, suffixed(value.ref, ".spill.addr")), slot.align)
    return builder.take()


def _make_room_before_catchswitch(template: Template, block: Block) -> None:
    """
    %x = phi ...                              %x = phi ...
    %s = catchswitch within none ...    =>    %pad = cleanuppad within none []
                                              cleanupret from %pad unwind label %dispatch
    """
    switch = block.terminator
    builder = template.builder(switch)
    builder.instructions.append(switch)
    dispatch = template.edit.stands_for(builder.new_block("%dispatch"), block)
    pad = builder.add("cleanuppad within %_ []", switch.parent_pad, name="%pad")
    builder.add("cleanupret from %_ unwind label %_", pad, dispatch)
    replace_terminator(block, builder)
