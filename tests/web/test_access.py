"""On loopback there is no login, and yet no other site gets in."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from triage.cases.models import Case

MODULE = "define void @f() {\n  ret void\n}\n"
OTHER_SITES = [
    {"Sec-Fetch-Site": "cross-site", "Origin": "https://other.example"},
    {"Sec-Fetch-Site": "same-site", "Origin": "http://testserver:3000"},
    {"Sec-Fetch-Site": "cross-site"},
    {"Origin": "http://other.example"},
    {"Origin": "null"},
]


def upload(client, address="/api/cases", **headers):
    return client.post(address, {"file": SimpleUploadedFile("f.ll", MODULE.encode())}, headers=headers)


@pytest.mark.parametrize("headers", OTHER_SITES)
def test_another_site_can_neither_upload_nor_change_nor_read(store, client, headers):
    case = store.add("alias-gep-before-begin.ll")
    answers = [
        upload(client, **headers),
        upload(client, "/cases/new/", **headers),
        client.delete(f"/api/cases/{case.pk}", headers=headers),
        client.post(f"/cases/{case.pk}/delete/", headers={**headers, "Sec-Fetch-Dest": "document"}),
        client.get(f"/api/cases/{case.pk}/input", headers={**headers, "Sec-Fetch-Dest": "script"}),
        client.get(f"/cases/{case.pk}/", headers={**headers, "Sec-Fetch-Dest": "iframe"}),
    ]
    assert [answer.status_code for answer in answers] == [403] * 6
    assert answers[0].json()["error"]["code"] == "cross-site"
    assert list(Case.objects.all()) == [case]


def test_a_link_in_a_bug_report_opens(store, client):
    assert client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}).status_code == 200


@pytest.mark.parametrize("headers", [{}, {"Sec-Fetch-Site": "same-origin"}, {"Origin": "http://testserver"}])
def test_a_script_and_our_own_pages_need_no_token_for_the_api(store, headers):
    assert upload(Client(enforce_csrf_checks=True), **headers).status_code == 201


def test_a_form_without_its_token_is_refused_in_words(store):
    response = upload(Client(enforce_csrf_checks=True), "/cases/new/")
    assert response.status_code == 403
    assert b"This form has expired" in response.content


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example:8000", "not a host"])
def test_a_foreign_host_name_gets_nothing(client, host):
    response = client.get("/", headers={"Host": host})
    assert response.status_code == 400
    assert b"COROTRIAGE_ALLOWED_HOSTS" in response.content
    assert not response.cookies


def test_an_oversize_body_is_refused_by_its_header(client, settings):
    length = str(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
    response = client.generic("POST", "/api/cases", b"never read", CONTENT_LENGTH=length)
    assert (response.status_code, response.json()["error"]["code"]) == (413, "too-large")
    assert "128 MB" in response.json()["error"]["message"]


def test_pages_allow_nothing_inline_and_nothing_from_elsewhere(store, client):
    headers = client.get("/").headers
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert headers["Cross-Origin-Resource-Policy"] == "same-origin"
    assert "private" in headers["Cache-Control"]
