"""The async ABI, which Swift uses: each suspend tail-calls a function that will later call the continuation.

The frame lies behind the header of a context that the caller allocates, by the size in the coroutine's "async
function pointer". A continuation finds that context by giving one of its arguments to a projection function.
"""

from splitter.analysis.conventions import as_function, as_number, tail_call
from splitter.analysis.pointers import strip_pointer_casts
from splitter.analysis.shape import declined, is_unwinding
from splitter.cfg.edit import replace_terminator
from splitter.ir.building import Builder
from splitter.ir.function import Function
from splitter.ir.instructions import Instruction
from splitter.ir.layout import align_up
from splitter.ir.names import suffixed
from splitter.ir.types import I32, VOID, IntType, PointerType, StructType, Type
from splitter.ir.values import Argument, Global, Integer, Value
from splitter.lowering.async_records import context_size, set_context_size
from splitter.lowering.attributes import remove_attributes, supports_tail_calls
from splitter.lowering.coroutine import Coroutine
from splitter.lowering.split.debug.locations import location_for_call
from splitter.lowering.split.inlining import inline

from .base import Clone
from .continuations import ContinuationAbi

# Swift's demangler knows continuations by these suffixes.
_MANGLINGS = {"@__swift_async_resume_project_context": "TQ{}_", "@__swift_async_resume_get_context": "TY{}_"}


class AsyncAbi(ContinuationAbi):
    keeps_returns = True

    def __init__(self, coroutine: Coroutine) -> None:
        identity = coroutine.shape.id
        self._header_size, self._context_align = (
            as_number(identity.storage_size),
            max(as_number(identity.storage_align), 1),
        )
        self._context = coroutine.function.header.arguments[as_number(identity.context_index)]
        super().__init__(coroutine, max_frame_align=self._context_align)
        self._tail_calls: list[Instruction] = []

    def continuation_name(self, suspend: Instruction, number: int) -> str:
        mangling = _MANGLINGS.get(strip_pointer_casts(suspend.projection).ref, ".resume.{}")
        return suffixed(self.function.ref, mangling.format(number))

    def resumption_types(self, suspend: Instruction) -> list[Type]:
        assert isinstance(suspend.type, StructType)
        return list(suspend.type.fields)

    def leave_at_suspend(self, builder: Builder, suspend: Instruction, continuation: Global) -> None:
        """
        %next = call ptr @llvm.coro.async.resume()                       musttail call void @go(ptr @f.resume.0)
        call ... @llvm.coro.suspend.async(..., ptr @go, ptr %next)  =>   ret void
        """
        placeholder = strip_pointer_casts(suspend.resume_function)
        if isinstance(placeholder, Instruction):
            self.lowered[placeholder] = continuation
        self._leave_through(builder, suspend)

    def lower_ends(self) -> None:
        for end in self.shape.ends:
            if not is_unwinding(end):
                builder = self.coroutine.builder(end)
                self._leave_through(builder, end)
                replace_terminator(end.block, builder)

    def _leave_through(self, builder: Builder, request: Instruction) -> None:
        if leaving := tail_call(request):
            callee = as_function(self.module, leaving[0])
            pairs = zip(leaving[1:], callee.header.arguments, strict=False)
            arguments = [_coerced(builder, value, parameter.type) for value, parameter in pairs]
            self._tail_calls.append(self._call(builder, callee, arguments))
        builder.ret()

    def _call(self, builder: Builder, callee: Function, arguments: list[Value]) -> Instruction:
        header = callee.header
        # Only these conventions allow `musttail` between functions of different types.
        is_tail = header.convention in ("swifttailcc", "tailcc") and header.return_type is VOID
        is_tail &= header.convention == self.function.header.convention and supports_tail_calls(self.function)
        result, marker = header.return_type, "musttail" if is_tail else ""
        call = builder.call(
            result, Global(callee.ref), *arguments, name="%context", convention=header.convention, marker=marker
        )
        call.location = location_for_call(self.function, call.location)
        return call

    @property
    def _frame_offset(self) -> int:
        return align_up(self._header_size, self.frame.align)

    def set_up_frame(self) -> dict[Value, Value]:
        identity, begin = self.shape.id, self.shape.begin
        record = strip_pointer_casts(identity.async_function_pointer)
        if context_size(self.module, record) is None:
            raise declined(identity, "its last argument must be a global whose second field is the context's size")
        set_context_size(self.module, record, align_up(self._frame_offset + self.frame.size, self._context_align))
        for call in self._tail_calls:
            inline(self.coroutine, call, keeps_tail_calls=supports_tail_calls(self.function))
        if self.shape.suspends:
            header = self.function.header
            header.attributes = remove_attributes(self.module, header.attributes, {"noreturn"})
        builder = self.coroutine.builder(begin)
        frame = self._frame_in(builder, self._context)
        builder.insert_before(begin)
        return {self.frame.pointer: frame, begin: frame}

    def _frame_in(self, builder: Builder, context: Value) -> Value:
        return builder.offset(context, Integer(I32, self._frame_offset), "%async.ctx.frameptr")

    def clones(self) -> list[Clone]:
        clones = []
        for point, continuation, markers in self.resumptions():
            suspend = point.suspend
            header = self.clone_header(self.function.header.attributes[:])
            header.convention = self.function.header.convention
            header.arguments = [Argument(marker.type, self.function.fresh("%given")) for marker in markers]
            self_position, context_position = divmod(as_number(suspend.context_index), 256)
            if "swiftasync" in self._context.attributes:
                header.arguments[context_position].attributes.append("swiftasync")
                if self_position:
                    header.arguments[self_position].attributes.append("swiftself")

            builder = self.coroutine.builder(suspend)
            projection = as_function(self.module, suspend.projection)
            context = self._call(builder, projection, [header.arguments[context_position]])
            frame = self._frame_in(builder, context)
            builder.jump(point.resume)
            entry = builder.new_block("%entry.resume")
            inline(self.coroutine, context, keeps_tail_calls=False)
            assumptions = {self.frame.pointer: frame, **dict(zip(markers, header.arguments, strict=True))}
            clones.append(Clone(continuation.ref, header, entry, assumptions))
        return clones


def _coerced(builder: Builder, value: Value, type_: Type) -> Value:
    """Optimisations see no harm in changing the types of a variadic call's arguments."""
    if isinstance(value.type, PointerType):
        return builder.cast("ptrtoint" if isinstance(type_, IntType) else "addrspacecast", value, type_)
    return builder.cast("inttoptr" if isinstance(type_, PointerType) else "bitcast", value, type_)


ABI = AsyncAbi
