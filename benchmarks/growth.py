"""Coroutines of any size, each growing in one way, and how the splitter's time grows with them."""

from collections.abc import Iterator
from functools import partial

import splitter
from benchmarks.measuring import Figure, time_call


def _coroutine(steps: str, count: int, allocas: str = "") -> str:
    return f"""define ptr @f() presplitcoroutine {{
{allocas}  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %step0
{steps}step{count}:
  br label %free
free:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}}
declare i32 @next()
declare void @use(i32, i32)
declare void @touch(ptr)
declare ptr @malloc(i64)
declare void @free(ptr)
"""


def _step(number: int, before: str, after: str) -> str:
    return f"""step{number}:
  {before}
  %s{number} = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s{number}, label %leave [i8 0, label %woken{number} i8 1, label %free]
woken{number}:
  {after}
  br label %step{number + 1}
"""


def many_suspends(count: int) -> str:
    """Each with a value of its own, which is used again much later."""
    steps = (_step(n, f"%v{n} = call i32 @next()", f"call void @use(i32 %v{n}, i32 %v{n // 2})") for n in range(count))
    return _coroutine("".join(steps), count)


def chain_of_values(count: int) -> str:
    """Each is computed from the one before the last suspend."""
    definitions = ["%v0 = call i32 @next()", *(f"%v{n} = add i32 %v{n - 1}, 1" for n in range(1, count))]
    steps = (_step(n, definitions[n], f"call void @use(i32 %v{n}, i32 0)") for n in range(count))
    return _coroutine("".join(steps), count)


def many_locals(count: int) -> str:
    """Each is alive across one suspend."""
    allocas = "".join(f"  %x{n} = alloca i32\n" for n in range(count))
    before = "call void @llvm.lifetime.start.p0(ptr %x{0})\n  call void @touch(ptr %x{0})"
    after = "call void @touch(ptr %x{0})\n  call void @llvm.lifetime.end.p0(ptr %x{0})"
    return _coroutine("".join(_step(n, before.format(n), after.format(n)) for n in range(count)), count, allocas)


def many_blocks(count: int) -> str:
    """One suspend, then diamonds that each use the value from before it."""
    diamonds = "".join(
        f"step{n}:\n  %r{n} = call i32 @next()\n  %c{n} = icmp eq i32 %r{n}, 0\n"
        f"  br i1 %c{n}, label %side{n}, label %step{n + 1}\n"
        f"side{n}:\n  call void @use(i32 %v, i32 %r{n})\n  br label %step{n + 1}\n"
        for n in range(1, count)
    )
    return _coroutine(_step(0, "%v = call i32 @next()", "call void @use(i32 %v, i32 0)") + diamonds, count)


def many_coroutines(count: int) -> str:
    """Each has two suspends."""
    definition, _, declarations = many_suspends(2).partition("\n}\n")
    return "".join(definition.replace("@f(", f"@f{n}(") + "\n}\n" for n in range(count)) + declarations


def measure() -> Iterator[Figure]:
    for make in (many_suspends, chain_of_values, many_locals, many_blocks):
        small, large = (time_call(partial(splitter.split, make(count))) for count in (300, 3000))
        yield Figure("split", "Python", f"{make.__name__.replace('_', ' ')}: 3,000", large, "the same with 300", small)
