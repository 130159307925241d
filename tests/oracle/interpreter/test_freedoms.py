"""Right outputs that do something else than their input, as LLVM or C allows."""

import subprocess

import pytest

from tests.llvm import CORPUS, opt, opt_split, run_natively
from tests.oracle.modules import broken, coroutine
from triage.oracle import check

REST = """
@format = constant [5 x i8] c"%lx\\0A\\00"
@word = global [8 x i8] c"abc\\00\\00\\00\\00\\00"
@empty = constant [1 x i8] zeroinitializer
@one = global double 1.0
@huge = global double 1.0e30
@zero = global double 0.0
@minus_zero = global double -0.0
@signaling = global double 0x7FF0000000000001
@cell = global i64 0
@nowhere = global ptr null
@small = global i64 -1
declare i32 @printf(ptr, ...)
declare i32 @strcmp(ptr, ptr)
declare i32 @memcmp(ptr, ptr, i64)

define i32 @main() {
  %handle = call ptr @f(i32 0)
  call void @llvm.coro.resume(ptr %handle)
  ret i32 0
}

!0 = !{!"root"}
!1 = !{!"long", !0, i64 0}
!2 = !{!"double", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = distinct !{!5}
!6 = distinct !{!6, !5}
!7 = !{!6}
"""
BITS = "\n%r = bitcast double %x to i64"
CELL_TWICE = "%p = load volatile ptr, ptr @place\n%q = load volatile ptr, ptr @place\n"
PLACE = "@place = global ptr @cell\n"

#: Each computes %r, and has a word of the reason why the optimised program may print another.
FREEDOMS = {
    "sign of a NaN": ("%x = fdiv double 0.0, 0.0" + BITS, "", None),
    "signaling NaN": ("%s = load double, ptr @signaling\n%x = fmul double %s, 1.0" + BITS, "", "NaN"),
    "payload of a NaN": ("%x = fadd double 0xFFF8000000000123, 1.0" + BITS, "", "NaN"),
    "narrowed NaN": ("%x = fptrunc double 0xFFF8100000000000 to float\n%i = bitcast float %x to i32\n"
                     "%r = zext i32 %i to i64", "", "NaN"),
    "zero of a minimum": ("%z = load double, ptr @zero\n%m = load double, ptr @minus_zero\n"
                          "%x = call double @llvm.minnum.f64(double %z, double %m)" + BITS, "", None),
    "nsz": ("%z = load double, ptr @minus_zero\n%x = fadd nsz double %z, 0.0" + BITS, "", "nsz"),
    "reassoc": ("%o = load double, ptr @one\n%h = load double, ptr @huge\n%s = fadd reassoc nsz double %o, %h\n"
                "%x = fsub reassoc nsz double %s, %h" + BITS, "", "fast-math"),
    "arcp": ("%o = load double, ptr @one\n%t = fmul double %o, 3.0\n%x = fdiv arcp double %t, 10.0" + BITS, "",
             "fast-math"),
    "fmuladd": ("%x = call double @llvm.fmuladd.f64(double 0.1, double 10.0, double -1.0)" + BITS, "", "fmuladd"),
    "strcmp": ("%c = call i32 @strcmp(ptr @word, ptr @empty)\n%r = sext i32 %c to i64", "", "strcmp"),
    "memcmp": ("%c = call i32 @memcmp(ptr @empty, ptr @word, i64 1)\n%r = sext i32 %c to i64", "", "memcmp"),
    "is.constant": ("%c = call i1 @llvm.is.constant.i32(i32 4)\n%r = zext i1 %c to i64", "", "is.constant"),
    "objectsize": ("%r = call i64 @llvm.objectsize.i64.p0(ptr @word, i1 false, i1 true, i1 false)", "", "objectsize"),
    "freeze": ("%u = freeze i64 undef\n%c = load i64, ptr @cell\n%r = or i64 %u, %c", "", "undefined value"),
    "false nonnull": ("%p = load ptr, ptr @nowhere\n%r = call i64 @is_null(ptr %p)",
                      "define i64 @is_null(ptr nonnull %p) {\n%c = icmp eq ptr %p, null\n%r = zext i1 %c to i64\n"
                      "ret i64 %r\n}", "promise"),
    "false range": ("%v = call range(i64 0, 2) i64 @get()\n%r = lshr i64 %v, 4",
                    "define i64 @get() noinline {\n%v = load i64, ptr @small\nret i64 %v\n}", "promise"),
    "false inbounds": ("%p = load ptr, ptr @nowhere\n%i = load i64, ptr @small\n"
                       "%q = getelementptr i8, ptr %p, i64 %i\n%e = getelementptr inbounds nuw i8, ptr %q, i64 1\n"
                       "%c = icmp eq ptr %e, null\n%r = zext i1 %c to i64", "", "promise"),
    "type punning": (CELL_TWICE + "store i64 1, ptr %p, !tbaa !3\nstore double 2.0, ptr %q, !tbaa !4\n"
                     "%r = load i64, ptr %p, !tbaa !3", PLACE, "promise"),
    "false scopes": (CELL_TWICE + "store i64 1, ptr %p, !alias.scope !7\nstore i64 2, ptr %q, !noalias !7\n"
                     "%r = load i64, ptr %p, !alias.scope !7", PLACE, "promise"),
    "false invariant": ("%a = load i64, ptr @cell, !invariant.load !{}\nstore i64 2, ptr @cell\n"
                        "call void @change()\n%b = load i64, ptr @cell, !invariant.load !{}\n%r = add i64 %a, %b",
                        "define void @change() noinline {\nstore i64 5, ptr @cell\nret void\n}", "promise"),
    "false noalias": ("%r = call i64 @both(ptr @cell, ptr @cell)",
                      "define i64 @both(ptr noalias %p, ptr %q) noinline {\nstore i64 1, ptr %p\n"
                      "store i64 2, ptr %q\n%r = load i64, ptr %p\nret i64 %r\n}", "promise"),
    "false memory(none)": ("%a = call i64 @next()\n%b = call i64 @next()\n%r = add i64 %a, %b",
                           "define i64 @next() noinline nounwind willreturn memory(none) {\n%v = load i64, ptr @cell\n"
                           "%r = add i64 %v, 1\nstore i64 %r, ptr @cell\nret i64 %r\n}", "promise"),
    "false nofpclass": ("%z = load double, ptr @zero\n%r = call i64 @is_zero(double %z)",
                        "define i64 @is_zero(double nofpclass(zero nan) %x) noinline {\n%c = fcmp oeq double %x, 0.0\n"
                        "%r = zext i1 %c to i64\nret i64 %r\n}", "promise"),
    "denormal": ("%x = call double @halve()" + BITS,
                 'define double @halve() noinline "denormal-fp-math"="preserve-sign" {\n'
                 "%x = fmul double 0x0010000000000000, 0.5\nret double %x\n}", "denormal"),
    "merged constants": ("%p = load volatile ptr, ptr @place\n%c = icmp eq ptr %p, @twin\n%r = zext i1 %c to i64",
                         "@place = global ptr @single\n@single = private unnamed_addr constant i64 7\n"
                         "@twin = private unnamed_addr constant i64 7", "promise"),
    "false assumption": ("%p = load ptr, ptr @nowhere\ncall void @llvm.assume(i1 true) [\"nonnull\"(ptr %p)]\n"
                         "%c = icmp eq ptr %p, null\n%r = zext i1 %c to i64", "", "promise"),
    "false initializes": ("%m = alloca i64\nstore i64 7, ptr %m\n%r = call i64 @fill(ptr %m)",
                          "define i64 @fill(ptr initializes((0, 8)) %p) noinline nounwind {\n%r = load i64, ptr %p\n"
                          "store i64 1, ptr %p\nret i64 %r\n}", "promise"),
}  # fmt: skip


def printing(computation, rest=""):
    prints = "\ncall i32 (ptr, ...) @printf(ptr @format, i64 %r)\ncall i32 (ptr, ...) @printf(ptr @format, i64 4660)"
    return coroutine(resumed=computation + prints, rest=rest + REST)


def optimised(text):
    done = opt(text, "-passes=default<O2>")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("name", FREEDOMS)
def test_a_freedom_that_the_optimiser_takes_is_no_alarm(name):
    computation, rest, reason = FREEDOMS[name]
    text = printing(computation, rest)
    verdict = check(text, optimised(text))
    assert verdict.verdict == ("inconclusive" if reason else "same"), verdict.message
    assert (reason or "") in verdict.message


@pytest.mark.parametrize("name", [name for name in FREEDOMS if FREEDOMS[name][2] != "promise"])
def test_a_freedom_does_not_excuse_a_later_difference_that_it_has_no_part_in(name):
    text = printing(*FREEDOMS[name][:2])
    wrong = broken(opt_split(text), "@f.resume", "4660", "4661")
    assert check(text, wrong, optimised=True).verdict == "different"


@pytest.mark.parametrize("name", ["reassoc", "strcmp", "type punning", "false noalias"])
def test_the_optimisers_freedoms_do_not_excuse_splitting_alone(name):
    text = printing(*FREEDOMS[name][:2])
    assert check(text, opt_split(text)).verdict == "same"
    assert check(text, broken(opt_split(text), "@f.resume", r"i64 %r\)", "i64 99)")).verdict == "different"


@pytest.mark.parametrize("name", ["signaling NaN", "nsz", "reassoc", "fmuladd", "type punning", "false noalias"])
def test_native_runs_differ_too(name):
    text = printing(*FREEDOMS[name][:2])
    assert run_natively(opt_split(text)) != run_natively(optimised(text))


@pytest.mark.parametrize(
    ("computation", "rest"),
    [
        ("%x = fdiv double 0.0, 0.0\n%c = fcmp nnan uno double %x, 1.0\n%r = zext i1 %c to i64", ""),
        ("%x = fdiv ninf double 1.0, 0.0" + BITS, ""),
        ("%c = icmp samesign ult i64 1, -1\n%r = zext i1 %c to i64", ""),
        ("%x = uitofp nneg i64 -1 to double" + BITS, ""),
        ("%p = load ptr, ptr @nowhere, !nonnull !{}\n%r = ptrtoint ptr %p to i64", ""),
        ("%r = call fastcc i64 @get(i64 1)", "define coldcc i64 @get(i64 %n) {\nret i64 %n\n}"),
        (
            "call void @set(ptr @cell)\n%r = load i64, ptr @cell",
            "define void @set(ptr dead_on_return %p) {\nstore i64 1, ptr %p\nret void\n}",
        ),
    ],
)
def test_what_flags_and_attributes_rule_out_is_the_inputs_fault(computation, rest):
    text = printing(computation, rest)
    assert "The input has undefined behaviour" in check(text, opt_split(text)).message


def test_a_store_that_is_dead_on_unwinding_may_go():
    text = coroutine(
        resumed="invoke void @fill(ptr @result) to label %release unwind label %pad\nunused:",
        more="pad:\n%caught = landingpad { ptr, i32 } catch ptr null\nbr label %release",
        rest="@result = global i32 0\ndeclare void @may_throw() memory(inaccessiblemem: readwrite)\n"
        "define void @fill(ptr noalias dead_on_unwind %out) noinline {\n"
        "store i32 1, ptr %out\ncall void @may_throw()\nstore i32 2, ptr %out\nret void\n}",
    )
    output = optimised(text)
    assert "store i32 1," not in output
    assert check(text, output).verdict == "same"
    assert check(text.replace("dead_on_unwind", ""), output).verdict == "different"


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("dead-on-return.cpp", "same"),
        ("minnum-zero.ll", "same"),
        ("nan-sign-printed.cpp", "same"),
        ("integer-to-float.ll", "same"),
        ("narrow-address-space.ll", "same"),
        ("strcmp-magnitude.cpp", "inconclusive"),
    ],
)
def test_a_right_output_of_a_probe_is_not_blamed(name, verdict):
    path = CORPUS / "probes" / name
    text = path.read_text()
    if path.suffix == ".cpp":
        command = ["clang++-22", "-std=c++20", "-O2", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-"]
        text = subprocess.run([*command, path], capture_output=True, text=True, check=True).stdout
    assert check(text, optimised(text)).verdict == verdict
