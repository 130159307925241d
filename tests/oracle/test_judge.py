import textwrap

import pytest

import splitter
from splitter.ir.errors import IRError
from splitter.versions import translate
from tests.llvm import CORPUS, compiled, opt, opt_split
from tests.oracle.modules import EXPECTED, broken, case, coroutine, own_program, split_by
from triage.generate import Variant, generate
from triage.oracle import Gap, check

SHOWS_ITS_ARGUMENT = coroutine(resumed="call void @show(i32 %n)")


def optimised(text):
    return opt(text, "-passes=default<O2>").stdout


@pytest.mark.parametrize("name", EXPECTED)
def test_a_case_is_judged_as_its_native_runs_were(name):
    outcomes = EXPECTED[name]["outcomes"]
    for outcome, verdict in (("ok", "same"), ("miscompile", "different")):
        versions = [int(version) for version in outcomes if outcomes[version] == outcome]
        for version in {*versions[:1], *versions[-1:]}:
            assert check(case(name), split_by(case(name), version)).verdict == verdict, version
    assert check(case(name), splitter.split(case(name))).verdict == "same"


def test_only_llvm_16_destroys_locals_twice():
    text = compiled("exceptions", "-O2")
    verdicts = {version: check(text, split_by(text, version)) for version in (15, 16, 17, 22)}
    assert [version for version in verdicts if verdicts[version].verdict != "same"] == [16]
    assert verdicts[16].signature == "destroy-after-unwind"
    assert verdicts[16].counterexample.actual == r'prints "  ~inner\n"'


def test_the_windows_report_is_right_after_the_splitter():
    text = (CORPUS / "reports" / "async_exceptions.llvm19.ll").read_text()
    assert check(text, splitter.split(text)).verdict == "same"


def test_same_says_what_was_covered():
    verdict = check(SHOWS_ITS_ARGUMENT, opt_split(SHOWS_ITS_ARGUMENT))
    (coverage,) = verdict.coverage
    assert (coverage.function, coverage.suspends_reached, coverage.blocks_reached) == ("@f", 1, 5)
    assert "1 of 1 suspend points and 5 of 5 blocks" in verdict.message
    assert verdict == check(SHOWS_ITS_ARGUMENT, opt_split(SHOWS_ITS_ARGUMENT))


def test_a_module_is_the_same_as_itself():
    assert check(SHOWS_ITS_ARGUMENT, SHOWS_ITS_ARGUMENT).verdict == "same"


def test_a_branch_on_a_constant_of_the_code_is_reached():
    text = coroutine(
        resumed="%rare = icmp eq i32 %n, 90210\n  br i1 %rare, label %odd, label %usual\n"
        "odd:\n  call void @show(i32 1)\n  br label %usual\nusual:"
    )
    verdict = check(text, broken(opt_split(text), "@f.resume", r"show\(i32 1", "show(i32 2"))
    assert (verdict.verdict, verdict.counterexample.entry) == ("different", "@f(90210)")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (coroutine(resumed="store i32 1, ptr null"), "undefined behaviour"),
        (coroutine(resumed="%c = icmp eq i32 undef, 1\n  br i1 %c, label %release, label %on\non:"), "undefined value"),
        (coroutine(resumed="%t = call i64 @llvm.readcyclecounter()"), "does not model the intrinsic"),
        (coroutine(resumed="call void @show(i32 %n)", size="16"), "ignores coro.size"),
        (
            coroutine(early="%x = alloca i32\n  call void @use(ptr %x)", resumed="call void @use(ptr %x)"),
            "from before coro.begin",
        ),
        ("define void @f() {\n  ret void\n}\n", "nothing to run"),
    ],
)
def test_inconclusive_says_why(text, reason):
    verdict = check(text, opt_split(text))
    assert (verdict.verdict, verdict.signature) == ("inconclusive", "")
    assert reason in verdict.message


def test_what_depends_on_addresses_is_no_alarm():
    low_bits = "%a = ptrtoint ptr %x to i32\n  call void @show(i32 %a)\n  call void @peek(ptr %x)"
    text = coroutine(early="%x = alloca i8", start="store i8 1, ptr %x", resumed=low_bits)
    assert "depends on the addresses" in check(text, opt_split(text)).message


def test_coro_size_has_the_outputs_value():
    text = coroutine(resumed="%s = trunc i64 %size to i32\n  call void @show(i32 %s)\n  call void @show(i32 %n)")
    assert check(text, opt_split(text)).verdict == "same"


def test_an_internal_coroutine_that_nothing_calls_is_not_driven():
    text = (
        case("retcon-rematerialised-yield").replace("define { ptr", "define internal { ptr").split("define i32 @main")
    )
    text = text[0] + text[1][text[1].index("\n}") + 2 :]
    assert check(text, split_by(text, 21)).verdict == "inconclusive"


def test_an_elided_allocation_is_no_difference():
    text = case("elided-frame-needs-cleanup-clone").replace("call void @count(i32 1)", "call void @show(i32 99)")
    text = translate(text.replace("call void @count(i32 -1)", "call void @show(i32 98)"), 22).text
    passes = "coro-early,cgscc(coro-split),function(simplifycfg),cgscc(inline),function(coro-elide),coro-cleanup"
    output = opt(text, f"-passes={passes}").stdout
    assert "alloca [" in output[output.index("@main(") :]
    assert check(text, output).verdict == "same"


def test_an_output_without_coro_cleanup_is_run():
    text = compiled("generator", "-O0")
    assert check(text, opt(text, "-passes=coro-early,cgscc(coro-split)").stdout).verdict == "same"


def test_library_code_is_the_same_even_when_optimised():
    text = own_program("containers", "-O2")
    assert check(text, optimised(text)).verdict == "same"


def test_unknown_library_functions_are_no_alarm_even_where_the_optimiser_folds_them():
    text = own_program("streams", "-O2")
    assert check(text, opt_split(text)).verdict == "same"
    verdict = check(text, optimised(text))
    assert verdict.verdict == "inconclusive"
    assert "the optimiser may know what @memccpy does" in verdict.message


@pytest.mark.parametrize("variant", Variant)
def test_generated_programs_are_the_same_after_the_splitter(variant):
    for seed in range(15):
        text = generate(seed, variant).text
        assert check(text, splitter.split(text)).verdict == "same", seed


def test_text_that_is_no_module_is_refused():
    with pytest.raises(IRError):
        check("define void @f() {", SHOWS_ITS_ARGUMENT)


HARD_GUARD = "%sq = mul i32 %n, %n\n  %rare = icmp eq i32 %sq, 1522756\n  br i1 %rare, label %on, label %release\non:"


def test_a_main_that_is_cut_short_leaves_it_to_the_driven_runs():
    main = "define i32 @main() {\nentry:\n  %h = call ptr @f(i32 1)\n  br label %spin\nspin:\n  br label %spin\n}"
    text = coroutine(resumed="call void @show(i32 %n)", rest=main)
    assert "(main until it was stopped), which reach 1 of 1 suspend" in check(text, opt_split(text), steps=9000).message
    text = coroutine(HARD_GUARD, "call void @show(i32 %n)", rest=main)
    assert check(text, opt_split(text), steps=9000).gap is Gap.OUT_OF_STEPS


def test_a_main_vouches_for_an_unreached_suspend_only_with_values_of_its_own():
    for value, verdict in (("add i32 1, 1", "same"), ("call i32 @ask()", "inconclusive")):
        main = f"define i32 @main() {{\n  %n = {value}\n  %h = call ptr @f(i32 %n)\n  ret i32 0\n}}"
        text = coroutine(HARD_GUARD, "call void @show(i32 %n)", rest=main)
        assert check(text, opt_split(text)).verdict == verdict


def test_a_main_that_copies_made_up_bytes_does_not_vouch():
    main = """
        @setting = external global i32
        define i32 @main() {
          %copy = alloca i32
          call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @setting, i64 4, i1 false)
          %n = load i32, ptr %copy
          %h = call ptr @f(i32 %n)
          ret i32 0
        }"""
    text = coroutine(HARD_GUARD, "call void @show(i32 %n)", rest=textwrap.dedent(main))
    assert check(text, opt_split(text)).gap is Gap.SUSPEND_NOT_REACHED


def test_a_suspend_that_no_value_was_found_for_is_not_the_same():
    text = coroutine(HARD_GUARD, "call void @show(i32 %n)")
    verdict = check(text, opt_split(text))
    assert (verdict.verdict, verdict.gap) == ("inconclusive", Gap.SUSPEND_NOT_REACHED)
    assert "on line 12 of the input" in verdict.message


def test_a_suspend_that_nothing_leads_to_does_not_count():
    guard = "%ready = call i1 @is_ready()\n  br i1 %ready, label %release, label %on\non:"
    text = coroutine(start=guard, rest="define i1 @is_ready() {\n  ret i1 true\n}")
    assert check(text, opt_split(text)).verdict == "same"


def test_after_an_optimiser_a_frame_that_nobody_can_reach_is_not_resumed():
    text = SHOWS_ITS_ARGUMENT.replace("ret ptr %handle", "ret ptr null")
    assert check(text, opt_split(text)).verdict == "same"
    assert check(text, opt_split(text), optimised=True).gap is Gap.NEVER_RESUMED


def test_a_comment_does_not_make_an_output_optimised():
    text = SHOWS_ITS_ARGUMENT.replace("ret ptr %handle", "ret ptr null")
    assert check(text, opt_split(text) + "; local_unnamed_addr\n").verdict == "same"


def test_resuming_itself_does_not_excuse_running_into_unreachable():
    start = "%save = call token @llvm.coro.save(ptr %handle)\n  call void @llvm.coro.resume(ptr %handle)"
    text = coroutine(start, "call void @show(i32 %n)").replace("suspend(token none", "suspend(token %save")
    assert check(text, opt_split(text)).verdict == "same"
    output = broken(opt_split(text), "@f", r"call void @show.*", "unreachable\nrest:")
    assert check(text, output).signature == "undefined-behaviour/unreachable"


def test_a_single_pass_is_noticed_by_what_it_does_to_ordinary_functions():
    folded = "define i32 @three() {\n  %three = call i32 @abs(i32 -3)\n  ret i32 %three\n}\ndeclare i32 @abs(i32)"
    text = coroutine(resumed="%v = call i32 @three()\n  call void @show(i32 %v)", rest=folded)
    output = opt(opt_split(text), "-passes=instcombine").stdout
    assert check(text, output).gap is Gap.FREEDOM
    assert check(text, output, optimised=False).verdict == "different"


def test_an_optimiser_may_drop_a_volatile_access_to_a_local_but_not_one_to_a_global():
    for place, verdict in (("%x", "same"), ("@g", "different")):
        resumed = f"store volatile i32 1, ptr {place}"
        text = coroutine(early="%x = alloca i32", resumed=resumed, rest="@g = internal global i32 0")
        output = broken(opt_split(text), "@f.resume", "store volatile", "store")
        assert check(text, output).verdict == "different"
        assert check(text, output, optimised=True).verdict == verdict
