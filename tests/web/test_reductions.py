from django.db import connection
from django.test.utils import CaptureQueriesContext

from triage.cases import reductions
from triage.cases.history import toolchains
from triage.cases.models import Reduction

FAILING = "dynamic-alloca-between-suspends.ll"


def start(client, case, **wanted):
    return client.post(f"/api/cases/{case.pk}/reductions", wanted, content_type="application/json")


def test_the_api_starts_follows_and_downloads_a_reduction(store, client):
    case = store.run(FAILING, on=["opt-22"])
    started = start(client, case, implementation="opt-22").json()
    assert (started["status"], started["done"], started["result"]) == ("waiting", False, None)

    store.worker.attempt(Reduction.objects.get())
    finished = client.get(f"/api/reductions/{started['id']}").json()
    assert (finished["status"], finished["case"], finished["implementation"]) == ("finished", case.pk, "opt-22")
    assert client.get(f"/api/cases/{case.pk}/reductions").json()["items"] == [finished]
    assert client.get(f"/api/cases/{finished['result']}").json()["parent"] == case.pk
    assert client.get(f"/api/reductions/{started['id']}/best").getvalue().count(b"\n") == finished["lines"]
    assert client.post(f"/api/reductions/{started['id']}/cancel").json() == finished


def test_the_api_says_why_there_is_nothing_to_reduce(store, client):
    case = store.run("alias-gep-before-begin.ll", on=["opt-22"], oracle=False)
    refusal = start(client, case, implementation="opt-22")
    assert (refusal.status_code, refusal.json()["error"]["code"]) == (409, "nothing-to-reduce")
    assert start(client, case, implementation="opt-3").status_code == 404
    assert start(client, case).status_code == 400


def test_the_page_cancels_and_continues(store, client, read):
    run = store.run(FAILING, on=["opt-22"]).runs.get()
    address = client.post(f"/runs/{run.pk}/reduce/").url
    assert "Waiting for a worker" in read(address)
    client.post(f"{address}cancel/")
    assert "Cancelled before anything was taken out" in read(address)
    assert "non static allocas yet on opt-22: cancelled" in read(run.case.get_absolute_url())
    client.post(f"{address}continue/")
    assert "Waiting for a worker" in read(address)


def test_a_signature_stays_text(store, client, markup):
    case = store.add(FAILING, on=[])
    reduction = reductions.start(case, toolchains.named("opt-22"), f"verifier: {markup}")
    store.work()
    for address in (reduction.get_absolute_url(), case.get_absolute_url()):
        page = client.get(address).content.decode()
        assert "&lt;script&gt;" in page and "<script>alert" not in page


def test_one_that_took_no_line_out_says_so_and_its_cases_page_loads_no_text_for_it(store, read):
    case = store.add(FAILING, on=[])
    reduction = reductions.start(case, toolchains.named("opt-22"), "verifier: broken")
    Reduction.objects.update(state="done", ending="finished")
    assert f"The result is no shorter: {reduction.lines} lines." in read(reduction.get_absolute_url())

    with CaptureQueriesContext(connection) as queries:
        assert "broken on opt-22: finished" in read(case.get_absolute_url())
    assert not [query for query in queries if "cases_blob" in query["sql"]]
