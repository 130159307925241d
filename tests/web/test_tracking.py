"""The matrix, buckets and toolchains."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.cases.test_timeline import seen_from_15
from triage.cases.history import regressions, toolchains
from triage.cases.history.timeline import timeline, with_programs
from triage.cases.models import Bucket, Case, Fault
from triage.web.views import matrix

FIXED = "alloca-in-stack-address-space.ll"
ALWAYS = "funclet-cleanup-shared-across-begin.ll"
HEALTHY = "alias-gep-before-begin.ll"
VERSIONS = {"on": ["opt-17", "opt-18"], "oracle": False}


@pytest.fixture
def cases(store):
    return {name: store.run(name, **VERSIONS) for name in (FIXED, ALWAYS, HEALTHY)}


def copy_of(store, case, number):
    return store.run(f"{case.input.text}\n@copy = global i32 {number}\n", name=f"copy-{number}.ll", **VERSIONS)


def test_the_matrix_is_searched_and_filtered(cases, client):
    def shown(query):
        return set(re.findall(r'<a id="case-\d+"[^>]*>([^<]*)', client.get(f"/?{query}").text))

    assert shown("") == {FIXED, ALWAYS, HEALTHY}
    assert shown("q=ALIAS+begin") == {HEALTHY}
    assert shown("q=dominate") == {ALWAYS}
    assert shown(f"q=%23{cases[HEALTHY].pk}") == {HEALTHY}
    assert shown("q=%25") == set()
    assert shown("status=fixed") == {FIXED}
    assert shown("status=passing") == {HEALTHY}
    assert shown("outcome=invalid-output") == {FIXED, ALWAYS}
    assert shown("outcome=invalid-output&implementation=opt-18") == {ALWAYS}
    assert shown("implementation=opt-18") == {ALWAYS}


def test_a_mended_regression_is_found_and_a_version_is_no_cases_number(store, client):
    empty = store.add(HEALTHY, on=[]).input
    for number, from_15 in enumerate([".IIII...", "....I...", ".....II.", "III....."], 17):
        story = timeline(seen_from_15(from_15))
        if number == 19:
            story = with_programs(story, [], [], fault_line=7)
        facts = {"trend": story.trend, "timeline": story.sentence, "events": dict(story.events)}
        Case.objects.create(pk=number + 900, digest=number, name="x", input=empty, **facts)

    def found(**query):
        return {case["id"] - 900 for case in client.get("/api/cases", query).json()["items"]}

    assert found(status="regressed") == {17, 18, 19}
    assert found(q="Fixed in 20") == {17, 18}
    assert found(q="regressed in 19") == found(q="broken only in 19") == {18}
    assert found(status="input-fault") == {19}  # though it also fails
    assert (found(q="fixed 920"), found(q="920"), found(q="fixed #920")) == (set(), {20}, {20})


def test_paging_keeps_the_filter(cases, client, monkeypatch):
    monkeypatch.setattr(matrix, "CASES_PER_PAGE", 1)
    assert 'href="?status=failing&amp;page=2"' in client.get("/?status=failing").text


def test_empty_pages_say_what_to_do(store, read):
    assert "There are no cases yet. Drop a reproducer" in read("/")
    assert "No case matches" in read("/?q=x")
    assert "Drop a reproducer" in read("/buckets/")
    assert "Drop a reproducer" in read("/toolchains/")
    assert "No stored case has a result on both" in read("/toolchains/compare/")
    assert "no implementation called 'x'" in read("/toolchains/compare/?base=x", status=404)


def test_two_toolchains_are_compared_both_ways(cases, read):
    assert "opt-17 breaks 1 case that passes on opt-18" in read("/toolchains/compare/?base=opt-18&candidate=opt-17")
    page = read("/toolchains/compare/?base=opt-17&candidate=opt-18&change=fixed")
    assert "No regression, and opt-18 fixes 1 case." in page
    assert FIXED in page
    assert ALWAYS not in page


def test_the_charts_bars_are_in_proportion(cases, client):
    bars = re.findall(
        r'aria-label="(opt-\d+): (\d+) invalid-output">.*?width="([\d.]+)%"', client.get("/toolchains/").text
    )
    assert bars == [("opt-17", "2", "100.0"), ("opt-18", "1", "50.0")]


def test_a_bucket_is_described_noted_split_and_merged(store, cases, client, read):
    other = copy_of(store, cases[ALWAYS], 1)
    bucket = other.faults.first().bucket
    address = bucket.get_absolute_url()
    described = {"title": "Shared cleanup", "status": "fixed", "upstream_url": "https://tracker.example/1"}
    client.post(address, {"action": "describe", **described})
    client.post(address, {"action": "note", "note": "Seen with /EHa only."})
    assert "Shared cleanup" in read("/buckets/?status=fixed&q=shared")
    assert "fixed in 19" in read(address)
    assert "Seen with /EHa only." in read(address)

    new = client.post(
        address, {"action": "split", "fault": other.faults.get(bucket=bucket).pk, "new_title": "Apart"}
    ).url
    assert other.name in read(new)
    assert other.name not in read(address)
    assert client.post(new, {"action": "merge", "into": f"#{bucket.pk}"}).url == address
    assert other.name in read(address)


@pytest.mark.parametrize(
    ("form", "problem"),
    [
        ({"action": "describe", "status": "open", "upstream_url": "javascript:alert(1)"}, "http or https"),
        ({"action": "describe", "status": "fixed", "fixed_in": "17"}, "still fails in LLVM 18"),
        ({"action": "merge", "into": "9" * 40}, "no bucket with that number"),
        ({"action": "split"}, "Choose some"),
        ({"action": "split", "fault": "9" * 40}, "less than"),
        ({"status": "open", "fixed_in": "23"}, "set the status to fixed as well"),
    ],
)
def test_a_refused_change_changes_nothing_and_keeps_what_was_typed(store, client, form, problem):
    bucket = store.run(ALWAYS, **VERSIONS).faults.first().bucket
    response = client.post(bucket.get_absolute_url(), {"title": "My title", **form})
    assert response.status_code == 422
    assert problem in response.text
    assert 'value="My title"' in response.text
    assert Bucket.objects.get(pk=bucket.pk).title == bucket.title


def test_no_page_makes_more_queries_for_more_cases(store, cases, client):
    case = cases[ALWAYS]
    bucket = case.faults.first().bucket_id
    pair = "?base=opt-18&candidate=opt-17"
    addresses = [
        *("/", "/?q=dominate&outcome=failure", f"/cases/{case.pk}/", f"/runs/{case.runs.first().pk}/"),
        *("/buckets/", f"/buckets/{bucket}/", "/toolchains/", f"/toolchains/compare/{pair}"),
        *("/api/cases", "/api/buckets", f"/api/buckets/{bucket}/cases", f"/api/regressions{pair}"),
    ]

    def queries(address):
        regressions.compare(toolchains.named("opt-18"), toolchains.named("opt-17"))  # outputs are compared only once
        with CaptureQueriesContext(connection) as made:
            assert client.get(address).status_code == 200
        return len(made)

    before = {address: queries(address) for address in addresses}
    for number in range(3):
        copy_of(store, case, number)
        moved = copy_of(store, cases[FIXED], number)
        Fault.objects.filter(case=moved).update(bucket=Bucket.objects.create(title=moved.name))
    assert {address: queries(address) for address in addresses} == before
