"""Small coroutines for the oracle's tests, and outputs with one thing broken."""

import functools
import json
import re
import subprocess
from pathlib import Path

from splitter.versions import translate
from tests.llvm import CORPUS, opt_split

EXPECTED = json.loads((CORPUS / "cases" / "expected.json").read_text())

DECLARATIONS = """
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @show(i32)
declare void @use(ptr)
declare void @peek(ptr captures(none))
declare i32 @ask()
declare i32 @__gxx_personality_v0(...)
declare i32 @__CxxFrameHandler3(...)
"""


def coroutine(start="", resumed="", *, early="", destroyed="", more="", parameters="i32 %n", size="%size", rest=""):
    """One suspend. `early` comes before coro.begin, `start` after it; `more` is further blocks."""
    personality = "@__CxxFrameHandler3" if "within" in more else "@__gxx_personality_v0"
    return f"""\
define ptr @f({parameters}) presplitcoroutine personality ptr {personality} {{
entry:
  {early}
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 {size})
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  {start}
  %how = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %how, label %leave [i8 0, label %resumed
                                i8 1, label %destroyed]
resumed:
  {resumed}
  br label %release
destroyed:
  {destroyed}
  br label %release
{more}
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}}
{rest}
{DECLARATIONS}"""


def broken(text, function, pattern, replacement):
    """The module with the first match in one function replaced."""
    start = re.search(rf"(?m)^define [^\n]*{re.escape(function)}\(", text).start()
    end = text.index("\n}", start)
    body, count = re.subn(pattern, replacement, text[start:end], count=1)
    assert count, text[start:end]
    return text[:start] + body + text[end:]


def case(name):
    return (CORPUS / "cases" / f"{name}.ll").read_text()


def split_by(text, version):
    return opt_split(translate(text, version).text, version)


@functools.cache
def own_program(name, level, *flags):
    source = Path(__file__).parent / "programs" / f"{name}.cpp"
    command = ["clang++-22", "-std=c++20", level, "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-"]
    return subprocess.run([*command, *flags, source], capture_output=True, text=True, check=True).stdout
