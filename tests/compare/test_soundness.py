"""Pairs of modules that behave differently, each aimed at something that the canonical form ignores or assumes."""

import pytest

from tests.compare.modules import SPLIT, SWAPPED_SLOTS, changed_lines, edited
from tests.llvm import assert_valid
from triage.compare import compare
from triage.outputs.summary import spelling_free_hash


def function(body, rest=""):
    return f"define i32 @g(ptr %p, ptr %q, i32 %n, i1 %c) {{\nentry:\n{body}\n}}\n{rest}\n"


def guarded(load):
    """A load in one arm of a test, and the edits that make it before the test."""
    arm = f"%v = load {load}\n"
    body = f"br i1 %c, label %arm, label %join\narm:\n{arm}br label %join\njoin:\n"
    return body + "%r = phi i32 [ %v, %arm ], [ 0, %entry ]\nret i32 %r", arm, "", "br i1 %c", f"{arm}br i1 %c"


def speculated(load, rest=""):
    body, *edits = guarded(load)
    return function(body, rest), *edits


SCOPES = "!0 = distinct !{!0}\n!1 = distinct !{!1, !0}\n!2 = distinct !{!2, !0}\n!3 = !{!1}\n!4 = !{!2}"
CHAIN = "".join(f"!{number} = !{{!{number + 1}}}\n" for number in range(80)) + "!80 = !{i32 1}"
LOOP = "br label %loop\nloop:\nbr i1 %c, label %loop, label %out, !llvm.loop !0\nout:\nret i32 0"
BOTH = "%z = icmp eq i32 %n, 0\n%both = select i1 %c, i1 %z, i1 false\nbr i1 %both, label %a, label %b\n"
GROUPS = "attributes #0 = { nounwind }\nattributes #1 = { nounwind }\n"

#: A module, and the edits that make the other.
PAIRS = {
    "byte order": ('target datalayout = "m:e-i64:64"\n', '"m:e', '"E-m:e'),
    "byte order against none": ("@x = global i32 1\n", "@x", 'target datalayout = "E"\n@x'),
    "alignment in the layout": ('target datalayout = "e"\n', '"e"', '"e-i128:128"'),
    "a target against none": ("@x = global i32 1\n", "@x", 'target triple = "m68k"\n@x'),
    "promises in a string": ('@s = constant [10 x i8] c"a writable"\n', "writable", "disjoint"),
    "group numbers in a string": (f'@s = constant [3 x i8] c"#0 "\n{GROUPS}', 'c"#0', 'c"#1'),
    "locations in a string": ('@s = constant [8 x i8] c" !dbg !1"\n', "!1", "!2"),
    "a section that looks like metadata": ('@s = global i8 0, section "a, !b"\n', "!b", "!c"),
    "assembly in a comment": ('module asm "nop"\n', "module", "; module"),
    "a variable's attributes": ('@x = global i32 0 #0\nattributes #0 = { "bss-section"="a" }\n', '"a"', '"b"'),
    "an unused variable in a section": (
        "declare void @start()\n",
        "declare",
        '@x = internal global ptr @start, section ".init_array"\ndeclare',
    ),
    "a module flag": ('!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"eh-asynch", i32 1}\n', "i32 1}", "i32 0}"),
    "a linker option": ('!llvm.linker.options = !{!0}\n!0 = !{!"-la"}\n', "-la", "-lb"),
    "a range on one side": (
        function("%v = call i32 @h()\nret i32 %v", "declare i32 @h()"),
        "call i32",
        "call range(i32 0, 1) i32",
    ),
    "a flag on one side": (function("%v = or i32 %n, 1\nret i32 %v"), "or i32", "or disjoint i32"),
    "a flag on constants": (function("%v = or i32 1, 1\nret i32 %v"), "or i32", "or disjoint i32"),
    "a flag on a phi": (
        function("br label %b\nb:\n%f = phi float [ 0x7FF8000000000000, %entry ]\nstore float %f, ptr %p\nret i32 0"),
        "phi float",
        "phi nnan float",
    ),
    "a flag on a constant address": (
        function("store ptr getelementptr (i8, ptr null, i64 8), ptr %p\nret i32 0"),
        "getelementptr",
        "getelementptr inbounds",
    ),
    "errno": ("declare void @h() memory(errnomem: write)\n" + function("call void @h()\nret i32 0"), "write", "none"),
    "undef and poison": (function("store { i8, i8 } { i8 1, i8 undef }, ptr %p\nret i32 0"), "undef", "poison"),
    "and for select": (
        function(f"{BOTH}a:\nret i32 1\nb:\nstore i8 0, ptr %p\nret i32 2"),
        "select i1 %c, i1 %z, i1 false",
        "and i1 %c, %z",
    ),
    "intrinsics that differ in a number": (
        function("%v = call i32 @llvm.nvvm.tex.1d.a(i32 %n)\nret i32 %v", "declare i32 @llvm.nvvm.tex.1d.a(i32)"),
        "1d.a",
        "2d.a",
    ),
    "alias scopes": (
        function("store i32 1, ptr %p, !alias.scope !3\nstore i32 2, ptr %q, !noalias !4\nret i32 0", SCOPES),
        "!noalias !4",
        "!noalias !3",
    ),
    "the end of a long chain of metadata": (
        function("store i32 1, ptr %p, !a !0\nret i32 0", CHAIN),
        "i32 1}",
        "i32 2}",
    ),
    "a loop that must end": (
        function(LOOP, '!0 = distinct !{!0, !1}\n!1 = !{!"llvm.loop.unroll.disable"}'),
        "unroll.disable",
        "mustprogress",
    ),
    "another loop that must end": (
        function(
            "br label %first\nfirst:\n%a = load volatile i1, ptr %p\n"
            "br i1 %a, label %first, label %second, !llvm.loop !0\n"
            "second:\nbr i1 %c, label %second, label %out, !llvm.loop !1\nout:\nret i32 0",
            '!0 = distinct !{!0, !2}\n!1 = distinct !{!1}\n!2 = !{!"llvm.loop.mustprogress"}',
        ),
        *("!{!0, !2}", "!{!0}", "!{!1}", "!{!1, !2}"),
    ),
    "a guarded load's promise": (
        function(guarded("i32, ptr @x, !range !0")[0], "@x = global i32 7\n!0 = !{i32 0, i32 8}"),
        "i32 8}",
        "i32 1}",
    ),
    "an unguarded load of a weak symbol": speculated("i32, ptr @x", "@x = extern_weak global i32"),
    "an unguarded load beyond a variable": speculated("i32, ptr @x", "@x = global i8 0"),
    "a volatile store for a debugger": (
        function("%a.debug = alloca i32\nstore volatile i32 1, ptr %a.debug\nret i32 0"),
        "i32 1,",
        "i32 2,",
    ),
    "the size of a frame's type": (
        edited(SPLIT, "i2 }", "i2, [1 x i8] }") + function("%a = alloca %f.Frame\ncall void @fill(ptr %a)\nret i32 0"),
        "[1 x i8]",
        "[99 x i8]",
    ),
    "an index that is not constant": (
        edited(SPLIT, "store i2 1,", "%next.index = trunc i64 %x.reload to i2\n  store i2 %next.index,"),
        "switch i2 %index, label %unreachable [ i2 0, label %free  i2 1, label %free ]",
        "br label %free",
    ),
    "a dispatch whose default does something": (
        edited(SPLIT, "label %unreachable [ i2 0", "label %kept [ i2 0", "\nfree:", "\nkept:\n  ret void\nfree:"),
        "switch i2 %index, label %kept [ i2 0, label %free  i2 1, label %free ]",
        "br label %free",
    ),
}

RELOAD_X = "  %x.reload = load i64, ptr %x.reload.addr, align 8, !range !0\n"
WIDE_STORE = "  %y.address = getelementptr %f.Frame, ptr %frame, i32 0, i32 3\n  store i64 0, ptr %y.address\n"
PAIRS["a load that passes a store to a part of it"] = (
    edited(
        SPLIT,
        RELOAD_X,
        f"  %wide = load i128, ptr %x.reload.addr\n{WIDE_STORE}  store i128 %wide, ptr @counter\n{RELOAD_X}",
    ),
    f"  %wide = load i128, ptr %x.reload.addr\n{WIDE_STORE}",
    f"{WIDE_STORE}  %wide = load i128, ptr %x.reload.addr\n",
)

PEEK = "%b = getelementptr i8, ptr %h, i64 16\n%v = load i64, ptr %b\ncall void @use(i64 %v)\n"

#: Code in the resume function, and other functions, that find %x or %y other than by its field.
REACHES = {
    "a byte offset": (PEEK.replace("%h", "%frame"), ""),
    "another type": ("%b = getelementptr [9 x i64], ptr %frame, i64 0, i64 3\ncall void @fill(ptr %b)\n", ""),
    "its neighbour": ("%b = getelementptr i64, ptr %x.reload.addr, i64 1\nstore i64 0, ptr %b\n", ""),
    "any neighbour": ("%b = getelementptr i64, ptr %x.reload.addr, i2 %index\nstore i64 0, ptr %b\n", ""),
    "a wide store": ("store i128 1, ptr %x.reload.addr, align 8\n", ""),
    "a memset": ("call void @llvm.memset.p0.i64(ptr %frame, i8 0, i64 24, i1 false)\n", ""),
    "an integer": (
        "%i = ptrtoint ptr %frame to i64\n%j = add i64 %i, 16\n%b = inttoptr i64 %j to ptr\nstore i8 0, ptr %b\n",
        "",
    ),
    "a callee": ("call void @peek(ptr %frame)\n", f"define void @peek(ptr %h) {{\n{PEEK}ret void\n}}\n"),
    "a caller": ("", f"define void @main() {{\n%h = call ptr @f(i64 1, i64 2)\n{PEEK}ret void\n}}\n"),
    "a variable": (
        "store ptr %frame, ptr @handle\n",
        f"@handle = global ptr null\ndefine void @peek() {{\n%h = load ptr, ptr @handle\n{PEEK}ret void\n}}\n",
    ),
    "the heap": (
        "%node = call ptr @next()\nstore ptr %frame, ptr %node\n",
        f"define void @peek(ptr %node) {{\n%h = load ptr, ptr %node\n{PEEK}ret void\n}}\n",
    ),
    "a local that a callee reads": (
        "%local = alloca ptr\nstore ptr %frame, ptr %local\ncall void @peek(ptr %local)\n",
        f"define void @peek(ptr %local) {{\n%h = load ptr, ptr %local\n{PEEK}ret void\n}}\n",
    ),
}
for way, (code, others) in REACHES.items():
    PAIRS[f"slots swapped, and one found by {way}"] = (
        edited(SPLIT, RELOAD_X, code + RELOAD_X) + others,
        *SWAPPED_SLOTS,
    )


@pytest.mark.parametrize("kind", PAIRS)
def test_modules_that_behave_differently_differ(kind):
    first, *edits = PAIRS[kind]
    second = edited(first, *edits)
    assert_valid(first)
    assert_valid(second)
    assert not compare(first, second).same and not compare(second, first).same
    assert spelling_free_hash(first) != spelling_free_hash(second)
    assert compare(first, first).same


def test_a_load_that_cannot_fail_may_be_made_before_its_test():
    first, *edits = speculated("i32, ptr @x", "@x = global i32 0")
    assert compare(first, edited(first, *edits)).same


def test_a_chain_of_jumps_is_one_block_and_keeps_what_it_says():
    loop = "br label %loop\nloop:\n{}br i1 %c, label %loop, label %out, !llvm.loop !0\nout:\nret i32 0"
    promise = '!0 = distinct !{!0, !1}\n!1 = !{!"llvm.loop.mustprogress"}'
    jump = "br label %on\nnever:\nbr label %on\non:\n%m = phi i32 [ %n, %loop ], [ 7, %never ]\n"
    plain = function(loop.format("store i32 %n, ptr %p\n"), promise)
    chained = function(loop.format(f"{jump}store i32 %m, ptr %p\n"), promise)
    assert_valid(chained)
    assert compare(plain, chained).same
    assert not compare(plain, edited(chained, "[ %n, %loop ]", "[ 1, %loop ]")).same
    assert not compare(plain, edited(chained, ", !llvm.loop !0", "")).same


def test_distinct_nodes_may_have_other_numbers():
    first = PAIRS["alias scopes"][0]
    assert changed_lines(compare(first, edited(first, "!1", "!7", "!2", "!1", "%p", "%r"))) == []


def test_slots_may_move_if_only_their_own_members_are_reached():
    member = "%b = getelementptr i8, ptr %x.reload.addr, i64 4\nstore i32 0, ptr %b\n"
    first = edited(SPLIT, RELOAD_X, member + RELOAD_X)
    assert compare(first, edited(first, *SWAPPED_SLOTS)).same


def test_slots_may_move_though_the_frame_is_on_the_heap_beside_other_objects():
    code, other = REACHES["the heap"]
    field = other.replace("i8, ptr %h, i64 16", "{ i128, i64 }, ptr %h, i32 0, i32 1")
    first = edited(SPLIT, RELOAD_X, code + RELOAD_X) + field
    assert compare(first, edited(first, *SWAPPED_SLOTS)).same


@pytest.mark.parametrize(
    "edit",
    [("ptr %p", "ptr dead_on_return(8) %p"), ("sitofp", "sitofp nsz"), (" {", " noipa {"), (" {", " prefalign(16) {")],
)
def test_a_promise_of_the_newest_llvm_counts_between_two_of_its_builds(edit):
    first = function("%f = sitofp i32 %n to float\nstore float %f, ptr %q\nret i32 0")
    second = edited(first, *edit)
    assert not compare(first, second).same
    assert compare(second, edited(second, "%f", "%real")).same
    assert compare(first, second, version=22).same
