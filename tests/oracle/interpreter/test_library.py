import functools
import subprocess
from pathlib import Path

import pytest

from tests.llvm import CORPUS, opt, opt_split, run_natively
from tests.oracle.modules import broken, coroutine, own_program
from triage.oracle import CannotRunError, check, printed_by

LINUX = 'target triple = "x86_64-pc-linux-gnu"\n'


@functools.cache
def from_source(source, *flags):
    command = ["clang++-22", "-std=c++20", "-w", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", *flags]
    done = subprocess.run(
        [*command, "-xc++", "-", "-o-"], input=source, cwd=CORPUS / "apps", capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("name", ["c", "objects", "streams"])
def test_the_models_print_what_the_real_libraries_do(name, level):
    if name == "c" and "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("The native run needs AVX2.")
    assert printed_by(own_program(f"library/{name}", level)) == run_natively(own_program(f"library/{name}", "-O0"))


@pytest.mark.parametrize(
    ("name", "level"),
    [("parse_config", "-O0"), ("actors_rtti", "-O2"), ("simulate_queue", "-O2"), ("simd_scanner", "-O2")],
)
def test_an_application_runs_to_its_end_and_is_confirmed(name, level):
    text = from_source((CORPUS / "apps" / f"{name}.cpp").read_text(), level)
    assert printed_by(text) == (CORPUS / "apps" / f"{name}.stdout").read_text()
    verdict = check(text, opt_split(text))
    assert verdict.verdict == "same" and "main to its end" in verdict.message


def test_a_wrong_value_shows_in_what_a_stream_prints():
    text = from_source((CORPUS / "apps" / "simd_scanner.cpp").read_text(), "-O2")
    wrong = broken(opt_split(text), "@_Z8envelopei.resume", r"add nsw i32 (%\w+), 1", r"add nsw i32 \1, 2")
    assert check(text, wrong).verdict == "different"


def test_files_and_the_standard_input_are_left_to_the_world():
    text = from_source(
        """
        #include "../../oracle/programs/task.h"
        #include <fstream>
        #include <iostream>
        Task<int> copy(std::ostream &log) {
          int number;
          std::cin >> number;
          std::ofstream file;
          file.open("out");
          file << number;
          log << number;
          co_await std::suspend_always();
          co_return number;
        }
        """,
        "-O2",
    )
    assert check(text, opt_split(text)).verdict == "same"


def test_a_main_that_leaves_early_waits_for_threads_that_start_later():
    source = """
        #include <pthread.h>
        #include <stdio.h>
        #include <unistd.h>
        pthread_t thread;
        void *last(void *) { usleep(1); puts("last"); return 0; }
        void *first(void *) { usleep(1); pthread_create(&thread, 0, last, 0); return 0; }
        struct Static { ~Static() { puts("static"); } } object;
        int main() { pthread_create(&thread, 0, first, 0); pthread_exit(0); }
        """
    assert printed_by(from_source(source)) == "last\nstatic\n"
    with pytest.raises(CannotRunError, match="pthread_exit that has destructors"):
        printed_by(from_source(source.replace("main() {", "main() { Static local;")))


def test_what_is_not_exact_is_refused():
    text = from_source('#include <locale>\nint main() { std::locale("de_DE"); }')
    with pytest.raises(CannotRunError, match="locales other than the classic one"):
        printed_by(text)


@pytest.mark.parametrize("name", ["log", "round", "write"])
def test_a_function_that_only_shares_a_name_stays_unknown(name):
    text = LINUX + coroutine(resumed=f"call void @{name}(i32 %n)", rest=f"declare void @{name}(i32)")
    assert (
        check(text, broken(opt_split(text), "@f.resume", rf"@{name}\(i32 [^)]*", f"@{name}(i32 -7")).verdict
        == "different"
    )


@pytest.mark.parametrize("target", ["aarch64-linux-gnu", "arm64-apple-macos", "i686-linux-gnu", "x86_64-windows-msvc"])
def test_variable_arguments_on_other_targets(target):
    source = """
        extern "C" int printf(const char *, ...), vprintf(const char *, __builtin_va_list);
        void show(int, ...) asm("show");
        void show(int first, ...) {
          __builtin_va_list list;
          __builtin_va_start(list, first);
          vprintf("%d %g %lld %s", list);
        }
        int main() { show(0, 1, 2.5, 3LL << 40, "four"); }
        """
    assert printed_by(from_source(source, f"--target={target}")) == "1 2.5 3298534883328 four"


def test_an_optimiser_may_rewrite_mathematical_functions():
    text = from_source((CORPUS / "apps" / "simulate_queue.cpp").read_text(), "-O2")
    assert check(text, opt(text, "-passes=default<O2>").stdout).verdict == "same"


def test_a_program_is_not_blamed_for_a_part_of_the_library_that_is_not_modelled():
    text = from_source("#include <sstream>\nint main() { std::wostringstream text; return text.str().at(1 << 20); }")
    with pytest.raises(CannotRunError, match=r"does not model @_ZNSt7__cxx1119basic_ostringstreamIw"):
        printed_by(text)
