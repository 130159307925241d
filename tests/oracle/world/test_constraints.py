"""Made-up values keep what the input promises of them, so an optimiser that relies on it is not blamed."""

import pytest

from tests.llvm import opt
from tests.oracle.modules import coroutine
from triage.oracle import check

REST = """
declare range(i32 1000, 2000) i32 @large()
declare align 4096 ptr @page()
declare nofpclass(pnorm) double @small()
declare <2 x i32> @pair()
!0 = !{i32 -90, i32 -80, i32 500, i32 600}
"""
LOW_BITS = "%i = ptrtoint ptr %q to i32\n%v = and i32 %i, 4095\n%is = icmp eq i32 %v, 0"
PROMISES = [
    "%v = load i32, ptr %p, !range !0\n%is = icmp ult i32 %v, 100",
    "%v = call i32 @ask(), !range !0\n%is = icmp ult i32 %v, 100",
    "%v = call i32 @large()\n%is = icmp ult i32 %v, 100",
    "%w = call range(i32 50, 60) <2 x i32> @pair()\n%v = extractelement <2 x i32> %w, i32 1\n%is = icmp ult i32 %v, 50",
    "%q = load ptr, ptr %p, !nonnull !{}\n%is = icmp eq ptr %q, null",
    f"%q = load ptr, ptr %p, !align !{{i64 4096}}\n{LOW_BITS}",
    f"%q = call ptr @page()\n{LOW_BITS}",
    f"%q = getelementptr i8, ptr %aligned, i64 0\n{LOW_BITS}",
    "%v = call double @small()\n%is = fcmp oge double %v, 0.125",
]


@pytest.mark.parametrize("promise", PROMISES)
def test_a_made_up_value_keeps_its_promise(promise):
    resumed = f"{promise}\n%shown = zext i1 %is to i32\ncall void @show(i32 %shown)"
    text = coroutine(resumed=resumed, parameters="ptr %p, ptr align 4096 %aligned", rest=REST)
    assert check(text, opt(text, "-passes=default<O2>").stdout).verdict == "same"
