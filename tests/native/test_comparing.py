import pytest

from triage.native.comparing import compare
from triage.native.values import MOST_KEPT, NativeProgram, NativeTrial, Sample, Tolerances, kept

CRASH = Sample("", "is ended by SIGSEGV", "signal")
REPORT = Sample("", "draws a report from AddressSanitizer: heap-use-after-free", "sanitizer")
HANG = Sample("", "is not finished after 60 s", "limit")


def program(*runs, seconds=0.1):
    samples = (Sample(each, "exits with status 0") if isinstance(each, str) else each for each in runs)
    return NativeProgram(tuple(samples), 3, seconds)


@pytest.mark.parametrize(
    ("ours", "reference", "expected", "verdict"),
    [
        (["a\n"], ["a\n"], None, "same"),
        (["a\n"], ["b\n"], None, "different"),
        (["a\n"], ["a\nb\n"], None, "different"),
        (["a\nb\n"], ["a\n"], None, "different"),
        (["a\n"], [], None, "inconclusive"),
        ([Sample("a\n", "exits with status 1")], ["a\n"], None, "different"),
        # What varies
        (["0x1\na\n", "0x2\na\n"], ["0x3\na\n", "0x4\na\n"], None, "same"),
        (["0x1\nb\n", "0x2\nb\n"], ["0x3\na\n", "0x4\na\n"], None, "different"),
        (["17\n", "93\n"], ["1\n"], None, "different"),
        (["1\n", "93\n"], ["1\n"], None, "inconclusive"),
        (["a\nx\ny\nz\n"], ["a\nb\n", "a\nc\nd\n"], None, "same"),
        # Crashes, reports and limits
        ([CRASH], ["a\n"], None, "different"),
        (["a\n"], [CRASH], None, "inconclusive"),
        ([REPORT], ["a\n"], None, "different"),
        ([REPORT], [REPORT], None, "inconclusive"),
        ([REPORT], [REPORT], "a\n", "inconclusive"),
        ([HANG], [HANG], "a\n", "inconclusive"),
        ([Sample("", "tries", "refused")], ["a\n"], "a\n", "inconclusive"),
        # An expected output
        (["a\n"], ["b\n"], "a  \r\n\n", "same"),
        (["b\n"], ["b\n"], "a\n", "different"),
        (["b\n"], [], "a\n", "different"),
        ([CRASH], [CRASH], "a\n", "different"),
        ([Sample("a\n", "is ended by SIGSEGV", "signal")], ["a\n"], "a\n", "different"),
        (["0x1\n", "0x2\n"], ["0x3\n", "0x4\n"], "0x5\n", "inconclusive"),
    ],
)
def test_verdicts(ours, reference, expected, verdict):
    assert compare(NativeTrial(program(*ours), program(*reference)), expected).verdict == verdict


@pytest.mark.parametrize(("seconds", "verdict"), [(0.1, "different"), (30, "inconclusive")])
def test_a_hang_counts_only_beside_a_quick_reference(seconds, verdict):
    assert compare(NativeTrial(program(HANG, seconds=60), program("a\n", seconds=seconds)), None).verdict == verdict


@pytest.mark.parametrize(
    ("tolerances", "allowed", "wrong"),
    [
        (Tolerances(order=True), "b 2\na 1\n", "a 1\nb 3\n"),
        (Tolerances(numbers="it reads a clock"), "a 1.5\nb 0\n", "a 1\nc 2\n"),
        (Tolerances(allocations=True), "b 2\n", CRASH),
    ],
)
def test_what_a_right_compiler_may_change_is_not_blamed(tolerances, allowed, wrong):
    verdicts = [
        compare(NativeTrial(program(each), program("a 1\nb 2\n"), tolerances=tolerances), None)
        for each in (allowed, wrong)
    ]
    assert [each.verdict for each in verdicts] == ["inconclusive", "different"]


def test_the_end_of_a_long_output_counts():
    long = "line\n" * MOST_KEPT
    ours = NativeTrial(program(kept(long + "a\n")))
    assert [compare(ours, long + end).verdict for end in "ab"] == ["same", "different"]


def test_programs_that_differ_only_in_what_varies_have_one_label():
    one, other = program("0x1\na\n", "0x2\na\n"), program("0x3\na\n", "0x4\na\n")
    assert one.behaviour.label == other.behaviour.label != program("0x1\nb\n", "0x2\nb\n").behaviour.label
    assert program("a\n", CRASH).behaviour.label == ""


@pytest.mark.parametrize(
    "runs", [["a\n17\n", "a\n93\n"], [Sample("a\n0\n", "is ended by SIGSEGV", "signal")], [HANG]], ids=str
)
def test_another_version_shows_that_what_is_expected_can_be_had(runs):
    trial = NativeTrial(program(*runs, seconds=60), program(*runs, seconds=60))
    assert compare(trial, "a\n0\n").verdict != "different"
    finding = compare(trial, "a\n0\n", [program("a\n0\n")])
    assert (finding.verdict, finding.is_in_the_ir) == ("different", True)


def test_an_expected_order_holds_for_threads_that_never_vary():
    trial = NativeTrial(program("b\na\n"), program("a\nb\n"), tolerances=Tolerances(order=True))
    assert compare(trial, "a\nb\n").verdict == "different"
