"""The compilations that a hunt tries a program with."""

import re
from typing import NamedTuple

from triage.clang.flags import Flags
from triage.clang.unit import Unit
from triage.intake.other_targets import with_stand_in

from . import Program

LEVELS = ("-O0", "-O2")
#: They differ in exceptions, tail calls, the size of a pointer and the way that objects are passed.
OTHER_TARGETS = (
    "x86_64-pc-windows-msvc",
    "aarch64-unknown-linux-gnu",
    "i686-pc-windows-msvc",
    "powerpc64le-unknown-linux-gnu",
    "wasm32-unknown-unknown",
    "armv7-unknown-linux-gnueabihf",
    "riscv64-unknown-linux-gnu",
)

#: Another target's headers are seldom installed, and its code is never linked.
_LIBRARY = """namespace std {
using size_t = decltype(sizeof 0);
extern "C" int printf(const char *, ...), puts(const char *);
extern "C" void *malloc(size_t), *aligned_alloc(size_t, size_t), free(void *);
template <class T> struct initializer_list {
  const T *first;
  size_t count;
  const T *begin() const { return first; }
  const T *end() const { return first + count; }
  size_t size() const { return count; }
};
}
using pthread_t = void *;
extern "C" int pthread_create(pthread_t *, void *, void *(*)(void *), void *), pthread_join(pthread_t, void **);
"""
_COROUTINE = "#include <coroutine>\n"
_OTHER_INCLUDE = re.compile(r"^#include <(?!coroutine>).*\n", re.MULTILINE)


class Build(NamedTuple):
    """Without an expected output it is only compiled."""

    unit: Unit
    expected: str | None = None


def builds(program: Program, seed: int) -> list[Build]:
    """Each level on this machine, and each on another target. The seeds take the targets in turn."""
    portable = _OTHER_INCLUDE.sub("", program.text).replace(_COROUTINE, _COROUTINE + _LIBRARY)
    here, elsewhere = [], []
    for turn, level in enumerate(LEVELS, start=seed * len(LEVELS)):
        flags = Flags(("-std=c++20", level))
        target = Flags((f"--target={OTHER_TARGETS[turn % len(OTHER_TARGETS)]}",))
        here.append(Build(Unit(program.name, program.text, flags), program.expected))
        elsewhere.append(Build(with_stand_in(Unit(program.name, portable, flags + target))))
    return here + elsewhere
