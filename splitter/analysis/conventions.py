"""Do the arguments of a retcon or async coroutine's intrinsics agree with each other and with its signature?"""

from collections.abc import Iterator

from splitter.ir.function import Function
from splitter.ir.instructions import Instruction
from splitter.ir.intrinsics import INTRINSICS
from splitter.ir.module import Module
from splitter.ir.types import TOKEN, VOID, IntType, PointerType, StructType, Type
from splitter.ir.values import Integer, Value

from .pointers import strip_pointer_casts
from .shape import Shape, is_unwinding

_Mismatch = tuple[Instruction, str]


_NUMBERS = ("storage_size", "storage_align", "context_index")
_FUNCTIONS = ("prototype", "allocator", "deallocator", "projection", "tail_callee")


def as_number(argument: Value) -> int:
    """For one that is known to be a constant."""
    assert isinstance(argument, Integer)
    return argument.value


def as_function(module: Module, argument: Value) -> Function:
    """For one that is known to be a function."""
    function = module.function(strip_pointer_casts(argument).ref)
    assert function is not None
    return function


def tail_call(request: Instruction) -> list[Value]:
    """The function that an async suspend or end leaves through, and what it is given. Empty if there is none."""
    if request.intrinsic == "coro.suspend.async":
        return [request.tail_callee, *request.further_arguments]
    return request.further_arguments if request.intrinsic == "coro.end.async" else []


def end_results(end: Instruction) -> Instruction | None:
    """The coro.end.results that a coro.end is given."""
    results = next(iter(end.further_arguments), None)
    return results if isinstance(results, Instruction) and results.type is TOKEN else None


def mismatches(function: Function, shape: Shape) -> list[_Mismatch]:
    """The later checks rely on the earlier ones, so only the first that finds anything is heard."""
    if shape.abi == "switch":
        return []
    types = _async_types if shape.abi == "async" else _retcon_types
    return list(_kinds(function, shape)) or list(types(function, shape))


def _kinds(function: Function, shape: Shape) -> Iterator[_Mismatch]:
    for call in (shape.id, *shape.suspends, *shape.ends):
        names = INTRINSICS[call.intrinsic].arguments + (("tail_callee",) if call.intrinsic == "coro.end.async" else ())
        for number, (name, argument) in enumerate(zip(names, call.arguments, strict=False), 1):
            if name in _NUMBERS and not (isinstance(argument, Integer) and argument.value >= 0):
                yield call, f"argument {number} of llvm.{call.intrinsic} must be a constant that is not negative"
            if name in _FUNCTIONS and function.module.function(strip_pointer_casts(argument).ref) is None:
                yield call, f"argument {number} of llvm.{call.intrinsic} must be a function"


def _makes(type_: Type, members: list[Type]) -> bool:
    """Whether one value of `type_` stands for these: none, the only one, or a struct of them."""
    is_struct = isinstance(type_, StructType) and list(type_.fields) == members
    return is_struct or members == ([] if type_ is VOID else [type_])


def _listed(types: list[Type]) -> str:
    return f"({', '.join(map(str, types))})"


def _retcon_types(function: Function, shape: Shape) -> Iterator[_Mismatch]:
    named = shape.id.prototype, shape.id.allocator, shape.id.deallocator
    prototype, allocator, deallocator = (as_function(function.module, each).header.type for each in named)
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


def _async_types(function: Function, shape: Shape) -> Iterator[_Mismatch]:
    arguments = function.header.arguments
    position = as_number(shape.id.context_index)
    if position >= len(arguments) or not isinstance(arguments[position].type, PointerType):
        yield shape.id, f"the coroutine has no pointer argument number {position} to be its context"
    if as_number(shape.id.storage_align).bit_count() > 1:
        yield shape.id, "the context's alignment must be a power of two"
    if function.header.return_type is not VOID:
        yield shape.id, "an async coroutine must return void"
    for suspend in shape.suspends:
        given = suspend.type.fields if isinstance(suspend.type, StructType) else ()
        self_position, context_position = divmod(as_number(suspend.context_index), 256)
        projection = as_function(function.module, suspend.projection).header.type
        if max(self_position, context_position) >= len(given):
            yield suspend, "its result must be a struct of the continuation's arguments, the context among them"
        elif not isinstance(projection.result, PointerType) or projection.parameters != (given[context_position],):
            yield suspend, "the projection function must take the context argument and return a pointer"
    for call in (*shape.suspends, *shape.ends):
        if leaving := tail_call(call):
            callee = as_function(function.module, leaving[0])
            if len(leaving) - 1 < len(callee.header.arguments):
                yield call, f"{callee.ref} takes {len(callee.header.arguments)} arguments"
