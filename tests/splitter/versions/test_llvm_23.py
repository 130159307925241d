"""LLVM 23, against the real one. It comes without an opt, so its clang reads and prints the IR."""

import functools
import random
import re
import subprocess
from pathlib import Path

import pytest

from splitter import IRError, split
from splitter.ir.module import Module
from splitter.versions import translate
from tests.llvm import CORPUS, VERSIONS, assert_valid, opt, run_natively
from triage.oracle import check

UNSPLIT = ("-Xclang", "-disable-llvm-passes")
SAMPLE = Path(__file__).with_name("llvm_23.cpp")


@functools.cache
def emitted(source, *flags, version=23):
    command = [f"clang++-{version}", "-std=c++20", "-S", "-emit-llvm", "-w", *flags, source, "-o", "-"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def through_23(text, *flags):
    command = ["clang++-23", "-S", "-emit-llvm", "-fverify-intermediate-code", "-Wno-override-module", *flags]
    done = subprocess.run([*command, "-xir", "-", "-o", "-"], input=text, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("target", ["x86_64-linux-gnu", "x86_64-windows-msvc"])
def test_every_version_reads_what_clang_23_prints(target, version):
    text = emitted(SAMPLE, "-O2", "-g", "-ffast-math", "-fdenormal-fp-math=preserve-sign", f"--target={target}")
    assert translate(text, 23) == (text, ())
    translated = translate(text, version).text
    assert_valid(translated, version)
    assert '"denormal-fp-math"="preserve-sign,preserve-sign"' in translated
    assert "denormal_fpenv(preservesign)" in through_23(translate(translated, 23).text, *UNSPLIT)


def test_23_keeps_the_debug_info_of_older_versions():
    oldest = Path(__file__).with_name("oldest.ll").read_text()
    for text in (emitted(SAMPLE, "-g", version=22), oldest, oldest.replace("type: !3, ", "")):
        assert "!DILocalVariable" in through_23(translate(text, 23).text, *UNSPLIT)


def test_23_reads_a_report_whose_promise_is_a_cast():
    report = (CORPUS / "reports" / "async_exceptions.llvm19.ll").read_text()
    translation = translate(report, 23)
    assert any("promise" in rewrite.description for rewrite in translation.rewrites)
    through_23(translation.text, *UNSPLIT)


@pytest.mark.parametrize("program", ["await_suspend_kinds", "exceptions"])
def test_clang_23s_programs_are_split_and_judged(program):
    source = CORPUS / "programs" / f"{program}.cpp"
    text = emitted(source, "-O2", *UNSPLIT)
    output = split(text)
    assert "call void @llvm.coro.dead" in text and not re.search(r"call .*@llvm\.coro\.", output)
    assert run_natively(output) == source.with_suffix(".stdout").read_text()
    assert check(text, through_23(text, "-O0")).verdict == "same"


def test_23_reads_what_older_versions_were_lenient_about():
    text = """
        %promise = type { i8 }
        define void @f() {
          %"x" = alloca %"promise"
          %cast = bitcast ptr %x to ptr
          %id = call token @llvm.coro.id(i32 0, ptr %cast, ptr null, ptr null)
          ret void
        }
        declare ptr @llvm.coro.alloc()
    """
    assert_valid(text)
    through_23(translate(text, 23).text, *UNSPLIT)


def test_the_splitter_leaves_no_unknown_intrinsic_in():
    with pytest.raises(IRError, match=r"line 2: .*llvm\.coro\.unheard\.of"):
        split("define void @f() {\n  call void @llvm.coro.unheard.of()\n  ret void\n}\n")


def test_handles_are_called_as_the_clones_will_be_defined():
    text = (CORPUS / "cases" / "destroy-after-unwinding-coro-end.ll").read_text()
    early = opt(translate(text, 22).text, "-passes=coro-early").stdout
    for_23 = translate(early, 23).text
    assert "fastcc" in early and "fastcc" not in for_23
    assert translate(for_23, 21).text.count("fastcc") == early.count("fastcc")


def literals(type_, digits):
    generator = random.Random(23)
    yield from ("+inf", "-inf", "+qnan", "-qnan", "0.0", "-0.0", "1.", "+2.5", "0x1.8p+1")
    if type_ != "ppc_fp128":  # 23 prints its payloads, but loses them when it reads
        yield from ("-nan(0x5)", "+snan(0x7)")
    yield from ("-0x1.fffffffffffffffp-3", "6.1e-5", "6.0e-8", "2049.0", "2051.0", "257.0", "259.0")
    if type_ != "half":
        yield from ("1.0e-40", "16777217.0", "16777219.0", "3.0e+38", "1.00000005960464477539062500001")
    for _ in range(20):
        yield f"{generator.uniform(-9, 9):.6f}e{generator.randint(-4, 3):+03d}"
        if type_ not in ("x86_fp80", "ppc_fp128"):  # not all of their bit patterns are numbers
            yield f"f0x{generator.getrandbits(4 * digits):0{digits}X}"
    yield {"x86_fp80": "f0x3FFDAAAAAAAAAAAAAAAB", "ppc_fp128": "f0x3C755555555555563FD5555555555555"}.get(type_, "1.0")


@pytest.mark.parametrize(
    ("type_", "digits"),
    [("half", 4), ("bfloat", 4), ("float", 8), ("double", 16), ("x86_fp80", 20), ("fp128", 32), ("ppc_fp128", 32)],
)
def test_float_literals_keep_their_bits(type_, digits):
    def values(text):
        return re.findall(r"global (.*)", through_23(text, *UNSPLIT))

    text = "".join(f"@x{number} = global {type_} {each}\n" for number, each in enumerate(literals(type_, digits)))
    translated = translate(text, 15).text
    assert values(opt(translated, version=15).stdout) == values(text)
    module = Module(text)
    assert [module.variable(ref).initializer.ref for ref in module.names("@")] == translated.split()[4::5]


def test_a_literal_takes_its_type_from_the_instruction():
    text = "define float @f(double %d) {\n  %r = fadd float\n    2.0,\n    1.000000e-01\n  ret float %r\n}\n"
    assert "2.0,\n    0x3FB99999A0000000" in translate(text, 22).text


@pytest.mark.parametrize("literal", ["f0x1", "1.0e50", "1.0e-50", "1.0e999999999", "+nan(5)"])
def test_a_literal_that_is_no_value_of_its_type_is_an_error(literal):
    with pytest.raises(IRError, match="is not a value of type float"):
        Module(f"@x = global float {literal}").variable("@x")


def test_what_opt_23_prints_of_an_older_clangs_file_is_respelt():
    text = """; ModuleID = 'old.ll'
source_filename = "old.cpp"
@limit = global double +inf
!llvm.ident = !{!0}
!0 = !{!"clang version 19.1.7"}
"""
    assert "double 0x7FF0000000000000" in translate(text, 22).text
