"""What the ABIs with one clone for each suspend point share: the suspend's result is that clone's arguments."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

from splitter.analysis.crossing import SuspendPoint
from splitter.ir.building import Builder
from splitter.ir.instructions import Instruction
from splitter.ir.types import VOID, StructType, Type
from splitter.ir.values import Global, Value, poison
from splitter.lowering.coroutine import Coroutine

from .base import Abi


class ContinuationAbi(Abi):
    def __init__(self, coroutine: Coroutine, max_frame_align: int | None = None) -> None:
        super().__init__(coroutine, max_frame_align)
        self._resumptions: list[tuple[Global, list[Value]]] = []

    @abstractmethod
    def continuation_name(self, suspend: Instruction, number: int) -> str: ...

    @abstractmethod
    def resumption_types(self, suspend: Instruction) -> list[Type]:
        """Of the continuation's arguments that make up the suspend's result."""

    @abstractmethod
    def leave_at_suspend(self, builder: Builder, suspend: Instruction, continuation: Global) -> None:
        """Collects what runs in place of the suspend, up to a terminator."""

    def lower_suspends(self) -> None:
        users = self._users_of_results()
        for number, suspend in enumerate(self.shape.suspends):
            continuation = Global(self.module.fresh(self.continuation_name(suspend, number)), self.clone_pointer)
            builder = self.coroutine.builder(suspend)
            self.leave_at_suspend(builder, suspend, continuation)
            leave = builder.new_block(f"%leave.{number}")

            # The marker for each argument is an instruction, so that it can be spilled like any other value.
            given: list[Value] = []
            for type_ in self.resumption_types(suspend):
                marker = builder.add(f"freeze {type_} poison", name=suspend.ref or "%given")
                marker.line = suspend.line
                given.append(marker)
            self._define_result(builder, suspend, given, users.get(suspend, []))
            builder.jump(suspend.block.successors[0])
            self.add_point(suspend, builder.new_block(f"%resume.{number}"), leave)
            self._resumptions.append((continuation, given))

    def _users_of_results(self) -> dict[Value, list[Instruction]]:
        users: dict[Value, list[Instruction]] = {}
        for user in self.function.users_of(self.shape.suspends):
            for operand in user.operands:
                users.setdefault(operand, []).append(user)
        return users

    def _define_result(
        self, builder: Builder, suspend: Instruction, given: Sequence[Value], users: list[Instruction]
    ) -> None:
        """
        %result = call { ptr, i32 } @llvm.coro.suspend...    =>
        %count = extractvalue { ptr, i32 } %result, 1              (uses of %count become the second argument)
        """
        is_spread = isinstance(suspend.type, StructType) and list(suspend.type.fields) == [each.type for each in given]
        needs_whole = False
        for user in users:
            if is_spread and user.opcode == "extractvalue" and len(user.form.indices) == 1:
                self.lowered[user] = given[user.form.indices[0]]
            else:
                needs_whole = True
        if suspend.type is not VOID:
            whole = aggregate(builder, suspend.type, given) if needs_whole else poison(suspend.type)
            self.lowered[suspend] = whole

    def resumptions(self) -> Iterator[tuple[SuspendPoint, Global, list[Value]]]:
        """Each suspend point, its continuation, and the markers for the continuation's arguments."""
        for point, (continuation, markers) in zip(self.points, self._resumptions, strict=True):
            yield point, continuation, markers


def aggregate(builder: Builder, type_: Type, members: Sequence[Value]) -> Value:
    """A value of `type_`: the only member itself, or a struct of them all."""
    if len(members) == 1 and members[0].type == type_:
        return members[0]
    whole: Value = poison(type_)
    for position, member in enumerate(members):
        whole = builder.add(f"insertvalue {type_} %_, {member.type} %_, {position}", whole, member, name="%result")
    return whole
