"""Who is wrong, among versions that behave differently."""

from dataclasses import replace

from triage.judging.behaviours import against_expected, conclude, parting
from triage.oracle.behaviour.values import SUCCESS, Behaviour, Misuse, Print, Remark, SourceLine
from triage.oracle.interpreter.halts import FAILED_ASSERTION


def at(line):
    return SourceLine("a.cpp", line, "main()")


def printing(*texts, ending=SUCCESS):
    """The nth piece is printed on line n."""
    return Behaviour.of([Print(text, at(number)) for number, text in enumerate(texts, 1)], ending)


def undefined(author="user", line=9, kind="use of freed memory", **more):
    misuse = Misuse(kind, "reads it after it was freed", "", (Remark(at(line), "here"),), author, **more)
    return replace(Behaviour.of([], misuse.deed, misuse), ended_at=at(line))


OLD, NEW = printing("start\n", "alive ", "1", "\n"), printing("start\nalive 0\n")


def blamed(conclusion):
    return [group.blame and group.blame.signature for group in conclusion.groups]


def test_the_majority_decides_nothing():
    conclusion = conclude([OLD, NEW, NEW, NEW, Behaviour(doubt="unknown")])
    assert conclusion.is_undecided and blamed(conclusion) == [None, None]
    assert [(group.letter, str(group.parting), group.parting.line) for group in conclusion.groups] == [
        ("A", 'prints "alive 1" at a.cpp:3', 2),
        ("B", 'prints "alive 0" at a.cpp:1', 2),
    ]


def test_how_the_output_is_cut_into_calls_does_not_count():
    assert printing("a", "b\n").label == printing("ab\n").label != printing("ab\n", ending="aborts").label


def test_an_expected_output_decides_however_it_was_saved():
    conclusion = conclude([OLD, NEW], "\r\nstart \r\nalive 0")
    assert not conclusion.is_undecided and blamed(conclusion) == ["front-end/other-output", None]
    assert conclusion.groups[0].blame.message == 'The program prints "alive 1" at a.cpp:3, where "alive 0" is expected.'


def test_all_versions_can_be_wrong():
    assert blamed(conclude([OLD, OLD], "alive 0\n")) == ["front-end/other-output"]


def test_an_output_that_is_too_short_or_too_long_says_so():
    assert against_expected(printing("a\n"), "a\nb\n") == 'exits with status 0, where "b" is expected'
    assert against_expected(printing("a\n", "b\n"), "a\n") == 'prints "b" at a.cpp:2, where nothing more is expected'
    assert against_expected(printing("a\n"), "") == 'prints "a" at a.cpp:1, where nothing more is expected'
    assert parting(printing("a\n", ending="aborts"), printing("a\n", "b\n")).deed == "aborts"


def test_an_output_that_a_real_run_may_change_is_not_held_against_the_expected_one():
    assert blamed(conclude([replace(OLD, doubt="it prints an address")], "0x10\n")) == [None]


def test_a_choice_decides():
    assert blamed(conclude([OLD, NEW], chosen=OLD.label)) == [None, "front-end/other-output"]
    assert conclude([OLD, NEW], chosen="of a version that is gone").is_undecided


def test_an_assertion_decides_only_if_some_version_passes_it():
    failing = printing("start\n", ending=FAILED_ASSERTION)
    assert blamed(conclude([failing, NEW])) == ["front-end/assertion", None]
    assert blamed(conclude([failing, printing(ending=FAILED_ASSERTION)])) == [None, None]


def test_undefined_behaviour_in_some_versions_is_theirs():
    conclusion = conclude([NEW, undefined()])
    assert blamed(conclusion) == [None, "front-end/undefined"] and conclusion.input_fault is None


def test_what_other_versions_may_do_unnoticed_decides_nothing():
    conclusion = conclude([NEW, undefined(is_version_bound=True)], "start\nalive 0\n")
    assert conclusion.is_undecided and conclusion.input_fault is None


def test_the_user_is_accused_only_if_every_version_agrees():
    assert conclude([undefined(), undefined(kind="another")]).input_fault.at.line == 9
    assert conclude([undefined()], "expected\n").groups == ()
    for other in (undefined(line=3, kind="another"), undefined("unclear", kind="another")):
        conclusion = conclude([undefined(), other])
        assert conclusion.input_fault is None and not conclusion.groups


def test_clangs_own_misuse_needs_no_other_version():
    assert blamed(conclude([undefined("compiler")])) == ["front-end/undefined"]


def test_long_outputs_differ_beyond_what_is_kept():
    one, other = (printing(*["x\n"] * 5000, last) for last in "ab")
    assert one.label != other.label and one.is_cut_short
    assert "beyond" in parting(one, other).deed and "beyond" in against_expected(one, "x\n" * 5000 + "b")
