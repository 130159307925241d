"""The flags of a compilation, as clang's driver takes them, and the questions that are asked of them."""

import re
import shlex
from collections.abc import Callable

import msgspec

LEVEL = re.compile(r"-O(\d*|s|z|g|fast)")
OTHER_LEVELS = {"": "1", "g": "1", "fast": "3"}
LTO = re.compile(r"-f(?:no-)?lto(?:=\w+)?")
DEBUG_LEVEL = re.compile(r"-g(?:gdb)?[0-3]?|-g(?:lldb|mlt|line-tables-only|dwarf(?:-\d)?)")
#: Flags that name a folder of headers, or with -include a header. Group 2 is the path.
SEARCH = re.compile(r"(-I|-isystem|-iquote|-idirafter|-include(?!-))([^@=-].*)")
#: These two stay words of their own, before their value. Every other flag is one word.
FORWARDING = ("-mllvm", "-Xclang")
#: With these clang runs none of LLVM's passes.
NO_PASSES = ("-Xclang", "-disable-llvm-passes")


class Flags(msgspec.Struct, frozen=True):
    """Make one with `allowed.sift`, which lets through only what describes a compilation."""

    words: tuple[str, ...] = ()

    def __str__(self) -> str:
        return shlex.join(self.words)

    def __add__(self, later: "Flags") -> "Flags":
        return Flags((*self.words, *later.words))

    @property
    def each(self) -> list[tuple[str, ...]]:
        """Flag by flag: one word, or two."""
        words = iter(self.words)
        return [(word, next(words)) if word in FORWARDING else (word,) for word in words]

    def last(self, pattern: str | re.Pattern[str]) -> str:
        """The last flag of this form, since that is the one which counts. Empty if there is none."""
        return next((flag[0] for flag in reversed(self.each) if re.fullmatch(pattern, flag[0])), "")

    def only(self, pattern: str | re.Pattern[str]) -> "Flags":
        return Flags(tuple(word for flag in self.each if re.fullmatch(pattern, flag[0]) for word in flag))

    def without(self, pattern: str | re.Pattern[str]) -> "Flags":
        return Flags(tuple(word for flag in self.each if not re.fullmatch(pattern, flag[0]) for word in flag))

    @property
    def paths(self) -> list[tuple[str, str]]:
        """Of each flag in SEARCH, such as `("-I", "include")`."""
        return [(found[1], found[2]) for flag in self.each if (found := SEARCH.fullmatch(flag[0]))]

    def with_paths(self, moved: Callable[[str, str], str]) -> "Flags":
        """`moved` is given each of those, and returns the new path. A flag that it gives none goes."""
        words: list[str] = []
        for flag in self.each:
            if not (found := SEARCH.fullmatch(flag[0])):
                words += flag
            elif path := moved(found[1], found[2]):
                words.append(found[1] + path)
        return Flags(tuple(words))

    @property
    def level(self) -> str:
        """0, 1, 2, 3, s or z."""
        level = (self.last(LEVEL) or "-O0")[2:]
        return str(min(int(level), 3)) if level.isdigit() else OTHER_LEVELS.get(level, level)

    @property
    def standard(self) -> str:
        return self.last("-std=.*").partition("=")[2]

    @property
    def target(self) -> str:
        """Empty for the compiler's own."""
        return self.last("--target=.*").partition("=")[2]

    @property
    def lto(self) -> str:
        """`thin`, `full`, or empty."""
        flag = self.last(LTO)
        return "" if flag in ("", "-fno-lto") else "thin" if flag == "-flto=thin" else "full"

    @property
    def has_debug_info(self) -> bool:
        return self.last(DEBUG_LEVEL) not in ("", "-g0", "-ggdb0")

    @property
    def pipeline(self) -> str:
        """The preset that clang runs, and with LTO the linker after it, as opt spells it."""
        level = f"<O{self.level}>"
        if not self.lto:
            return f"default{level}"
        preset = "thinlto" if self.lto == "thin" else "lto"
        return f"{preset}-pre-link{level},{preset}{level}"
