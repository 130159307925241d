"""Edits of single instructions."""

from collections.abc import Iterator, Sequence
from functools import partial

from splitter.ir.building import Builder
from splitter.ir.calls import Call
from splitter.ir.instructions import PADS, Instruction
from splitter.ir.types import PTR, TOKEN, VOID, FunctionType, IntType
from splitter.ir.values import NONE, Constant, Global, Value

from ..body import Body
from ..declarations import declared, is_opaque, opaque_function, opaque_value
from ..draft import Edit
from ..flaws import last_call


def effects(body: Body) -> Iterator[Edit]:
    """Removes an instruction whose result nothing uses, and with it all that only it needed."""
    for instruction in _expendable(body):
        if instruction not in body.users:
            yield partial(body.remove, instruction)


def values(body: Body) -> Iterator[Edit]:
    """Removes an instruction whose result is used: its users get a stand-in."""
    for instruction in _expendable(body):
        if instruction not in body.users:
            continue
        if instruction.intrinsic == "coro.save":
            yield partial(body.replace, instruction, NONE)
        elif instruction.type is not TOKEN and (body.is_free or not _is_source(instruction)):
            yield partial(body.remove, instruction)


def links(body: Body) -> Iterator[Edit]:
    """Shortens a chain: `%b = add i32 %a, 1` becomes `%a`, and a load the one value that was stored."""
    for instruction in _expendable(body):
        if instruction in body.users:
            for source in dict.fromkeys(_sources(body, instruction)):
                if source.type == instruction.type and type(source) is not Constant:  # such as null or poison
                    yield partial(body.replace, instruction, source)


def computations(body: Body) -> Iterator[Edit]:
    """For a value that must be defined where it is: `%x = load i32, ptr %p` becomes `%x = call i32 @get.i32()`."""
    for instruction in _expendable(body):
        is_movable = instruction.opcode not in ("phi", "alloca", "call") and instruction in body.users
        if is_movable and not instruction.block.pad and any(each.ref[0] == "%" for each in instruction.operands):
            yield partial(_detach, body, instruction)


def callees(body: Body) -> Iterator[Edit]:
    """`%r = call ptr @_ZN1SC2Ev(ptr %s)`, with `%r` unused, becomes `call void @use.ptr(ptr %s)`."""
    for call in _ordinary_calls(body):
        if not is_opaque(call.callee) or (call.type is not VOID and call not in body.users):
            yield partial(_make_opaque, body, call, None)


def call_arguments(body: Body) -> Iterator[Edit]:
    for call in _ordinary_calls(body):
        for argument in dict.fromkeys(call.arguments):
            yield partial(_make_opaque, body, call, argument)


def allocator(body: Body) -> Iterator[Edit]:
    """Has the frame come from malloc and go to free, whatever `operator new` the source had."""
    skeleton = body.skeleton
    if any(call.callee.ref not in ("@malloc", "@free") for call in skeleton.allocations + skeleton.releases):
        yield partial(_use_malloc, body)


def _expendable(body: Body) -> Iterator[Instruction]:
    for block in body.function.blocks:
        never_returns = last_call(block)
        for instruction in block.instructions[:-1]:
            is_fixed = instruction.opcode in PADS or instruction in body.skeleton.pinned or instruction is never_returns
            if not is_fixed:
                yield instruction


def _ordinary_calls(body: Body) -> Iterator[Instruction]:
    """An intrinsic that is invoked is there for its unwind edge, which any function can give."""
    for call in body.function.instructions():
        is_ordinary = call.opcode == "invoke" or (call.opcode == "call" and not call.intrinsic)
        if is_ordinary and call not in body.skeleton.pinned:
            yield call


def _is_source(instruction: Instruction) -> bool:
    """Whether it is as simple as the call that would stand in for it."""
    return instruction.opcode == "alloca" or (instruction.opcode == "call" and not instruction.arguments)


def _sources(body: Body, instruction: Instruction) -> list[Value]:
    if instruction.opcode == "call":
        return instruction.arguments
    if instruction.opcode != "load":
        return instruction.operands
    address = instruction.pointer
    stores = [user for user in body.users[address] if user.opcode == "store" and user.pointer is address]
    return [stores[0].value] if len(stores) == 1 else []


def _detach(body: Body, instruction: Instruction) -> None:
    builder = Builder(body.function, instruction.location)
    body.replace(instruction, opaque_value(builder, instruction))
    builder.insert_before(instruction)


def _make_opaque(body: Body, instruction: Instruction, without: Value | None) -> None:
    module = body.function.module
    arguments = [argument for argument in instruction.arguments if argument is not without]
    type_ = FunctionType(instruction.type if instruction in body.users else VOID, [each.type for each in arguments])
    call = Call(instruction)
    throws, returns = instruction.opcode == "invoke", instruction is not last_call(instruction.block)
    call.aim_at(opaque_function(module, type_, throws=throws, returns=returns), type_, arguments)
    call.write(module)


def _use_malloc(body: Body) -> None:
    module = body.function.module

    def aim(instruction: Instruction, ref: str, result: Value | None, arguments: Sequence[Value]) -> None:
        type_ = FunctionType(result.type if result else VOID, [argument.type for argument in arguments])
        call = Call(instruction)
        call.aim_at(declared(module, ref, type_), type_, arguments)
        call.write(module)

    for allocation in body.skeleton.allocations:
        sizes = [each for each in allocation.arguments if isinstance(each.type, IntType)]
        computed = [size for size in sizes if size in body.skeleton.pinned]
        if allocation.type == PTR and sizes:
            aim(allocation, "@malloc", allocation, (computed or sizes)[-1:])
    for release in body.skeleton.releases:
        frames = [each for each in release.arguments if each in body.skeleton.pinned and each.type == PTR]
        if release not in body.users and isinstance(release.callee, Global):
            aim(release, "@free", None, frames[:1])
