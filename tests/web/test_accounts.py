"""With accounts, nothing is public."""

import re
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import get_resolver
from django.utils import timezone

from triage.accounts.models import Account, Token

PASSWORD = "funclets all the way"
MODEL_BACKEND = "django.contrib.auth.backends.ModelBackend"


@pytest.fixture
def member(db, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # the real one is slow by design
    account = Account(username="member")
    account.set_password(PASSWORD)
    account.save()
    return account


def log_in(client, password=PASSWORD, address="/login/", **more):
    return client.post(address, {"username": "member", "password": password}, **more)


def with_token(account):
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {account.issue_token('tests')}"})


def addresses(patterns=None, prefix="/"):
    """One for each route."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        address = prefix + re.sub(r"<[^>]*>", "1", str(pattern.pattern))
        yield from addresses(pattern.url_patterns, address) if hasattr(pattern, "url_patterns") else [address]


def test_a_stranger_gets_only_the_login_page_and_the_health_check(member, client):
    everything = set(addresses())
    assert {"/", "/api/docs", "/api/cases/1/input", "/status/"} < everything
    for address in everything - {"/login/", "/health"}:
        answer = client.get(address)
        assert answer.status_code == 401 if address.startswith("/api/") else answer.url.startswith("/login/?next=")
        assert client.post(address).status_code == client.get(address, headers={"HX-Request": "1"}).status_code == 401
    assert client.get("/health").content == b"ok\n"


def test_a_shared_server_stays_shut_when_its_last_account_goes(db, client, settings):
    settings.SHARED = True
    assert client.get("/api/cases").json()["error"]["code"] == "unauthorized"


@pytest.mark.parametrize(
    "sign",
    [{"HTTP_X_FORWARDED_FOR": "192.0.2.1"}, {"HTTP_FORWARDED": "proto=https"}, {"SERVER_PROTOCOL": "HTTP/1.0"}],
)
def test_a_proxy_does_not_make_a_server_without_accounts_public(db, client, sign):
    assert client.get("/api/cases", **sign).json()["error"]["code"] == "needs-accounts"


def test_a_login_leads_back_to_the_page_but_never_to_another_site(member, client):
    assert log_in(client, address="/login/?next=/buckets/").url == "/buckets/"
    assert client.get("/api/cases").status_code == 200
    client.post("/account/logout/")
    assert client.get("/api/cases").status_code == 401
    assert log_in(client, address="/login/?next=https://other.test/").url == "/"


def test_five_wrong_passwords_lock_a_name_out_for_a_while(member, client):
    assert [log_in(client, "wrong").status_code for _ in range(5)] == [200, 200, 200, 200, 429]
    locked = log_in(client, headers={"X-Forwarded-For": "192.0.2.1", "User-Agent": "another"})
    assert locked.status_code == 429 and b"Try again in 15 minutes" in locked.content
    assert "wrong" not in str(AccessAttempt.objects.values())

    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=16))
    assert log_in(client).status_code == 302


def test_an_overlong_login_is_not_recorded(member, client):
    assert log_in(client, "x" * 5000).status_code == 413
    assert not AccessAttempt.objects.exists()


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(member, client, markup):
    log_in(client)
    page = client.post("/account/", {"action": "token", "label": markup})
    secret = re.search(r"<pre>(\S+)</pre>", page.text)[1]
    assert "<script>alert" not in page.text and "no-store" in page.headers["Cache-Control"]
    assert secret not in client.get("/account/").text + str(Token.objects.values())

    script = Client(headers={"Authorization": f"Bearer {secret}"})
    assert script.get("/api/cases").status_code == 200 and Token.objects.get().used_at
    assert script.post("/account/", {"action": "token", "label": "another"}).status_code == 401
    client.post(f"/account/tokens/{Token.objects.get().pk}/revoke/")
    assert script.get("/api/cases").status_code == 401


def test_no_one_revokes_the_token_of_another(member, client):
    with_token(Account.objects.create(username="other"))
    log_in(client)
    assert client.post(f"/account/tokens/{Token.objects.get().pk}/revoke/").status_code == 404


def test_a_reader_sees_all_and_changes_nothing(store, member, client):
    upload = {"file": SimpleUploadedFile("f.ll", b"define void @f() {\n  ret void\n}\n")}
    script = with_token(member)
    case = script.post("/api/cases", upload).json()
    Account.objects.update(role=Account.Role.READER)
    log_in(client)

    assert script.get(f"/api/cases/{case['id']}/input").status_code == 200
    assert "New case" not in client.get(case["url"]).text
    for address in addresses():
        if not address.startswith(("/login/", "/health", "/account/")):
            assert "change nothing" in client.post(address).text
    assert script.delete(f"/api/cases/{case['id']}").json()["error"]["code"] == "read-only"
    assert "Copy your new token" in client.post("/account/", {"action": "token", "label": "mine"}).text


def test_a_new_password_ends_the_other_logins(member, client):
    elsewhere = Client()
    log_in(elsewhere), log_in(client)
    change = {"action": "password", "old_password": PASSWORD, "new_password1": "short", "new_password2": "short"}
    assert "too short" in client.post("/account/", change).text
    client.post("/account/", {**change, "new_password1": "a longer one", "new_password2": "a longer one"})
    assert (client.get("/api/cases").status_code, elsewhere.get("/api/cases").status_code) == (200, 401)


def test_a_reader_is_told_why_a_page_has_no_form(store, client, read):
    case = store.add("alias-gep-before-begin.ll", on=[])
    client.force_login(Account.objects.create(username="guest", role=Account.Role.READER), MODEL_BACKEND)
    for address in ("/cases/new/", f"/cases/{case.pk}/delete/"):
        assert "Your account can read, and change nothing." in read(address)
