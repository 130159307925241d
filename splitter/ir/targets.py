"""The data layout that opt-22 gives a module that names a target but no layout.

Only what decides the size and alignment of a type, or an address space, is listed.
"""

import re

_INFERRED = (
    (r"x86_64.*x32|arm64_32|aarch64_32|wasm32", "p:32:32-i64:64-i128:128"),
    (r"i\d86.*(windows|win32|mingw|cygwin)", "p:32:32-i64:64-i128:128-f80:128"),
    (r"i\d86.*(apple|darwin)", "p:32:32-i128:128-f64:32:64-f80:128"),
    (r"i\d86", "p:32:32-i128:128-f64:32:64-f80:32"),
    (r"(powerpc64|ppc64|mips64|sparcv9|aarch64_be)(-|$)", "E-i64:64-i128:128"),
    (r"s390x|systemz", "E-i64:64-f128:64-v128:64"),
    (r"avr", "P1-p:16:8-i16:8-i32:8-i64:8-f32:8-f64:8-a:8"),
    (r"amdgcn", "p2:32:32-p3:32:32-p5:32:32-p6:32:32-i64:64-A5"),
    (r"[^-]*64", "i64:64-i128:128"),
    (r"(arm|thumb)[^-]*-apple-(ios|darwin)", "p:32:32-f64:32:64-v64:32:64-v128:32:128"),
    (r"arm|thumb", "p:32:32-i64:64-v128:64:128"),
    (r"(powerpc|ppc|mips|sparc)(-|$)", "E-p:32:32-i64:64"),
    (r"riscv32|mipsel|loongarch32", "p:32:32-i64:64"),
)


def inferred_layout(triple: str) -> str:
    return next((layout for pattern, layout in _INFERRED if re.match(pattern, triple)), "")
