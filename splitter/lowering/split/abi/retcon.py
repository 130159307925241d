"""The returned-continuation ABI: each suspend returns a function to continue with, and the values that it yields.

The caller owns a buffer. The frame lives in it if it fits, and else the buffer holds a pointer to an allocated one.
"""

from splitter.analysis.conventions import as_function, as_number
from splitter.analysis.shape import is_unwinding
from splitter.cfg.edit import replace_terminator
from splitter.ir.building import Builder
from splitter.ir.function import Function
from splitter.ir.instructions import Instruction
from splitter.ir.names import suffixed
from splitter.ir.types import PTR, VOID, IntType, PointerType, StructType, Type
from splitter.ir.values import Argument, Constant, Global, Integer, Value, poison
from splitter.lowering.attributes import remove_attributes
from splitter.lowering.coroutine import Coroutine
from splitter.lowering.split.debug.locations import location_for_call

from .base import Clone
from .continuations import ContinuationAbi, aggregate


class RetconAbi(ContinuationAbi):
    keeps_returns = True

    def __init__(self, coroutine: Coroutine) -> None:
        super().__init__(coroutine)
        identity = self.shape.id
        self._buffer_size, self._buffer_align = (
            as_number(identity.storage_size),
            max(as_number(identity.storage_align), 1),
        )
        self.prototype = as_function(self.module, identity.prototype)
        self._allocator = as_function(self.module, identity.allocator)
        self._deallocator = as_function(self.module, identity.deallocator)
        self._frame_is_inline = True
        result = self.function.header.return_type
        continuation = result.fields[0] if isinstance(result, StructType) else result
        assert isinstance(continuation, PointerType)
        self.clone_pointer = continuation

    def continuation_name(self, suspend: Instruction, number: int) -> str:
        return suffixed(self.function.ref, f".resume.{number}")

    def resumption_types(self, suspend: Instruction) -> list[Type]:
        return [argument.type for argument in self.prototype.header.arguments[1:]]

    def leave_at_suspend(self, builder: Builder, suspend: Instruction, continuation: Global) -> None:
        """
        call i1 (...) @llvm.coro.suspend.retcon.i1(i32 %n)    =>    ret { ptr, i32 } { ptr @f.resume.0, i32 %n }
        """
        builder.ret(aggregate(builder, self.function.header.return_type, [continuation, *suspend.arguments]))

    def lower_ends(self) -> None:
        for end in self.shape.ends:
            builder = self.coroutine.builder(end)
            self.frees.append(self.deallocate(builder, self.frame.pointer))
            builder.insert_before(end)
            if not is_unwinding(end):
                self.leave_at_end(builder, end)

    def leave_at_end(self, builder: Builder, end: Instruction) -> None:
        self.return_no_continuation(builder)
        replace_terminator(end.block, builder)

    def return_no_continuation(self, builder: Builder) -> None:
        type_ = self.function.header.return_type
        yielded = [poison(field) for field in type_.fields[1:]] if isinstance(type_, StructType) else []
        builder.ret(aggregate(builder, type_, [Constant(self.clone_pointer, "null"), *yielded]))

    def allocate(self, builder: Builder, request: Instruction, size: Value) -> Value:
        wanted = self._allocator.header.arguments[0].type
        given = size.type
        assert isinstance(wanted, IntType) and isinstance(given, IntType)
        if isinstance(size, Integer):
            size = Integer(wanted, size.value)
        else:
            size = builder.cast("zext" if given.bits < wanted.bits else "trunc", size, wanted)
        return self._call(builder, self._allocator, size)

    def deallocate(self, builder: Builder, memory: Value) -> Instruction:
        return self._call(builder, self._deallocator, memory)

    def _call(self, builder: Builder, callee: Function, argument: Value) -> Instruction:
        header = callee.header
        call = builder.call(
            header.return_type, Global(callee.ref), argument, name="%memory", convention=header.convention
        )
        call.location = location_for_call(self.function, call.location)
        return call

    def set_up_frame(self) -> dict[Value, Value]:
        identity, begin = self.shape.id, self.shape.begin
        self._frame_is_inline = self.frame.size <= self._buffer_size and self.frame.align <= self._buffer_align
        memory = buffer = identity.storage
        if self._frame_is_inline:
            self.function.remove(self.frees)
        else:
            builder = self.coroutine.builder(identity)  # a coro.end may come without a coro.begin
            memory = self.allocate(
                builder, begin, Integer(self.module.layout.pointer_integer(), self.frame.allocated_size)
            )
            builder.store(memory, buffer, self._pointer_align)
            builder.insert_before(identity)
        if self.shape.suspends:
            # The ramp now returns, and what it returns is a function.
            header = self.function.header
            header.attributes = remove_attributes(self.module, header.attributes, {"noreturn"})
            header.return_attributes = [each for each in header.return_attributes if each not in ("noalias", "nonnull")]
        return {self.frame.pointer: memory, begin: memory}

    @property
    def _pointer_align(self) -> int:
        return self.module.layout.alignment(PTR)

    def clones(self) -> list[Clone]:
        model = self.prototype.header
        facts = ["noalias", "noundef", "nonnull", f"align {self._buffer_align}"]
        facts += [f"dereferenceable({self._buffer_size})"] if self._buffer_size else []
        facts += [each for each in model.arguments[0].attributes if not each.startswith((*facts[:3], "align", "deref"))]
        clones = []
        for point, continuation, markers in self.resumptions():
            header = self.clone_header(model.attributes[:])
            header.convention = model.convention
            header.return_type = model.return_type
            header.return_attributes = model.return_attributes[:] if model.return_type is not VOID else []
            buffer = Argument(model.arguments[0].type, self.function.fresh("%buffer"), facts)
            rest = [Argument(each.type, self.function.fresh("%given"), each.attributes) for each in model.arguments[1:]]
            header.arguments = [buffer, *rest]
            builder = self.coroutine.builder()
            frame = buffer if self._frame_is_inline else builder.load(PTR, buffer, self._pointer_align, "%frame")
            builder.jump(point.resume)
            assumptions: dict[Value, Value] = {self.frame.pointer: frame, **dict(zip(markers, rest, strict=True))}
            clones.append(Clone(continuation.ref, header, builder.new_block("%entry.resume"), assumptions))
        return clones


ABI = RetconAbi
