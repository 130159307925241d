"""Arithmetic against native runs, and the rules for undef and poison."""

import itertools
import operator
import random

import pytest

from tests.llvm import opt, run_natively
from triage.oracle import CannotRunError, printed_by
from triage.oracle.interpreter import integers
from triage.oracle.interpreter.data import POISON, signed

BINARY = ["add", "sub", "mul", "and", "or", "xor", "udiv", "urem", "sdiv", "srem", "shl", "lshr", "ashr"]
PREDICATES = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]
INTRINSICS = ["smax", "smin", "umax", "umin", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"]
FLOAT_PREDICATES = ["oeq", "one", "olt", "oge", "ueq", "une", "ult", "uge", "ord", "uno"]


def program(computations):
    """Prints each %r, which is an i64."""
    lines = []
    for number, computation in enumerate(computations):
        lines += [computation.replace("%", f"%c{number}."), f"call i32 (ptr, ...) @printf(ptr @f, i64 %c{number}.r)"]
    body = "\n".join(lines)
    header = '@f = constant [5 x i8] c"%ld\\0A\\00"\ndeclare i32 @printf(ptr, ...)'
    return f"{header}\ndefine i32 @main() {{\n{body}\nret i32 0\n}}"


def integer_computation(dice):
    bits = dice.choice([5, 8, 16, 32, 47])
    type_, opcode = f"i{bits}", dice.choice(BINARY)
    left, right = (dice.choice([0, 1, -1, 1 << (bits - 1), dice.getrandbits(bits)]) for _ in range(2))
    safe = dice.randrange(1, bits) if opcode in BINARY[6:] else right
    lanes = f"<2 x {type_}>"
    choices = [
        f"%v = {opcode} {type_} {left}, {safe}",
        f"%b = icmp {dice.choice(PREDICATES)} {type_} {left}, {right}\n%v = select i1 %b, {type_} 3, {type_} 4",
        f"%v = call {type_} @llvm.{dice.choice(INTRINSICS)}({type_} {left}, {type_} {right})",
        f"%v = call {type_} @llvm.{dice.choice(['ctlz', 'cttz', 'abs'])}({type_} {left}, i1 false)",
        f"%v = call {type_} @llvm.{dice.choice(['fshl', 'fshr'])}({type_} {left}, {type_} {right}, {type_} 11)",
        f"%p = call {{ {type_}, i1 }} @llvm.{dice.choice('su')}{dice.choice(BINARY[:3])}.with.overflow({type_} {left}, "
        f"{type_} {right})\n%b = extractvalue {{ {type_}, i1 }} %p, 1\n%v = zext i1 %b to {type_}",
        f"%w = {opcode} {lanes} <{type_} {left}, {type_} {right}>, splat ({type_} {safe})\n"
        f"%s = shufflevector {lanes} %w, {lanes} poison, <2 x i32> <i32 1, i32 0>\n"
        f"%j = bitcast {lanes} %s to i{2 * bits}\n%v = trunc i{2 * bits} %j to {type_}",
    ]
    return f"{dice.choice(choices)}\n%r = {dice.choice(['sext', 'zext'])} {type_} %v to i64"


def float_computation(dice):
    type_ = dice.choice(["float", "double"])
    start = f"%a = sitofp i32 {dice.randrange(-999, 999)} to {type_}\n%b = uitofp i8 {dice.randrange(9)} to {type_}\n"
    start += f"%x = {dice.choice(['fadd', 'fsub', 'fmul', 'fdiv'])} {type_} %a, %b\n"
    if dice.random() < 0.5:
        return f"{start}%c = fcmp {dice.choice(FLOAT_PREDICATES)} {type_} %x, %a\n%r = zext i1 %c to i64"
    widened = "%d = fpext float %x to double" if type_ == "float" else "%d = fneg double %x"
    return f"{start}{widened}\n%r = bitcast double %d to i64"


def rounding_computation(dice):
    """On the edges at which a result that is rounded twice goes wrong."""
    near_a_tie = (dice.getrandbits(23) | 1 << 23) << 39 | 1 << 38 | dice.choice([0, 1])
    left, right = (f"0x{0x3FF << 52 | dice.getrandbits(52):016X}" for _ in range(2))
    extreme = dice.choice(["minimum", "maximum"])
    choices = [
        f"%f = {dice.choice('su')}itofp i64 {near_a_tie} to float\n%d = fpext float %f to double",
        f"%p = fmul double {left}, {right}\n%n = fneg double %p\n"
        f"%d = call double @llvm.fma.f64(double {left}, double {right}, double %n)",
        f"%h = fptrunc double {left} to half\n%d = fpext half %h to double",
        f"%d = call double @llvm.{extreme}.f64(double {dice.choice(['0.0', '-0.0', left])}, double -0.0)",
        "%d = call double @llvm.copysign.f64(double 0x7FF8000000000123, double -1.0)",
        f"%c = call i1 @llvm.is.fpclass.f64(double 0x{dice.choice('08')}00000000000000{dice.choice('01')}, "
        f"i32 {dice.getrandbits(10)})\n%d = uitofp i1 %c to double",
    ]
    return f"{dice.choice(choices)}\n%r = bitcast double %d to i64"


def test_rounding_agrees_with_llvms_own():
    dice = random.Random(7)
    text = program([rounding_computation(dice) for _ in range(200)])
    assert printed_by(text) == run_natively(opt(text, "-passes=instcombine").stdout)


def test_arithmetic_agrees_with_a_native_run():
    dice = random.Random(7)
    text = program([integer_computation(dice) for _ in range(500)] + [float_computation(dice) for _ in range(100)])
    assert printed_by(text) == run_natively(text)


@pytest.mark.parametrize(
    ("computation", "printed"),
    [
        ("%r = and i64 undef, 0", "0"),
        ("%a = shl i64 undef, 8\n%b = or i64 %a, 5\n%r = and i64 %b, 255", "5"),
        ("%a = or i64 undef, 1\n%c = icmp eq i64 %a, 0\n%r = zext i1 %c to i64", "0"),
        ("%r = select i1 true, i64 2, i64 poison", "2"),
        ("%m = alloca { i8, i32 }\nstore i8 9, ptr %m\n%w = load i64, ptr %m, align 4\n%r = and i64 %w, 255", "9"),
    ],
)
def test_defined_bits_survive_beside_undefined_ones(computation, printed):
    assert printed_by(program([computation])) == printed + "\n"


@pytest.mark.parametrize(
    "computation",
    [
        "%r = and i64 poison, 0",
        "%r = add nsw i64 9223372036854775807, 1",
        "%r = shl i64 1, 64",
        "%r = shl i64 undef, 64",
        "%r = shl i64 undef, 4611686018427387904",
        "%r = lshr exact i64 3, 1",
        "%r = fptosi double 1.0e30 to i64",
        "%m = alloca i64\n%r = load i64, ptr %m",
    ],
)
def test_poison_and_uninitialised_memory_cannot_be_printed(computation):
    with pytest.raises(CannotRunError, match="prints an undefined value"):
        printed_by(program([computation]))


def test_the_local_of_a_parameter_follows_each_store():
    text = """
    declare i32 @putchar(i32)
    define void @count(i32 %first, i32 %last) {
    entry:
      %at = alloca i32
      %end = alloca i32
      %twice = alloca i32
      store i32 %first, ptr %at
      store i32 %last, ptr %end
      store i32 %last, ptr %twice
      %earlier = load i32, ptr %twice
      store i32 %first, ptr %twice
      %later = load i32, ptr %twice
      call i32 @putchar(i32 %earlier)
      call i32 @putchar(i32 %later)
      br label %loop
    loop:
      %now = load i32, ptr %at
      %next = add i32 %now, 1
      store i32 %next, ptr %at
      call i32 @putchar(i32 %now)
      %limit = load i32, ptr %end
      %goes_on = icmp ult i32 %now, %limit
      br i1 %goes_on, label %loop, label %done
    done:
      ret void
    }
    define i32 @main() {
      call void @count(i32 97, i32 99)
      ret i32 0
    }
    """
    assert printed_by(text) == "caabc"


@pytest.mark.parametrize(
    ("opcode", "flag", "keeps_value"),
    [
        ("shl", "nuw", lambda value, count: value << count < 16),
        ("shl", "nsw", lambda value, count: signed(value, 4) << count in range(-8, 8)),
        ("lshr", "exact", lambda value, count: value % 2**count == 0),
        ("ashr", "exact", lambda value, count: value % 2**count == 0),
    ],
)
def test_a_shift_is_poison_just_where_its_flag_is_untrue(opcode, flag, keeps_value):
    flagged, plain = integers.binary(opcode, 4, frozenset({flag})), integers.binary(opcode, 4)
    for value, count in itertools.product(range(16), repeat=2):
        is_defined = count < 4 and keeps_value(value, count)
        assert flagged.apply(value, count) == (plain.apply(value, count) if is_defined else POISON)


@pytest.mark.parametrize(
    ("target", "flag", "defined"), [(2, "nuw", {0, 1, 2, 3}), (2, "nsw", {0, 1, 14, 15}), (8, "nneg", set(range(8)))]
)
def test_a_cast_is_poison_just_where_its_flag_is_untrue(target, flag, defined):
    cast = integers.resize(4, target, flags=frozenset({flag}))
    assert {value for value in range(16) if cast.apply(value) is not POISON} == defined


def test_an_x86_intrinsic_keeps_the_lanes_that_a_poison_operand_has_no_part_in():
    def printing(lane):
        return f"""@format = constant [3 x i8] c"%d\\00"
declare i32 @printf(ptr, ...)
declare <8 x i16> @llvm.x86.sse2.packssdw.128(<4 x i32>, <4 x i32>)
define i32 @main() {{
  %packed = call <8 x i16> @llvm.x86.sse2.packssdw.128(<4 x i32> poison, <4 x i32> <i32 1, i32 2, i32 70000, i32 4>)
  %lane = extractelement <8 x i16> %packed, i32 {lane}
  %wide = zext i16 %lane to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %wide)
  ret i32 0
}}"""

    assert printed_by(printing(6)) == "32767"
    with pytest.raises(CannotRunError, match="undefined"):
        printed_by(printing(1))


@pytest.mark.parametrize(("opcode", "compute"), [("add", operator.add), ("sub", operator.sub), ("mul", operator.mul)])
@pytest.mark.parametrize("flags", [{"nsw"}, {"nuw"}, {"nsw", "nuw"}])
def test_arithmetic_is_poison_just_where_it_wraps(opcode, compute, flags):
    flagged = integers.binary(opcode, 4, frozenset(flags))
    for left, right in itertools.product(range(16), repeat=2):
        fits = {
            "nuw": compute(left, right) in range(16),
            "nsw": compute(signed(left, 4), signed(right, 4)) in range(-8, 8),
        }
        assert flagged.apply(left, right) == (compute(left, right) % 16 if all(map(fits.get, flags)) else POISON)
