"""Campaigns and reductions in C++, through the pages and the API."""

import pytest

from tests.reduce.cpp.test_reducing import DIFFERS
from triage.cases import handover, reviews
from triage.cases.campaigns import trials
from triage.cases.history import toolchains
from triage.cases.models import Campaign, Reduction
from triage.clang.flags import Flags
from triage.clang.unit import Unit
from triage.generate.cpp import WEIGHTS, Feature
from triage.generate.cpp.builds import Build
from triage.generate.cpp.features import favouring


@pytest.fixture
def two_versions(store, monkeypatch):
    columns = [toolchains.named("opt-19"), toolchains.named("opt-22")]
    monkeypatch.setattr(toolchains, "columns", lambda **options: columns)


def start(client, **wanted):
    return client.post("/api/campaigns", {"programs": ["cpp"], **wanted}, content_type="application/json")


def test_a_right_program_passes_on_every_target(store, client):
    started = start(client, first_seed=2, last_seed=2).json()
    store.work()
    ended = client.get(f"/api/campaigns/{started['id']}").json()
    assert [ended[key] for key in ("status", "tried", "failed", "undecided", "finds")] == ["finished", 1, 0, 0, []]
    assert set(ended["features"]) == set(Feature)


def test_a_wrong_output_is_dated_reduced_and_reported_as_cpp(store, two_versions, client, monkeypatch):
    build = Build(Unit("a.cpp", DIFFERS, Flags(("-std=c++20", "-O0"))), "8\n9\n")
    monkeypatch.setattr(trials, "builds", lambda program, seed: [build])
    start(client, first_seed=0, last_seed=0)
    store.work()

    found = Campaign.objects.get().discoveries.get()
    assert (found.signature, found.last_good) == ("miscompile: front-end/other-output", 19)
    small = found.reduction.result
    assert small.name == "a.reduced.cpp" and "twice" not in small.source.text
    assert (reviews.expected_of(small), small.timeline) == ("9\n", found.case.timeline)
    report = handover.markdown_report(found.case).text
    assert small.source.text in report and "./a.out" in report
    assert "With clang 19 the program prints this" in report and "With clang 22 the program prints this" in report
    assert "-O0" in client.get(found.campaign.get_absolute_url()).content.decode()


def test_the_page_reduces_a_change_that_nobody_has_decided(store, two_versions, client):
    case = store.run(DIFFERS, name="a.cpp", on=None, flags="-O0")
    run = case.runs.get(implementation__name="opt-22")
    assert f"/runs/{run.pk}/reduce/" in client.get(case.get_absolute_url()).content.decode()
    page = client.post(f"/runs/{run.pk}/reduce/").url
    store.work()
    assert [each.group for each in Reduction.objects.get().result.runs.order_by("implementation__name")] == ["A", "B"]
    assert "a.reduced.cpp" in client.get(f"{page}?download").headers["Content-Disposition"]


def test_a_campaign_runs_until_it_is_stopped(store, client):
    page = client.post("/hunt/?cpp", {"implementations": ["opt-22"], "minutes": "10", "until_stopped": "on"}).url
    assert "C++; seeds from 0, until it is stopped" in client.get(page).content.decode()
    campaign = Campaign.objects.get()
    assert client.post(f"/api/campaigns/{campaign.pk}/stop").json()["status"] == "stopped"
    assert client.post(f"/api/campaigns/{campaign.pk}/resume").json()["status"] == "running"
    assert client.get("/api/campaigns").json()["count"] == 1


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        ({"programs": ["cpp", "switch"]}, "either C++ or IR"),
        ({"implementations": ["opt-22", "splitter"]}, "splitter has no clang"),
        ({"until_stopped": True, "minutes": 3}, "no time limit"),
    ],
)
def test_an_impossible_campaign_is_refused(store, client, wanted, cause):
    answer = start(client, **wanted)
    assert answer.status_code == 400 and cause in answer.json()["error"]["message"]


def test_features_that_find_things_are_drawn_more_often():
    assert favouring({}) == favouring({Feature.LOOPS: (50, 0.0)}) == {}
    weights = favouring({Feature.LOOPS: (50, 0.0), Feature.NEW: (50, 0.0), Feature.ALLOCATOR: (50, 2.0)})
    assert list(weights) == [Feature.ALLOCATOR]
    assert WEIGHTS[Feature.ALLOCATOR] < weights[Feature.ALLOCATOR] <= 3 * WEIGHTS[Feature.ALLOCATOR]
