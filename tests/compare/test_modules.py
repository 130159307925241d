import re

import pytest

import splitter
from splitter.ir.function import Function
from splitter.versions import name_values, translate
from tests.compare.modules import SPLIT, SWAPPED_SLOTS, changed_lines, edited
from tests.llvm import CORPUS, PIPELINE, assert_valid, compiled, opt, opt_split
from triage.compare import UnreadableSide, compare
from triage.sandbox import children

STORE_X = "  store i64 %x, ptr %x.spill.addr, align 8\n"
STORE_Y = "  store i64 %y, ptr %y.spill.addr, align 8\n"
RELOAD_Y = "  %y.reload = load i64, ptr %y.reload.addr, align 8\n"
FREE_AFTER_USE = "  call void @use(i64 %y.reload)\n  call void @free(ptr %frame)\n"

HARMLESS = {
    "names": ("%x.reload ", "%other ", "%x.reload)", "%other)", "first", "block"),
    "group numbers": ("#0", "#7", "uwtable noinline", "noinline uwtable"),
    "metadata numbers": ("!0", "!42"),
    "order of slots": SWAPPED_SLOTS,
    "dead code": (RELOAD_Y, f"{RELOAD_Y}  %dead = load i32, ptr @counter\n  %stack = alloca i8\n"),
    "dead block": ("pad:", "never:\n  store i32 1, ptr @counter\n  br label %filled\n\npad:"),
    "constant branch": (RELOAD_Y, f"  br i1 true, label %on, label %first\non:\n{RELOAD_Y}"),
    "default alignment": ("%destroy.addr, align 8", "%destroy.addr"),
    "spacing": ("{ ptr, i32 }", "{ptr,i32}"),
    "dispatch that decides nothing": (
        "switch i2 %index, label %unreachable [ i2 0, label %free  i2 1, label %free ]",
        "br label %free",
    ),
    "flags on a slot's address": ("getelementptr inbounds", "getelementptr inbounds nuw"),
    "unused declaration": ("declare ptr @next()", "declare ptr @next()\ndeclare void @unused()"),
}

# Each with what the diff must then show.
HARMFUL = {
    "dropped store": ((STORE_Y, ""), ["- store i64 %y, ptr %frame[%y], align 8"]),
    "moved store": ((STORE_X, "", STORE_Y, STORE_Y + STORE_X), "store i64 %"),
    "load moved past a call": (
        (FREE_AFTER_USE, "  call void @use(i64 %y.reload)\n", RELOAD_Y, "  call void @free(ptr %frame)\n" + RELOAD_Y),
        "call void @free",
    ),
    "another slot": (
        (
            "load i64, ptr %y.reload.addr",
            "load i64, ptr %again",
            "second:\n",
            "second:\n  %again = getelementptr %f.Frame, ptr %frame, i32 0, i32 2\n",
        ),
        ["- %y.reload = load i64, ptr %frame[%y], align 8", "+ %y.reload = load i64, ptr %frame[%x], align 8"],
    ),
    "alignment": (("%y.reload.addr, align 8", "%y.reload.addr, align 4"), "align 4"),
    "stored index": (("store i2 1,", "store i2 0,"), "store i2 0, ptr %frame[index]"),
    "dispatched index": (("i2 1, label %second", "i2 -2, label %second"), "i2 -2, label %second"),
    "index that destroy forgets": (("  i2 1, label %free ]", " ]"), "llvm.assume"),
    "calling convention": (("internal fastcc void @f.destroy", "internal void @f.destroy"), "define internal void"),
    "tail call": (("musttail call", "tail call"), "+ tail call fastcc void %next(ptr %next)"),
    "unwind edge": (
        (
            "invoke void @fill(ptr %local.reload.addr) to label %filled unwind label %pad",
            "call void @fill(ptr %local.reload.addr)\n  br label %filled",
        ),
        "unwind label %pad",
    ),
    "path made unreachable": (
        (
            "  ret ptr %frame",
            "  %b = icmp eq i64 %x, 3\n  br i1 %b, label %no, label %yes\nno:\n  unreachable\nyes:\n  ret ptr %frame",
        ),
        "llvm.assume",
    ),
    "volatile load that nothing uses": ((RELOAD_Y, f"{RELOAD_Y}  load volatile i32, ptr @counter\n"), "load volatile"),
    "what a group holds": (("uwtable noinline", "uwtable nounwind"), "+ nounwind uwtable"),
    "what metadata holds": (("i64 100}", "i64 99}"), "!range !{i64 0, i64 99}"),
    "a global's value": (("global i32 0", "global i32 1"), ["- @counter = global i32 0", "+ @counter = global i32 1"]),
    "assembly": (("@counter =", 'module asm "nop"\n@counter ='), ['+ module asm "nop"']),
    "a declaration": (("declare void @use", "declare fastcc void @use"), "+ declare fastcc void @use(i64)"),
    "a function on one side": (("declare ptr @next()", "define ptr @next() { ret ptr null }"), "+ ret ptr null"),
}

INVALID = {
    "a musttail call is not followed by a ret": ("(ptr %next)\n", "(ptr %next)\n  br label %out\nout:\n"),
    "an instruction does not dominate all its uses": ("load i64, ptr %y.reload.addr", "load i64, ptr %x.reload.addr"),
    "a phi does not have one entry": ("second:\n", "second:\n  %p = phi i8 [ 0, %entry ], [ 0, %first ]\n"),
    "an ordinary edge leads to a pad": ("  ret ptr %frame", "  br label %pad"),
    "cannot be read: %missing is not defined": ("@use(i64 %y.reload)", "@use(i64 %missing)"),
}


@pytest.mark.parametrize("kind", HARMLESS)
def test_what_does_not_matter_is_ignored(kind):
    other = edited(SPLIT, *HARMLESS[kind])
    assert_valid(other)
    for comparison in (compare(SPLIT, other), compare(other, SPLIT)):
        assert (comparison.same, changed_lines(comparison)) == (True, [])


@pytest.mark.parametrize("kind", HARMFUL)
def test_what_matters_is_shown(kind):
    edits, expected = HARMFUL[kind]
    other = edited(SPLIT, *edits)
    assert_valid(other)
    comparison = compare(SPLIT, other)
    assert not comparison.same and not compare(other, SPLIT).same
    shown = changed_lines(comparison)
    assert shown == expected if isinstance(expected, list) else expected in "\n".join(shown)


@pytest.mark.parametrize("fault", INVALID)
def test_an_invalid_output_never_reads_as_a_valid_one(fault):
    broken = edited(SPLIT, *INVALID[fault])
    assert opt(broken, "-passes=verify").returncode
    comparison = compare(SPLIT, broken, "good", "bad")
    assert not comparison.same
    assert re.search(f"bad's f(.resume)? is invalid, as .*{fault}", comparison.summary)


def test_a_canonical_line_knows_its_line_in_each_output():
    other = "; one more line\n" + edited(SPLIT, "store i2 1,", "store i2 0,")
    (diff,) = compare(SPLIT, other).diffs
    (stretch,) = [stretch for stretch in diff.stretches if not stretch.same]
    assert "store i2 1," in SPLIT.split("\n")[diff.a[stretch.a_start].source - 1]
    assert "store i2 0," in other.split("\n")[diff.b[stretch.b_start].source - 1]


def test_the_sentence_names_the_difference_that_tells_the_most():
    assert compare(SPLIT, SPLIT, "old", "new").summary == "old and new are the same."
    assert (
        compare(SPLIT, edited(SPLIT, *SWAPPED_SLOTS)).summary
        == "A and B are the same, but for the order of frame slots."
    )
    assert compare(SPLIT, edited(SPLIT, "musttail call", "call")).summary == (
        "A and B differ in 1 function: in f, it has 1 guaranteed tail call in A and 0 in B."
    )


def test_a_text_that_is_no_module_is_blamed_on_its_side():
    with pytest.raises(UnreadableSide) as raised:
        compare(SPLIT, "\ndefine void @f() {\n")
    assert (raised.value.side, raised.value.line) == (1, 2)


def test_opt_respelling_a_module_changes_nothing():
    written = """
        %"pair" = type {i32,float}
        @table = constant [2 x i8] [i8 104, i8 105]
        @zero = internal dso_local global %pair { i32 0, float 0.0 }
        define float @f(ptr nocapture %p) argmemonly readonly {
          %x = load float, ptr getelementptr (%pair, ptr @zero, i32 0, i32 0)
          %y = call float (float) @g(float 1.5) nounwind
          %z = fadd float %x, 0x3FF0000000000000
          ret float %z
        }
        declare float @g(float)
    """
    assert changed_lines(compare(written, opt(written).stdout)) == []


@pytest.fixture(scope="module")
def generator():
    return compiled("generator", "-O2")


def test_the_generator_is_the_same_on_19_and_22_and_the_splitter(generator):
    newest = opt_split(generator)
    assert compare(opt_split(translate(name_values(generator), 19).text, 19), newest, version=19).same
    assert compare(splitter.split(generator), newest).same
    assert compare(opt(newest, "-passes=instnamer").stdout, newest).same


@pytest.mark.parametrize(
    ("plain", "promising"),
    [
        ("ptr %p) {", "ptr %p) sanitize_type {"),
        ("fpext float", "fpext nnan float"),
        ("(ptr %p)", "(ptr dead_on_return %p)"),
        ("@g() memory(read)", "@g() memory(read, errnomem: write)"),
    ],
)
def test_what_translation_took_out_for_an_older_llvm_is_no_difference(plain, promising):
    text = "declare float @g() memory(read)\ndefine double @f(ptr %p) {\n  %x = call float @g()\n"
    text = edited(text + "  %y = fpext float %x to double\n  ret double %y\n}\n", plain, promising)
    old, new = opt_split(translate(text, 19).text, 19), opt_split(text)
    comparison = compare(old, new, version=19)
    assert comparison.same and "that LLVM 19 cannot spell" in comparison.remarks[0]
    assert not compare(old, new).same


def test_llvm_23_without_frame_types_and_fastcc_is_the_same_as_22():
    text = name_values(compiled("generator", "-O0"))
    old, new = opt_split(text), opt_split(translate(text, 23).text, 23)
    assert ".Frame" not in new and "fastcc" not in new
    comparison = compare(old, new)
    assert comparison.same and "Only A's clones are fastcc" in comparison.remarks[0]

    (offset,) = set(re.findall(r"%index\.addr\d* = .*(, i64 \d+)\n", new[: new.index("\n}", new.index("%index"))]))
    moved = re.sub(rf"(%index\.addr\d* = .*){offset}\n", lambda found: f"{found[1]}, i64 {int(offset[6:]) + 1}\n", new)
    assert "index is at offset" in compare(old, moved).summary


def test_no_store_can_be_dropped_from_real_output_unseen(generator):
    output = opt_split(generator)
    start = output.index("define internal fastcc void @_Z9fibonaccii.resume")
    stores = [
        found
        for found in re.finditer(r"(?m)^  store .*\n", output)
        if start < found.start() < output.index("\n}", start)
    ]
    assert len(stores) > 5
    for store in stores:
        (shown, *_) = changed_lines(compare(output, output[: store.start()] + output[store.end() :]))
        assert shown.startswith("- ")


def test_unchanged_functions_are_not_parsed(generator, monkeypatch):
    parsed = set()
    read = Function.blocks.func
    monkeypatch.setattr(Function.blocks, "func", lambda function: parsed.add(function.ref) or read(function))
    output = opt_split(generator)
    comparison = compare(output, output.replace("store i2 1, ptr %index.addr", "store i2 0, ptr %index.addr", 1))
    assert not comparison.same
    assert parsed and all(ref.startswith("@_Z9fibonaccii") for ref in parsed)


def test_both_faults_of_148035_show_against_the_splitter():
    report = translate(name_values((CORPUS / "reports" / "async_exceptions.llvm19.ll").read_text()), 22).text
    broken = opt(report, "-disable-verify", f"-passes={PIPELINE}").stdout
    comparison = compare(broken, splitter.split(report), "opt-22", "splitter")
    assert "opt-22's task consume(owner<int>) is invalid" in comparison.summary
    assert {line for line in changed_lines(comparison) if "; invalid" in line} == {
        "- ; invalid: an instruction does not dominate all its uses",
        "- ; invalid: the unwind edges out of a pad have different destinations",
    }
    renamed = compare(broken, broken.replace("%v", "%value"))
    assert renamed.same and "is invalid on both sides" in renamed.remarks[0]


def test_a_large_comparison_comes_out_the_same_in_a_child_that_shares_it_out():
    text = name_values((CORPUS / "reports" / "async_exceptions_large.llvm22.ll").read_text())
    sides = opt(text, "-disable-verify", f"-passes={PIPELINE}").stdout, splitter.split(text)
    whole = compare(*sides)
    assert len(whole.diffs) > 4 and children.call(compare, *sides) == whole
