"""Do the arguments of a retcon or async coroutine's intrinsics agree with each other and with its signature?"""

from collections.abc import Iterator

from splitter.ir.function import Function
from splitter.ir.instructions import Instruction
from splitter.ir.types import TOKEN, VOID, IntType, PointerType, StructType, Type
from splitter.ir.values import Integer

from .pointers import strip_pointer_casts
from .shape import Shape, is_unwinding

_Mismatch = tuple[Instruction, str]


def number_at(call: Instruction, position: int) -> int:
    """An argument that is known to be a constant."""
    argument = call.arguments[position]
    assert isinstance(argument, Integer)
    return argument.value


def function_at(coroutine: Function, call: Instruction, position: int) -> Function:
    """An argument that is known to be a function."""
    function = coroutine.module.function(strip_pointer_casts(call.arguments[position]).ref)
    assert function is not None
    return function


def end_results(end: Instruction) -> Instruction | None:
    """The coro.end.results that a coro.end is given."""
    results = end.arguments[-1]
    return results if isinstance(results, Instruction) and results.type is TOKEN else None


def mismatches(function: Function, shape: Shape) -> list[_Mismatch]:
    """The later checks rely on the earlier ones, so only the first that finds anything is heard."""
    if shape.abi == "switch":
        return []
    checks = (_async_kinds, _async_types) if shape.abi == "async" else (_retcon_kinds, _retcon_types)
    return next(filter(None, (list(check(function, shape)) for check in checks)), [])


def _kinds(function: Function, call: Instruction, numbers: range, functions: range) -> Iterator[_Mismatch]:
    for position, argument in enumerate(call.arguments):
        if position in numbers and not (isinstance(argument, Integer) and argument.value >= 0):
            yield call, f"argument {position + 1} of llvm.{call.intrinsic} must be a constant that is not negative"
        if position in functions and function.module.function(strip_pointer_casts(argument).ref) is None:
            yield call, f"argument {position + 1} of llvm.{call.intrinsic} must be a function"


def _makes(type_: Type, members: list[Type]) -> bool:
    """Whether one value of `type_` stands for these: none, the only one, or a struct of them."""
    is_struct = isinstance(type_, StructType) and list(type_.fields) == members
    return is_struct or members == ([] if type_ is VOID else [type_])


def _listed(types: list[Type]) -> str:
    return f"({', '.join(map(str, types))})"


def _retcon_kinds(function: Function, shape: Shape) -> Iterator[_Mismatch]:
    return _kinds(function, shape.id, numbers=range(2), functions=range(3, 6))


def _retcon_types(function: Function, shape: Shape) -> Iterator[_Mismatch]:
    prototype, allocator, deallocator = (function_at(function, shape.id, each).header.type for each in (3, 4, 5))
    if [type(each) for each in (allocator.result, *allocator.parameters)] != [PointerType, IntType]:
        yield shape.id, "the allocator must take an integer and return a pointer"
    if [type(each) for each in deallocator.parameters] != [PointerType]:
        yield shape.id, "the deallocator must take a pointer"
    if not prototype.parameters or not isinstance(prototype.parameters[0], PointerType):
        yield shape.id, "the prototype must take the buffer first"
    result = function.header.return_type
    continuation = next(iter(result.fields), VOID) if isinstance(result, StructType) else result
    if not isinstance(continuation, PointerType):
        yield shape.id, "the coroutine must return a continuation, or a struct that starts with one"
        return
    if shape.abi == "retcon" and prototype.result != result:
        yield shape.id, f"the prototype must return {result}, as the coroutine does"
    for suspend in shape.suspends:
        yielded = [argument.type for argument in suspend.arguments]
        if not _makes(result, [continuation, *yielded]):
            yield suspend, f"it yields {_listed(yielded)}, but the coroutine returns {result}"
        if not _makes(suspend.type, list(prototype.parameters[1:])):
            yield suspend, f"its result must be the prototype's further parameters, not {suspend.type}"
    for end in shape.ends if shape.abi == "retcon.once" else ():
        results = end_results(end)
        given = [argument.type for argument in results.arguments] if results else []
        if given and not is_unwinding(end) and not _makes(prototype.result, given):
            yield end, f"its results are {_listed(given)}, but the prototype returns {prototype.result}"


def _async_kinds(function: Function, shape: Shape) -> Iterator[_Mismatch]:
    yield from _kinds(function, shape.id, numbers=range(3), functions=range(0))
    for suspend in shape.suspends:
        yield from _kinds(function, suspend, numbers=range(1), functions=range(2, 4))
    for end in shape.ends:
        if end.intrinsic == "coro.end.async":
            yield from _kinds(function, end, numbers=range(0), functions=range(2, 3))


def _async_types(function: Function, shape: Shape) -> Iterator[_Mismatch]:
    arguments = function.header.arguments
    position = number_at(shape.id, 2)
    if position >= len(arguments) or not isinstance(arguments[position].type, PointerType):
        yield shape.id, f"the coroutine has no pointer argument number {position} to be its context"
    if number_at(shape.id, 1).bit_count() > 1:
        yield shape.id, "the context's alignment must be a power of two"
    if function.header.return_type is not VOID:
        yield shape.id, "an async coroutine must return void"
    for suspend in shape.suspends:
        given = suspend.type.fields if isinstance(suspend.type, StructType) else ()
        self_position, context_position = divmod(number_at(suspend, 0), 256)
        projection = function_at(function, suspend, 2).header.type
        if max(self_position, context_position) >= len(given):
            yield suspend, "its result must be a struct of the continuation's arguments, the context among them"
        elif not isinstance(projection.result, PointerType) or projection.parameters != (given[context_position],):
            yield suspend, "the projection function must take the context argument and return a pointer"
    tail_calls = [(suspend, 3) for suspend in shape.suspends]
    tail_calls += [(end, 2) for end in shape.ends if end.intrinsic == "coro.end.async" and len(end.arguments) > 2]
    for call, position in tail_calls:
        callee = function_at(function, call, position)
        if len(call.arguments) - position - 1 < len(callee.header.arguments):
            yield call, f"{callee.ref} takes {len(callee.header.arguments)} arguments"
