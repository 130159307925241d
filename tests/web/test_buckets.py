"""Several people on one bucket, through the page and the API."""

import re

import pytest

from triage.accounts.models import Account
from triage.cases import buckets
from triage.cases.models import Bucket, Campaign, Note


@pytest.fixture
def bucket(db):
    return Bucket.objects.create(title="Old")


def form_of(response):
    return dict(re.findall(r'<input [^>]*name="(was_\w+|title|csrfmiddlewaretoken)" value="([^"]*)"', response.text))


def test_two_changes_of_one_field_are_a_conflict_until_the_second_is_saved_again(client, bucket):
    address = bucket.get_absolute_url()
    form = form_of(client.get(address))
    buckets.describe(bucket, {"title": "Theirs"})
    refused = client.post(address, {**form, "title": "Mine", "note": "Kept"})
    assert "someone has set the title to “Theirs”" in refused.text and ">Kept</textarea>" in refused.text
    assert (Bucket.objects.get().title, Note.objects.count()) == ("Theirs", 0)
    client.post(address, form_of(refused))
    assert Bucket.objects.get().title == "Mine"


def test_a_page_from_before_a_merge_does_not_rename_the_other_bucket(client, bucket):
    form, target = form_of(client.get(bucket.get_absolute_url())), Bucket.objects.create(title="Target")
    buckets.merge(bucket, target)
    assert "was merged into this one" in client.post(bucket.get_absolute_url(), {**form, "title": "Mine"}).text
    assert Bucket.objects.get().title == "Target"


def test_a_form_that_is_sent_twice_is_acted_on_once(store, client, bucket):
    token = {"csrfmiddlewaretoken": form_of(client.get(bucket.get_absolute_url()))["csrfmiddlewaretoken"]}
    for text in ("Once", "Once", "Another"):
        client.post(bucket.get_absolute_url(), {**token, "note": text})
    hunts = {client.post("/hunt/", {**token, "implementations": "splitter", "variants": "switch"}).url for _ in "12"}
    assert [note.text for note in Note.objects.all()] == ["Once", "Another"]
    assert hunts == {Campaign.objects.get().get_absolute_url()}


def test_the_api_makes_the_same_changes_and_names_who_did(client, bucket):
    tokens = {name: Account.objects.create(username=name).issue_token("tests") for name in ("one", "other")}

    def call(method, path, body=None, who="one"):
        headers = {"Authorization": f"Bearer {tokens[who]}"}
        return getattr(client, method)(f"/api/{path}", body, content_type="application/json", headers=headers)

    here, target = f"buckets/{bucket.pk}", Bucket.objects.create(title="Target")
    call("patch", here, {"status": "fixed", "fixed_in": 22, "upstream_url": "http://tracker/issues/5"})
    changed = call("patch", here, {"title": "New"}, who="other").json()
    assert (changed["title"], changed["fixed_in"]) == ("New", 22)
    assert [changed["history"][0][name] for name in ("author", "before", "after")] == ["other", "Old", "New"]
    assert call("patch", here, {"upstream_url": "javascript:alert(1)"}).status_code == 400
    assert call("post", f"{here}/split", {"cases": []}).status_code == 400

    note = f"notes/{call('post', f'{here}/notes', {'text': 'Mine'}).json()['id']}"
    assert call("patch", note, {"text": "Not yours"}, who="other").status_code == 403
    assert call("patch", note, {"text": "Edited"}).json()["edited_at"]

    merged = call("post", f"{here}/merge", {"into": target.pk}).json()
    assert (merged["merged"][0]["status"], merged["notes"][0]["text"]) == ("fixed", "Edited")
    assert call("get", here).json()["id"] == call("get", "buckets?q=new").json()["items"][0]["id"] == target.pk
    assert call("post", f"{here}/unmerge").json()["id"] == bucket.pk
    assert call("delete", note).status_code == 204 and not Note.objects.exists()


def test_a_search_follows_merges_with_no_query_for_each(bucket, django_assert_max_num_queries):
    middle = Bucket.objects.create(title="Middle", merged_into=bucket)
    Bucket.objects.bulk_create(Bucket(title="Sought", merged_into=middle) for _ in range(20))
    with django_assert_max_num_queries(4):
        assert list(buckets.matching("sought")) == [bucket]
