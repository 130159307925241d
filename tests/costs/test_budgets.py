import pytest

from triage.costs.budgets import Budgets
from triage.costs.changes import ChangeKind, CostChange, changes
from triage.costs.records import Calls, Cost, Place, Transfers
from triage.report import summary

HERE = Place("a.cpp", 1)


def cost(**facts):
    return Cost(**{"key": "k", "symbol": "f", "name": "f()", "place": HERE, "frame_size": 100, **facts})


def kinds(old, new):
    return [change.kind for change in changes([old], [new])]


@pytest.mark.parametrize(("budget", "fails"), [("", False), ("8", False), ("7", True), ("8%", False), ("7.5%", True)])
def test_a_frame_may_grow_up_to_its_budget(budget, fails):
    assert bool(Budgets(budget).exceeded_by(list(changes([cost()], [cost(frame_size=108)])))) is fails


def test_a_tail_call_is_lost_only_where_a_plain_call_comes_in_its_place():
    assert kinds(cost(transfers=Transfers(2, 0)), cost(transfers=Transfers(1, 0))) == []
    assert kinds(cost(transfers=Transfers(2, 0)), cost(transfers=Transfers(2, 1))) == []
    lost = list(changes([cost(transfers=Transfers(2, 0))], [cost(transfers=Transfers(1, 1))]))
    assert lost[0].cause.startswith("1 of its 2 symmetric transfers is no longer") and Budgets().exceeded_by(lost)


def test_an_elision_that_moves_to_another_function_is_not_lost():
    inner, outer = Calls("inner()", HERE, (HERE,), elided=1), Calls("outer()", HERE, elided=1)
    assert kinds(cost(calls=(inner,)), cost(calls=(outer,))) == []
    lost = list(changes([cost(calls=(inner, outer))], [cost(calls=(Calls("inner()", HERE, (HERE,), allocations=1),))]))
    assert [change.caller for change in lost] == ["inner()"]
    assert [bool(Budgets("", most).exceeded_by(lost)) for most in (None, 0, 1)] == [False, True, False]


def test_a_coroutine_is_known_by_its_place_when_its_symbol_changes():
    assert kinds(cost(symbol="$_0"), cost(symbol="$_1", frame_size=90)) == [ChangeKind.FRAME_SHRANK]


def test_the_summary_fits_a_comment_and_keeps_names_as_text():
    name = "operator|(`@team <b>\n" + "x" * 5000
    change = CostChange(ChangeKind.FRAME_GREW, "k", name, Place(name, 1), 1, 2, 1, "; ".join(["`y|`"] * 500))
    costs = [summary.CostRow(each, 2, False) for each in (change, change._replace(kind=ChangeKind.FRAME_SHRANK))] * 500
    text = summary.render(
        ("a", "b"), "Verdict.", [], [summary.FaultRow("fixed", name, "crash", "ok", name)] * 500, costs
    )
    assert len(text) < 65_536 and "And 480 more." in text
    for line in text.splitlines():
        assert line.count("`") % 2 == 0 and "@team" not in "".join(line.split("`")[::2])
        assert line.replace("\\|", "").count("|") in (0, 4, 6)
