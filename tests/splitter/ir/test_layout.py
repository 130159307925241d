import re

import pytest

from splitter.ir.errors import IRError
from splitter.ir.module import Module
from tests.llvm import opt

TYPES = ["i1", "i24", "i64", "i128", "i256", "double", "ptr", "<3 x i16>", "<4 x double>", "[3 x i24]"]
TYPES += ["{ i8, i64 }", "<{ i8, i64 }>", "{ i8, { i16, double }, ptr }", "{}"]
TARGETS = [
    "",
    'target datalayout = "e-m:e-i64:64-f80:128-n8:16:32:64-S128"\ntarget triple = "x86_64-unknown-linux-gnu"',
    *(f'target triple = "{triple}"' for triple in ("i686-pc-linux", "i686-pc-windows-msvc", "arm64-apple-macos")),
    *(f'target triple = "{triple}"' for triple in ("armv7-linux-gnueabihf", "wasm32", "s390x", "powerpc64le")),
]


@pytest.mark.parametrize("target", TARGETS)
def test_sizes_and_alignments_are_opts(target):
    questions = [f"getelementptr ({each}, ptr null, i32 1)" for each in TYPES]
    questions += [f"getelementptr ({{ i8, {each} }}, ptr null, i32 0, i32 1)" for each in TYPES]
    calls = "".join(f"  call void @answer(i32 ptrtoint (ptr {question} to i32))\n" for question in questions)
    text = f"{target}\ndeclare void @answer(i32)\ndefine void @f() {{\n{calls}  ret void\n}}"
    answers = [int(each) for each in re.findall(r"@answer\(i32 (\d+)\)", opt(text, "-passes=instcombine").stdout)]
    module = Module(text)
    types = [module.parse_type(each) for each in TYPES]
    assert [*map(module.layout.size, types), *map(module.layout.alignment, types)] == answers


def test_named_structs_nest_to_any_depth():
    module = Module("%t0 = type { i32 }\n" + "".join(f"%t{n + 1} = type {{ %t{n} }}\n" for n in range(5000)))
    assert module.layout.size(module.parse_type("%t5000")) == 4


def test_a_type_that_contains_itself_is_an_error():
    module = Module("%a = type { %b }\n%b = type { [1 x %a] }\n")
    with pytest.raises(IRError, match="contains itself"):
        module.layout.size(module.parse_type("%a"))
