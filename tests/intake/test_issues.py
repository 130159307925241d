"""One report inside issues as people write and copy them."""

import textwrap

import pytest

from splitter.ir.errors import IRError
from tests.llvm import CORPUS
from triage import intake

CODE = (CORPUS / "reports/lifetime_restarted.cpp").read_text()
IR = (CORPUS / "cases/dynamic-alloca-between-suspends.ll").read_text()
LEAD = "[Coroutines] Wrong value after a suspend\n\nSince clang 19, a local isn't kept across `co_await`:\n\n"
FENCED = f"```cpp\n{CODE}```\n"
DUMP = (
    "Stack dump:\n0.\tProgram arguments: clang++ -std=c++20 -O2 -c a.cpp\n1.\t<eof> parser at end of file\n"
    " #0 0x00007f llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) (/lib/libLLVM.so+0x4)\n"
)
OUTPUT = "define internal fastcc void @f.resume(ptr %0) {\n  %2 = alloca i32\n  ret void\n}\n"
WARNING = "a.cpp:29:5: warning: unused\n   29 |     if (x) { co_await y;\n      |     ^~~~\n"

FORMS = {
    "bare": CODE,
    "fenced": f"# {LEAD}{FENCED}\n```\n{DUMP}```\n",
    "rendered": f"{LEAD}{CODE}\nThe stack trace:\n\n{DUMP}\nThanks!\n",
    "rendered without gaps": f"Reproducer\nbug.cpp\n{CODE}Output\n\n42\n{WARNING}",
    "rendered with its output": f"{LEAD}{CODE}\nIt becomes:\n{OUTPUT}\nbut it works with\nco_await other();\n",
    "quoted": LEAD + textwrap.indent(FENCED, "> ", bool),
    "quoted twice": LEAD + textwrap.indent(FENCED, "> > ", bool),
    "quoted in a mail": f"On Monday someone wrote:\n{textwrap.indent(LEAD + CODE, '> ', bool)}\nSame here.\n",
    "and quoted in a reply": f"{LEAD}{FENCED}\n{textwrap.indent(FENCED, '> ', bool)}\nConfirmed.",
    "indented": f"{LEAD}{textwrap.indent(CODE, '    ')}\nAny idea?\n",
    "indented, with a fenced dump": f"{LEAD}{textwrap.indent(CODE, '    ')}\n```\n{DUMP}```\n",
    "in a list": f"1. Save this:\n{textwrap.indent(FENCED, '   ')}2. Run it.\n",
    "folded": f"<details><summary>Code</summary>\n{FENCED}</details>\n",
    "closed on the last line": f"{LEAD}```c++\n{CODE.rstrip()}```\nThanks.",
    "session": f"```console\n$ cat a.cpp\n{CODE}$ clang++ -std=c++20 -O2 a.cpp && ./a.out\n42\n```\n",
    "with its output": f"{LEAD}{FENCED}\nIt becomes:\n\n```llvm\n{OUTPUT}```\n",
    "with clang's IR": f"{LEAD}{FENCED}\nBefore the split:\n\n```llvm\n{IR}```\n",
    "with a workaround": f"{LEAD}```cpp\nTask t() {{ co_await later(); }}\n```\navoids it in\n{FENCED}",
    "with a warning": f"{LEAD}{FENCED}\n```\n{WARNING}```\n",
    "with a patch": f"{LEAD}{FENCED}\n```diff\n@@ -1 +1 @@\n #include <coroutine>\n-  f() {{ co_return;\n```\n",
}


@pytest.fixture
def take(registry):
    def take(text, name="pasted", **options):
        return intake.read(text.encode(), name, intake.Options(**options), registry=registry)

    return take


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_unit(take, form):
    report = take(FORMS[form])
    assert report.unit.text.strip() == CODE.strip()
    assert (str(report.unit.flags), report.passes) == ("-std=c++20 -O2", "default<O2>")
    assert CODE.partition("\n")[0] in FORMS[form].split("\n")[report.first_line - 1]


@pytest.mark.parametrize("name", ["report.cpp", "pasted"])
@pytest.mark.parametrize("comment", ["  %5 = load ptr, ptr %4", "```\nco_await task();\n```", f"It fails.\n{DUMP}"])
def test_comments_are_part_of_the_source(take, comment, name):
    source = f"/* Once:\n{comment}\n*/\n{CODE}"
    assert take(source, name).unit.text == source


@pytest.mark.parametrize("source", sorted(CORPUS.rglob("*.cpp")), ids=lambda path: path.name)
def test_no_line_of_a_real_program_is_taken_for_prose(take, source):
    text = source.read_text()
    assert take(f"It fails:\n{text}\nAny idea?").unit.text.strip() == text.strip()


@pytest.mark.parametrize("module", sorted(CORPUS.glob("cases/*.ll")), ids=lambda path: path.name)
def test_nor_is_a_line_of_a_module(take, module):
    table = "@table = constant <{ i32, i32 }>\n  <{ i32 1, ; where the context starts\n     i32 64 ; its size\n}>\n"
    text = module.read_text() + table
    assert take(f"It fails:\n{text}\nAny idea?").text == take(text).text == take(text, "a.ll").text


def test_it_says_what_was_taken_and_what_was_left(take):
    end = 5 + CODE.count("\n")
    assert take(FORMS["with its output"]).notes[:2] == (
        f"Taken from the text: the C++ on lines 6 to {end}.",
        f"Left: the IR on lines {end + 6} to {end + 9}.",
    )


@pytest.mark.parametrize(
    ("words", "flags"),
    [
        ("Compile it with `clang++-19 -lstdc++ -O1 -std=c++23 -g a.cpp`, and see.", "-std=c++23 -O1 -g"),
        ("I ran clang++ -std=c++20 -Os a.cpp and it's broken, unlike with -g.", "-std=c++20 -Os"),
        ("```\n$ clang++ -std=c++20 \\\n   -DN=2 a.cpp -o a && ./a -g\n```", "-std=c++20 -O0 -DN=2"),
        ("Works:\n```\nclang++ -O0 a.cpp\n```\nFails:\n```\nclang++ -O3 a.cpp\n```", "-std=c++20 -O3"),
        ("`g++ -O1 a.cpp`\n\n`clang++ -Oz -stdlib=libc++ -I/home/me a.cpp`", "-std=c++20 -Oz"),
        ("It crashes with `-O0 -fno-exceptions`.", "-std=c++20 -O0 -fno-exceptions"),
        ("It goes away at -O0.", "-std=c++20 -O2"),
        ("It is the same at -O1 and -O3, with clang 19.", "-std=c++20 -O2"),
        (
            "0.\tProgram arguments: /opt/bin/clang++ -g -o /app/output.s -mllvm --x86-asm-syntax=intel -S"
            " --gcc-toolchain=/opt/gcc -fcolor-diagnostics -fno-crash-diagnostics -std=c++20 <source>",
            "-std=c++20 -O0 -g",
        ),
        (
            "0. Program arguments: /usr/bin/clang -cc1 -triple wasm32-unknown-wasi -emit-obj -mframe-pointer=all"
            " -target-cpu generic -O1 -std=gnu++20 -fdeprecated-macro -D X=1 -x c++ a.cpp",
            "-std=gnu++20 -O1 --target=wasm32-unknown-wasi -DX=1 -fno-exceptions",
        ),
        (
            "> clang-cl /std:c++20 /EHa /O2 /c a.cpp",
            "-std=c++20 -O2 --target=x86_64-pc-windows-msvc -fexceptions -fcxx-exceptions -fasync-exceptions",
        ),
    ],
)
def test_the_flags_are_those_of_the_failing_command(take, words, flags):
    assert intake.typed_flags(take(f"{FENCED}\n{words}\n").unit.flags) == flags


def test_options_come_after_the_issues_command(take):
    report = take(f"{FENCED}\n`clang++ -std=c++20 -O1 -g a.cpp`", level="3", flags="-DX")
    assert str(report.unit.flags) == "-std=c++20 -O3 -g -DX"


def test_a_plug_in_of_the_issues_command_is_refused_by_name(take):
    with pytest.raises(IRError, match=r"-fplugin=x.so is refused: it loads code"):
        take(f"{FENCED}\n`clang++ -O1 -fplugin=x.so a.cpp`")


def test_a_header_in_a_block_of_its_own_is_taken_along(take):
    header = "#pragma once\n#include <coroutine>\ninline int one() { return 1; }\n"
    source = '#include "lib/task.h"\nTask f() { co_return one(); }\n'
    unit = take(f"`task.h`:\n```cpp\n{header}```\n`main.cpp`:\n```cpp\n{source}```").unit
    assert (unit.text, unit.headers) == (source, {"lib/task.h": header})


def test_an_issue_with_only_a_link_says_so(take):
    with pytest.raises(IRError, match=r"line 2: there is no code here, only a link"):
        take("Reproducer:\nhttps://godbolt.org/z/abc123\n")


def test_two_programs_are_refused_with_their_lines(take):
    with pytest.raises(IRError, match=r"several blocks of C\+\+, at lines 1, "):
        take(FENCED + "Or:\n" + FENCED.replace("main", "other() {}\nint main"))


@pytest.mark.parametrize(
    "body", [f"```llvm\n{IR}```\n", IR, textwrap.indent(IR, "    ")], ids=["fence", "bare", "indent"]
)
def test_ir_takes_the_pipeline_of_the_issues_opt(take, body):
    report = take(f"From\n{FENCED}this is reduced:\n\n{body}\nRun `opt -S -passes='default<O1>' a.ll`.\n\n{OUTPUT}")
    assert (report.text, report.passes) == (IR, "default<O1>")
