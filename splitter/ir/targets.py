"""The data layout that opt-22 gives a module, which is not always the one in its text.

Only what decides the size and alignment of a type is listed.
"""

import re

_INFERRED = (
    (r"x86_64.*x32|arm64_32|aarch64_32|wasm32", "p:32:32-i64:64-i128:128"),
    (r"i\d86.*(windows|win32|mingw|cygwin)", "p:32:32-i64:64-i128:128-f80:128"),
    (r"i\d86.*(apple|darwin)", "p:32:32-i128:128-f64:32:64-f80:128"),
    (r"i\d86", "p:32:32-i128:128-f64:32:64-f80:32"),
    (r"(powerpc64|ppc64|mips64|sparcv9|aarch64_be)(-|$)", "E-i64:64-i128:128"),
    (r"s390x|systemz", "E-i64:64-f128:64-v128:64"),
    (r"amdgcn", "p2:32:32-p3:32:32-p5:32:32-p6:32:32-i64:64-A5"),
    (r"[^-]*64", "i64:64-i128:128"),
    (r"(arm|thumb)[^-]*-apple-(ios|darwin)", "p:32:32-f64:32:64-v64:32:64-v128:32:128"),
    (r"arm|thumb", "p:32:32-i64:64-v128:64:128"),
    (r"(powerpc|ppc|mips|sparc)(-|$)", "E-p:32:32-i64:64"),
    (r"riscv32|mipsel|loongarch32", "p:32:32-i64:64"),
)
_ALIGNS_I128 = ("x86_64", "amd64", "i386", "i486", "i586", "i686", "wasm", "sparc", "mips64", "powerpc64", "ppc64")


def effective_layout(written: str, triple: str) -> str:
    """A missing layout follows from the triple, and one from before LLVM 18 gains the alignment of `i128`."""
    if not written:
        return next((layout for pattern, layout in _INFERRED if triple and re.match(pattern, triple)), "")
    if triple.startswith(_ALIGNS_I128) and "-i128:" not in written:
        return f"{written}-i128:128"
    return written
