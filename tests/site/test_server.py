"""Where the server may listen."""

import socket

import pytest

from triage.accounts.models import Account
from triage.sandbox import processes
from triage.serving import server


@pytest.fixture
def everywhere():
    """A socket that has no address yet names itself 0.0.0.0, and no one can reach it."""
    with socket.socket() as unbound:
        yield unbound


def test_loopback_needs_neither_accounts_nor_the_sandbox(db, monkeypatch):
    monkeypatch.setattr(processes, "is_confining", lambda: False)
    with server.listen("localhost", 0) as listener:
        assert server.reason_not_to_serve(listener) is None


def test_another_address_needs_both(db, everywhere, monkeypatch):
    assert "corotriage accounts add" in server.reason_not_to_serve(everywhere)
    Account.objects.create(username="lead")
    assert server.reason_not_to_serve(everywhere) is None
    monkeypatch.setattr(processes, "is_confining", lambda: False)
    assert "Landlock" in server.reason_not_to_serve(everywhere)
