"""The switch ABI, which C++ uses: three clones that each start by switching on the number of a suspend point.

The frame begins with the resume function, which is null once the coroutine is done, the destroy function, and the
promise. `cleanup` is `destroy` for a frame that was not allocated, and so must not be freed.
"""

from splitter.analysis.shape import DESTROYED, RESUMED, SUSPENDED, is_final, is_unwinding
from splitter.cfg.edit import replace_terminator
from splitter.cfg.graph import control_flow, reachable
from splitter.cfg.ssa import SSAUpdater
from splitter.ir.building import Builder
from splitter.ir.instructions import Block, Instruction
from splitter.ir.names import suffixed
from splitter.ir.types import I1, I8, PTR, VOID, PointerType, int_type
from splitter.ir.values import FALSE, NULL, TRUE, Argument, Expression, Global, Integer, Value, poison
from splitter.lowering.coroutine import IN_RAMP, Coroutine

from .base import Abi, Clone, Twin


class SwitchAbi(Abi):
    trusts_lifetime_markers = True

    def __init__(self, coroutine: Coroutine) -> None:
        super().__init__(coroutine)
        self._suspends = self.shape.suspends
        self._has_final = bool(self._suspends) and is_final(self._suspends[-1])
        self._can_unwind = any(map(is_unwinding, self.shape.ends))
        self._index_type = int_type(max((len(self._suspends) - 1).bit_length(), 1))
        self._resume_slot = self.frame.add("resume", PTR, fixed=True)
        self._destroy_slot = self.frame.add("destroy", PTR, fixed=True)
        self._index_slot = self.frame.add("index", self._index_type)
        #: The marker for what coro.suspend returns in a clone.
        self._action = Value(I8, "%action")
        suffixes = (".resume", ".destroy", ".cleanup")
        self._clones = [Global(self.module.fresh(suffixed(self.function.ref, suffix))) for suffix in suffixes]
        self.shape.id.promise = NULL  # the promise becomes part of the frame
        self.frees += self.shape.calls["coro.free"]
        if self._suspends and not self.frees:
            self.frees += self._last_calls_with_frame()

    def _last_calls_with_frame(self) -> list[Instruction]:
        """The calls that are given the frame, and that no suspend can follow."""
        predecessors = control_flow(self.function.blocks).predecessors
        going_on = reachable(predecessors, [suspend.block for suspend in self._suspends])
        frame = [self.shape.begin, *self.shape.calls["coro.frame"], self.shape.begin.memory]
        calls = [each for each in self.function.users_of(frame) if each.opcode == "call" and not each.intrinsic]
        return [call for call in calls if call.block not in going_on and "musttail" not in call.form.flags]

    # Suspends

    def lower_suspends(self) -> None:
        switches: dict[Value, Instruction | None] = {suspend: self._switch_on(suspend) for suspend in self._suspends}
        for user in self.function.users_of(self._suspends):
            for operand in user.operands:
                if user.opcode != "debug" and switches.get(operand, user) is not user:
                    switches[operand] = None
        for number, suspend in enumerate(self._suspends):
            self._record_state(suspend, number)
            if switch := switches[suspend]:
                self._branch_directly(suspend, switch, number)
            else:
                self._merge_result(suspend, number)
        self.lowered.update(dict.fromkeys(self.shape.calls["coro.save"], poison(PTR)))

    def _switch_on(self, suspend: Instruction) -> Instruction | None:
        """The switch that follows a suspend, if nothing else does."""
        rest = [each for each in suspend.block.successors[0].instructions if each.opcode != "debug"]
        return rest[0] if rest[0].opcode == "switch" and rest[0].condition is suspend else None

    def _record_state(self, suspend: Instruction, number: int) -> None:
        """From coro.save on, the coroutine may be resumed, so the frame must say where."""
        save = suspend.save
        place = save if isinstance(save, Instruction) else suspend
        builder = self.coroutine.builder(place)
        if is_final(suspend):
            self._mark_done(builder)
        else:
            self._store_index(builder, number)
        builder.insert_before(place)

    def _store_index(self, builder: Builder, number: int) -> None:
        address = self.frame.address(builder, self._index_slot, "%index.addr")
        builder.store(Integer(self._index_type, number), address, self._index_slot.align)

    def _mark_done(self, builder: Builder) -> None:
        builder.store(NULL, self.frame.address(builder, self._resume_slot, "%resume.addr"), self._pointer_align)
        if self._can_unwind and self._has_final:
            # A null resume function no longer tells which it was: the final suspend, or an exception.
            self._store_index(builder, len(self._suspends) - 1)

    @property
    def _pointer_align(self) -> int:
        return self._resume_slot.align

    def _branch_directly(self, suspend: Instruction, switch: Instruction, number: int) -> None:
        """
        %s = call i8 @llvm.coro.suspend(...)            br i1 %resumed, label %resume.0, label %leave
        switch i8 %s, label %leave [             =>   resume.0:
          i8 0, label %body   i8 1, label %end ]        switch i8 %action, label %body [ i8 1, label %end ]
        """
        builder = self.coroutine.builder(switch)
        targets = switch.successor_for(RESUMED), DESTROYED, switch.successor_for(DESTROYED)
        builder.add("switch i8 %_, label %_ []", self._action, *targets)
        resume = self.coroutine.edit.stands_for(builder.new_block(f"%resume.{number}"), switch.block)
        self.add_point(suspend, resume, switch.successor_for(SUSPENDED))
        self.releases.append(switch.successor_for(SUSPENDED))
        self.lowered[suspend] = poison(I8)

    def _merge_result(self, suspend: Instruction, number: int) -> None:
        """
        %s = call i8 @llvm.coro.suspend(...)    =>    %s = phi i8 [ -1, %suspending ], [ %action, %resume.0 ]
        """
        rest = suspend.block.successors[0]
        builder = self.coroutine.builder(suspend)
        builder.jump(rest)
        resume = builder.new_block(f"%resume.{number}")
        result = builder.phi(I8, suspend.ref, SUSPENDED, suspend.block, self._action, resume)
        result.line = suspend.line
        builder.insert(rest, 0)
        self.add_point(suspend, resume, rest)
        self.releases.append(rest)
        self.lowered[suspend] = result

    # Ends

    def lower_ends(self) -> None:
        for end in self.shape.ends:
            if not is_unwinding(end):
                builder = self.coroutine.builder(end)
                builder.ret()
                self.coroutine.leave_in_clones(end.block, builder, "%ended")
        if self._can_unwind:
            self._mark_done_on_unwinding(list(filter(is_unwinding, self.shape.ends)))

    def _mark_done_on_unwinding(self, ends: list[Instruction]) -> None:
        """An exception that leaves a clone makes the coroutine done. One that leaves the ramp leaves no coroutine."""
        has_frame = self._frame_survives(ends)
        self.coroutine.edit.cut_after(dict.fromkeys(ends, "%marked"))
        for end in ends:
            builder = self.coroutine.builder(end)
            rest = end.block.successors[0]
            self._mark_done(builder)
            builder.jump(rest)
            marking = builder.new_block("%mark.done")
            if end in has_frame:
                builder.branch(has_frame[end], marking, rest)
                marking = builder.new_block("%mark.if.alive")
            builder.branch(IN_RAMP, rest, marking)
            replace_terminator(end.block, builder)

    def _frame_survives(self, ends: list[Instruction]) -> dict[Instruction, Value]:
        """For each end that a coro.free may come before, whether none has."""
        freeing = {free.block for free in self.shape.calls["coro.free"]}
        after_free = reachable(lambda block: block.successors, freeing)
        if after_free.isdisjoint(end.block for end in ends):
            return {}
        predecessors = self.coroutine.edit.finish().predecessors

        def survives(block: Block) -> Value | None:
            return FALSE if block in freeing else None if block in after_free else TRUE

        variable = SSAUpdater(self.function, predecessors, I1, "%has.frame", survives)
        after_free &= predecessors.keys()
        return {end: variable.at_end(end.block) for end in ends if end.block in after_free}

    # The ramp

    def set_up_frame(self) -> dict[Value, Value]:
        begin, identity = self.shape.begin, self.shape.id
        if not self._suspends:
            return self._do_without_clones()
        resume, destroy, cleanup = self._clones
        builder = self.coroutine.builder()
        builder.store(resume, self.frame.address(builder, self._resume_slot, "%resume.addr"), self._pointer_align)
        chosen: Value = destroy
        if self.shape.calls["coro.alloc"]:
            allocated = builder.intrinsic(I1, "coro.alloc", identity, ref="%allocated")
            self.shape.calls["coro.alloc"].append(allocated)
            chosen = builder.select(allocated, destroy, cleanup, "%destroy.function")
        builder.store(chosen, self.frame.address(builder, self._destroy_slot, "%destroy.addr"), self._pointer_align)
        builder.insert(begin.block.successors[0], 0)

        table = self.module.fresh(suffixed(self.function.ref, ".resumers"))
        listed = ", ".join(clone.typed for clone in self._clones)
        self.module.add(table, f"{table} = private constant [3 x ptr] [{listed}]", before=self.function.ref)
        identity.coroutine, identity.resumers = Global(self.function.ref), Global(table)
        if space := self.function.address_space:
            ramp = Global(self.function.ref, PointerType(space))
            identity.coroutine = Expression(
                PTR, f"addrspacecast ({ramp.typed} to ptr)", "addrspacecast", (), VOID, [ramp]
            )
        return {self.frame.pointer: begin}

    def _do_without_clones(self) -> dict[Value, Value]:
        """A coroutine that never suspends keeps its frame on the stack, if it lets coro.alloc choose."""
        begin, frees, questions = self.shape.begin, self.shape.calls["coro.free"], self.shape.calls["coro.alloc"]
        if not questions:
            memory = begin.memory
            return {self.frame.pointer: memory, begin: memory, **{free: free.handle for free in frees}}
        builder = self.coroutine.builder()
        space = self.coroutine.add_alloca(f"{self.frame.type_name}, align {self.frame.align}", "%frame")
        memory = builder.cast("addrspacecast", space, PTR)
        builder.insert_after(space)
        assumptions: dict[Value, Value] = {self.frame.pointer: memory, begin: memory}
        return {**assumptions, **dict.fromkeys(frees, NULL), **dict.fromkeys(questions, FALSE)}

    # The clones

    def clones(self) -> list[Clone]:
        if not self._suspends:
            return []
        resume, destroy, cleanup = (clone.ref for clone in self._clones)
        kept: dict[Value, Value] = {free: free.handle for free in self.shape.calls["coro.free"]}
        resuming, destroying = self._entry(destroys=False), self._entry(destroys=True)
        resumer = self._clone(resume, resuming, {self._action: RESUMED, **kept})
        # With debug info each function needs nodes of its own, so their texts have little in common.
        if "!dbg" not in self.function.header.attachments and set(kept.values()) <= {self.frame.pointer}:
            memory = Value(PTR, self.shape.begin.ref)
            destroyer = self._clone(destroy, destroying, {self._action: DESTROYED, **dict.fromkeys(kept, memory)})
            return [resumer, destroyer._replace(twin=Twin(cleanup, memory, NULL))]
        return [
            resumer,
            self._clone(destroy, destroying, {self._action: DESTROYED, **kept}),
            self._clone(cleanup, destroying, {self._action: DESTROYED, **dict.fromkeys(kept, NULL)}),
        ]

    def _clone(self, ref: str, entry: Block, assumptions: dict[Value, Value]) -> Clone:
        header = self.clone_header(self.function.header.attributes[:])
        header.convention = "fastcc"
        facts = ["noundef", "nonnull", f"align {self.frame.align}", f"dereferenceable({self.frame.padded_size})"]
        header.arguments = [Argument(PTR, self.shape.begin.ref, facts)]
        return Clone(ref, header, entry, {self.frame.pointer: header.arguments[0], **assumptions})

    def _entry(self, destroys: bool) -> Block:
        """
        %index = load i2, ptr %index.addr
        switch i2 %index, label %unreachable [ i2 0, label %resume.0   i2 1, label %resume.1 ]
        """
        builder = self.coroutine.builder()
        points = self.points
        only_when_complete = destroys and "coro_only_destroy_when_complete" in self.function.attributes
        if self._has_final and only_when_complete and not self._can_unwind:
            builder.jump(points[-1].resume)
            return builder.new_block("%entry.destroy")
        final_has_index = destroys and self._can_unwind
        indexed = points[:-1] if self._has_final and not final_has_index else points
        builder.add("unreachable")
        cases: list[Value] = [builder.new_block("%unreachable")]
        for point in indexed:
            cases += (Integer(self._index_type, point.number), point.resume)
        address = self.frame.address(builder, self._index_slot, "%index.addr")
        index = builder.load(self._index_type, address, self._index_slot.align, "%index")
        builder.add(f"switch {self._index_type} %_, label %_ []", index, *cases)
        if not destroys:
            return builder.new_block("%entry.resume")
        if len(indexed) == len(points):
            return builder.new_block("%entry.destroy")
        by_index = builder.new_block("%not.done")
        address = self.frame.address(builder, self._resume_slot, "%resume.addr")
        resume_function = builder.load(PTR, address, self._pointer_align, "%resume.function")
        builder.branch(builder.add("icmp eq ptr %_, null", resume_function, name="%done"), points[-1].resume, by_index)
        return builder.new_block("%entry.destroy")


ABI = SwitchAbi
