import html
import re

import pytest

from triage.cases.models import CachedAnswer
from triage.cases.storage import deletion
from triage.sandbox import children
from triage.sandbox.errors import ChildTimeout

REPORT = "async_exceptions.llvm19.ll"
FRAGMENT = {"HX-Request": "true"}


@pytest.fixture
def case(store):
    return store.run(REPORT, on=["splitter", "opt-21", "opt-22"], oracle=False)


def test_the_page_suggests_a_pair_and_keeps_what_it_worked_out(case, read, monkeypatch):
    page = read(f"/cases/{case.pk}/compare/")
    assert "opt-22 and splitter differ in 4 functions: opt-22's task consume(owner<int>) is invalid" in page
    assert page.index("differ in") < page.index("Coroutines") < page.index("Canonical diff")

    monkeypatch.delattr(children, "call")
    assert page.partition("differ in")[2] in read(f"/cases/{case.pk}/compare/?a=opt-22&b=splitter")
    deletion.delete_case(case)
    assert not CachedAnswer.objects.exists()


def test_two_outputs_that_are_broken_alike_are_the_same(case, read):
    page = read(f"/cases/{case.pk}/compare/?a=opt-21&b=opt-22")
    assert "opt-21 and opt-22 are the same" in page and page.count("Instruction does not dominate all uses!") == 2


@pytest.mark.parametrize("options", ["", "&unified=1", "&raw=1"])
def test_following_every_link_for_more_gives_each_row_once(case, client, options):
    pages = [client.get(f"/cases/{case.pk}/compare/?a=opt-22&b=splitter{options}").text]
    for page in pages:
        addresses = re.findall(r'hx-get="([^"]*/rows/[^"]*)"', page)
        pages += [client.get(html.unescape(address), headers=FRAGMENT).text for address in addresses]
    ids = re.findall(r'<tr id="(\w+)-(\d+)"', "".join(pages))
    for key in {key for key, _ in ids}:
        numbers = sorted(int(number) for each, number in ids if each == key)
        assert numbers == list(range(1, len(numbers) + 1))
    assert len(ids) > 300


def test_the_splitters_reason_stands_beside_a_value_that_is_placed_differently(store, read):
    case = store.run("lifetime-restarted-in-one-block.ll", on=["splitter", "opt-22"], oracle=False)
    decisions = case.runs.get(implementation__name="splitter").details.explanations[0].decisions
    page = read(f"/cases/{case.pk}/compare/?a=opt-22&b=splitter")
    assert "not in the frame" in page
    assert any(f"Has a slot only in splitter. Frame: {decision.reason}" in page for decision in decisions)


def test_states_without_a_comparison_say_what_to_do(store, client, read, monkeypatch):
    case = store.add(REPORT, on=["splitter", "opt-22"], oracle=False)
    poll = {**FRAGMENT, "HX-Trigger": "awaiting-runs"}
    assert "Waiting for two runs" in read(f"/cases/{case.pk}/compare/")
    assert client.get(f"/cases/{case.pk}/compare/", headers=poll).status_code == 204
    read(f"/cases/{case.pk}/compare/?a=nonsense&b=splitter", status=404)
    store.work()
    assert client.get(f"/cases/{case.pk}/compare/", headers=poll).headers["HX-Refresh"] == "true"
    assert "differ" in read(f"/cases/{case.pk}/compare/?in=nothing&row=-1&page=x")

    def too_slow(*arguments):
        raise ChildTimeout("no answer in 60 s")

    monkeypatch.setattr(children, "call", too_slow)
    assert "cannot be compared: no answer in 60 s. Try the raw diff" in read(
        f"/cases/{case.pk}/compare/?a=splitter&b=opt-22"
    )


def test_the_explanation_has_both_faults_and_the_pass(case, read):
    run = case.runs.get(implementation__name="opt-22")
    page = read(f"/runs/{run.pk}/explanation/")
    assert "The pass that broke the module is coro-split" in page
    assert "That path never reaches coro.begin" in page
    assert "must go to one place" in page
    last = run.details.failures[-1]
    assert "In task consume(owner<int>) .cleanup" in read(f"/runs/{run.pk}/explanation/?line={last.line}")


def test_names_stay_text_in_diffs_and_graphs(store, client, markup):
    from tests.llvm import CORPUS

    name = markup.replace('"', "\\22")
    text = (CORPUS / "cases" / "funclet-cleanup-shared-across-begin.ll").read_text()
    for label in re.findall(r"(?m)^([\w.]+):", text):
        text = re.sub(
            rf"(?m)(^|%){re.escape(label)}(?![\w.])", lambda found, label=label: f'{found[1]}"{name}{label}"', text
        )
    case = store.run(text, on=["splitter", "opt-22"], oracle=False)
    run = case.runs.get(implementation__name="opt-22")
    for address in (f"/cases/{case.pk}/compare/", f"/cases/{case.pk}/compare/?raw=1", f"/runs/{run.pk}/explanation/"):
        page = client.get(address).text
        assert "&lt;script&gt;" in page and "<script>alert" not in page and "<img src=x" not in page


def test_the_api_gives_the_same_comparison(case, client):
    answer = client.get(f"/api/cases/{case.pk}/comparison?a=opt-22&b=splitter").json()
    assert (answer["same"], len(answer["diffs"]), answer["coroutines"][0]["a"]["frame"]["size"]) == (False, 4, 40)
    assert client.get(f"/api/cases/{case.pk}/comparison?a=opt-15&b=splitter").json()["error"]["code"] == "not-found"
