import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from triage.cases.campaigns import discoveries, lifecycle
from triage.cases.campaigns.trials import DatedFailure
from triage.cases.history import toolchains
from triage.cases.models import Campaign
from triage.generate import generate
from triage.running.results import Signature

FORM = {"implementations": ["opt-22"], "variants": ["switch", "async"], "minutes": "2"}


def test_the_form_starts_a_campaign(store, client, read):
    assert "No campaign yet" in read("/hunt/")
    page = read(client.post("/hunt/", {**FORM, "first_seed": "40"}).url)
    assert "On opt-22: switch ABI, async ABI; seeds from 40, for up to 0:02:00" in page
    assert "No program has been tried yet" in page
    assert "switch, async" in read("/hunt/")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"implementations": []}, "Choose at least one implementation"),
        ({"implementations": ["opt-3"]}, "opt-3 is not one of the available choices"),
        ({"minutes": "soon"}, "Minutes: Enter a number"),
        ({"first_seed": "9", "last_seed": "1"}, "The last seed comes before the first"),
    ],
)
def test_a_refused_form_says_why_and_keeps_what_was_typed(store, client, fields, cause):
    response = client.post("/hunt/", {**FORM, **fields})
    assert response.status_code == 422
    assert cause in response.text
    assert response.context["form"]["variants"].value() == ["switch", "async"]
    assert not Campaign.objects.exists()


def test_a_signature_stays_text(store, client, markup):
    opt, signature = toolchains.named("opt-22"), Signature("verifier", markup)
    with lifecycle.locked(lifecycle.start([opt]).pk) as campaign:
        campaign.hits[signature.key] = 1
        discoveries.keep_if_new(campaign, generate(0), DatedFailure(opt, signature, True, None))
    page = client.get(campaign.get_absolute_url()).text
    assert "&lt;script&gt;" in page and "<script>alert" not in page


def test_the_list_of_campaigns_takes_no_query_for_each(store, client):
    opt = toolchains.named("opt-22")

    def queries_with_one_more(seed):
        with lifecycle.locked(lifecycle.start([opt]).pk) as campaign:
            discoveries.keep_if_new(campaign, generate(seed), DatedFailure(opt, Signature("a", str(seed)), True, None))
        with CaptureQueriesContext(connection) as queries:
            listed = client.get("/api/campaigns").json()["items"]
        assert [[find["signature"] for find in each["finds"]] for each in listed[::-1]] == [
            [f"a: {number}"] for number in range(seed + 1)
        ]
        return len(queries)

    assert queries_with_one_more(0) == queries_with_one_more(1)
