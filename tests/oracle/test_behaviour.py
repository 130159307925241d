"""What one program does, on the IR of real clangs."""

import re
import subprocess

import pytest

from tests.llvm import CORPUS, compiled, opt_split
from triage import oracle
from triage.judging.behaviours import conclude
from triage.oracle.behaviour.source import source_lines
from triage.oracle.behaviour.values import SUCCESS, SourceLine
from triage.oracle.interpreter.halts import FAILED_ASSERTION

MISUSES = CORPUS / "misuses"
TASK = '#include "task.h"\n'


def emitted(source, *flags, version=22):
    """A file of the misuses, or a text that stands beside them."""
    is_file = source.endswith(".cpp")
    command = [
        f"clang++-{version}",
        "-std=c++20",
        "-O2",
        "-w",
        "-gline-tables-only",
        "-fno-discard-value-names",
        *flags,
    ]
    command += ["-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o-", "-xc++", source if is_file else "-"]
    return subprocess.run(command, input=source, cwd=MISUSES, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("version", [16, 22])
@pytest.mark.parametrize("name", sorted(path.name for path in MISUSES.glob("*.cpp")))
def test_a_misuse_is_told_in_the_terms_of_the_source(name, version):
    """The files' comments say what is to be found, and on which lines."""
    text = (MISUSES / name).read_text()
    lines = list(enumerate(text.splitlines(), 1))
    marked = [number for mark in ("ACCESS", "MADE", "DIED") for number, line in lines if mark in line]

    misuse = oracle.study(emitted(name, version=version)).misuse

    assert misuse.author == "user"
    assert misuse.remarks[0].note == re.search("SAYS: (.*)", text)[1]
    assert [(remark.at.file, remark.at.line) for remark in misuse.remarks] == [(name, line) for line in marked]
    assert all(cause in misuse.cause for cause in re.findall("CAUSE: (.*)", text))


def test_without_lifetime_markers_a_local_dies_where_its_function_returns():
    misuse = oracle.study(emitted("local-of-the-caller.cpp", "-O0")).misuse
    assert [remark.at.line for remark in misuse.remarks] == [5, 9, 10]
    assert not misuse.is_version_bound


@pytest.mark.parametrize(
    ("value", "doubt"),
    [
        ("std::thread::hardware_concurrency()", "depends on the clock or the number of processors"),
        ("time(0)", "depends on the clock or the number of processors"),
        ("(now() - start) / 1ms", "depends on the clock or the number of processors"),
        ("argc / (argc - 1.0) * 0", "prints a NaN"),
        ("now() > start", ""),
    ],
)
def test_an_expected_output_is_not_held_against_what_the_machine_decides(value, doubt):
    source = f"""
        #include <cstdio>
        #include <ctime>
        #include <thread>
        using namespace std::chrono_literals;
        int main(int argc, char **) {{
          auto now = std::chrono::steady_clock::now;
          auto start = now();
          printf("%f", double({value}));
        }}"""
    behaviour = oracle.study(emitted(source))
    (group,) = conclude([behaviour], expected="something else").groups
    assert doubt in behaviour.doubt
    assert (group.blame is None) == bool(doubt)


def test_the_check_and_the_study_give_one_label():
    text = compiled("generator", "-O0")
    behaviour = oracle.study(text)
    assert oracle.check(text, opt_split(text)).behaviour == behaviour.label != ""
    assert (behaviour.printed(), behaviour.ending) == ((CORPUS / "programs/generator.stdout").read_text(), SUCCESS)


def test_a_print_and_an_assertion_have_their_source_lines():
    source = '#include <cassert>\n#include <cstdio>\nint main(int count) {\n  puts("a");\n  assert(count == 7);\n}\n'
    behaviour = oracle.study(emitted(source.replace("int count", "int count, char **")))
    assert [(each.text, each.at.line) for each in behaviour.prints] == [("a\n", 4)]
    assert (behaviour.ending, behaviour.ended_at.line) == (FAILED_ASSERTION, 5)


SIZED = """struct Sized { struct promise_type : Task::promise_type {
  static void *operator new(std::size_t size) { %s; return ::operator new(size); }
  Sized get_return_object() { return {}; }
}; };
Sized work() { co_return; }
int main() { work(); }
"""


@pytest.mark.parametrize(
    ("body", "doubt"),
    [
        ('int main() { int a, b; std::printf("%d", (long)&a < (long)&b); }', "addresses"),
        (SIZED % 'std::printf("%zu", size)', "the size of a frame"),
        ("int *lend(); int main() { int *p = lend(); delete p; return *p; }", "does not model"),
        ("extern int flag; int main() { int *p = new int; delete p; return flag ? *p : *p + 1; }", "make up"),
        ("int twice(int n) { return 2 * n; }", "no main"),
    ],
)
def test_what_rests_on_something_open_is_not_known(body, doubt):
    behaviour = oracle.study(emitted(TASK + body))
    assert (behaviour.label, behaviour.misuse) == ("", None)
    assert doubt in behaviour.doubt


@pytest.mark.parametrize(
    ("body", "doubt"),
    [(SIZED % 'std::puts("new")', "elided"), ('int main() { int a; std::printf("%p", &a); }', "an address")],
)
def test_what_a_real_run_may_print_otherwise_can_still_be_compared(body, doubt):
    behaviour = oracle.study(emitted(TASK + body))
    assert behaviour.label and doubt in behaviour.doubt


def test_a_dead_local_that_clangs_own_code_names_is_not_the_users_fault():
    text = emitted(TASK + "Task work() { int n = 1; co_await std::suspend_never{}; std::printf(\"%d\", n); }\n"
                   "int main() { work().handle.resume(); }")  # fmt: skip
    ended_early = re.sub(r"(store i32 1, ptr %n,.*)", r"\1\n  call void @llvm.lifetime.end.p0(ptr %n)", text)
    assert oracle.study(text).misuse is None
    assert oracle.study(ended_early).misuse.author == "compiler"


def test_the_dead_local_of_an_earlier_call_is_not_taken_for_the_one_that_is_named():
    source = "int *kept;\nint add(int *a) { return kept ? *a + *kept : 0; }\n"
    source += "void step() { int n = 1; add(&n); kept = &n; }\nint main() { step(); step(); }"
    assert oracle.study(emitted(source)).misuse.author == "user"


def test_nobody_is_accused_of_what_a_destructor_that_clang_calls_in_a_coroutine_does():
    source = TASK + "struct Twice { int *p = new int; ~Twice() { delete p; } };\n"
    source += "Task work() { Twice one; co_return; }\nint main() { work().handle.resume(); }"
    twice = re.sub(r"(  call void @_ZN5TwiceD2Ev.*\n)", r"\1\1", emitted(source))
    assert oracle.study(twice).misuse.author == "unclear"


def test_lines_of_system_headers_are_no_source_lines():
    text = emitted("resume-when-done.cpp")
    lines = list(enumerate(text.splitlines(), 1))
    resume = "@_ZNKSt7__n486116coroutine_handleIN9CoroutineINS_14suspend_alwaysEE12promise_typeEE6resumeEv"
    call = next(number for number, line in lines if f"call void {resume}" in line)
    inside = next(number for number, line in lines if "call void @llvm.coro.resume" in line)
    found = source_lines(text, [("@main", call), (resume, inside)])
    assert found == [SourceLine("resume-when-done.cpp", 6, "main()"), None]
