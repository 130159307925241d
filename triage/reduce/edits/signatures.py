"""Edits of what a defined function takes and returns."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from splitter.cfg.edit import end_with
from splitter.ir.calls import Call
from splitter.ir.instructions import Instruction
from splitter.ir.types import VOID, Type
from splitter.ir.values import Argument, Integer

from ..body import Body
from ..draft import Draft, Edit


def unused_arguments(draft: Draft) -> Iterator[Edit]:
    """Of functions that are only ever called."""
    calls = defaultdict(list)
    for body in draft.bodies:
        for instruction in body.function.instructions():
            if instruction.opcode in ("call", "invoke"):
                calls[instruction.callee.ref].append((body, instruction))
    for body in draft.bodies:
        ref = body.function.ref
        if draft.referrers[ref] <= {caller.function.ref for caller, _ in calls[ref]}:
            for argument in body.function.header.arguments[_positional(body) :]:
                if argument not in body.users:
                    yield partial(_remove_argument, body, argument, [call for _, call in calls[ref]])


def like_arguments(body: Body) -> Iterator[Edit]:
    """Lets the first argument of a type do for the others. The one that holds the frame is for nothing else."""
    storage = [operand for id_ in body.skeleton.ids for operand in id_.operands]
    arguments = body.function.header.arguments[_positional(body) :] if body.is_free else []
    first_of_type: dict[Type, Argument] = {}
    for argument in arguments:
        if argument in body.users and argument not in storage:
            first = first_of_type.setdefault(argument.type, argument)
            if first is not argument:
                yield partial(body.replace, argument, first)


def results(body: Body) -> Iterator[Edit]:
    """Returns nothing, unless it is the coroutine's handle that is returned."""
    returns = [block.terminator for block in body.function.blocks if block.terminator.opcode == "ret"]
    returned = [value for each in returns for value in each.operands]
    if body.is_free and returned and not any(value in body.skeleton.begins for value in returned):
        yield partial(_return_nothing, body, returns)


def _positional(body: Body) -> int:
    """How many arguments must stay where they are: an async coroutine names its context by its position."""
    ids = [id_ for id_ in body.skeleton.ids if id_.intrinsic == "coro.id.async"]
    return max((index.value + 1 for id_ in ids if isinstance(index := id_.context_index, Integer)), default=0)


def _remove_argument(body: Body, argument: Argument, calls: list[Instruction]) -> None:
    header = body.function.header
    position = header.arguments.index(argument)
    del header.arguments[position]
    for instruction in body.function.instructions():
        if instruction.opcode == "debug" and argument in instruction.operands:
            body.remove(instruction)
    for instruction in calls:
        call = Call(instruction)
        call.type = header.type
        del call.arguments[position : position + 1]
        call.write(body.function.module)


def _return_nothing(body: Body, returns: list[Instruction]) -> None:
    body.function.header.return_type = VOID
    body.function.header.return_attributes = []
    for each in returns:
        end_with(body.function, each.block, "ret void")
