"""Pages start children outside the queue, and only so many at once."""

import threading
from contextlib import contextmanager

from django.core.files.uploadedfile import SimpleUploadedFile

from triage.cases.work import on_demand
from triage.sandbox.caps import Cap
from triage.web import symbols


@contextmanager
def taken(monkeypatch, name):
    """The cap has one turn, and another visitor has it."""
    cap, has_turn, is_over = Cap(1, patience_seconds=0.01), threading.Event(), threading.Event()
    monkeypatch.setattr(on_demand, name, cap)

    def visit():
        with cap.turn():
            has_turn.set()
            is_over.wait()

    visitor = threading.Thread(target=visit)
    visitor.start()
    has_turn.wait()
    try:
        yield
    finally:
        is_over.set()
        visitor.join()


def test_an_analysis_without_a_turn_says_so_and_is_made_later(store, client, monkeypatch):
    case = store.run("funclet-cleanup-shared-across-begin.ll", oracle=False)
    addresses = [f"/cases/{case.pk}/{page}/" for page in ("compare", "lit-test", "report")]
    addresses.append(f"/api/cases/{case.pk}/comparison?a=opt-22&b=splitter")
    with taken(monkeypatch, "ANALYSES"):
        assert all("too much other work" in client.get(address).text for address in addresses)
    assert not any("too much other work" in client.get(address).text for address in addresses)


def test_an_upload_without_a_turn_is_refused_and_can_be_sent_again(store, client, monkeypatch):
    def send():
        return client.post("/api/cases", {"file": SimpleUploadedFile("f.ll", b"define void @f() {\n ret void\n}\n")})

    with taken(monkeypatch, "UPLOADS"):
        assert send().status_code == 503
    assert send().status_code == 201


def test_names_without_a_turn_stay_mangled(monkeypatch):
    with taken(monkeypatch, "NAMES"):
        assert symbols.readable(["_Z1fv"]) == ["_Z1fv"]
    assert symbols.readable(["_Z1fv"]) == ["f()"]
