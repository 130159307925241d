"""The returned-continuation ABI for coroutines that suspend exactly once.

The continuation does not return another one, but whatever coro.end.results gives to coro.end.
"""

from splitter.analysis.conventions import end_results
from splitter.cfg.edit import replace_terminator
from splitter.ir.building import Builder
from splitter.ir.instructions import Instruction
from splitter.ir.types import VOID
from splitter.ir.values import NONE, Global, poison
from splitter.lowering.coroutine import IN_RAMP

from .continuations import aggregate
from .retcon import RetconAbi


class RetconOnceAbi(RetconAbi):
    keeps_returns = False

    def leave_at_suspend(self, builder: Builder, suspend: Instruction, continuation: Global) -> None:
        super().leave_at_suspend(builder, suspend, continuation)
        yielding = builder.new_block("%yield")
        builder.add("unreachable")
        second_time = builder.new_block("%suspended.twice")
        builder.branch(IN_RAMP, yielding, second_time)

    def leave_at_end(self, builder: Builder, end: Instruction) -> None:
        self.return_no_continuation(builder)
        in_ramp = builder.new_block("%ended.early")
        builder.jump(in_ramp)
        replace_terminator(end.block, builder)

        results = end_results(end)
        values = results.arguments if results else []
        if results:
            self.lowered[results] = NONE
        type_ = self.prototype.header.return_type
        if type_ is VOID:
            builder.ret()
        else:
            builder.ret(aggregate(builder, type_, values) if values else poison(type_))
        self.coroutine.leave_in_clones(end.block, builder, "%ended")


ABI = RetconOnceAbi
