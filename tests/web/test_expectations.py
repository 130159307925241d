"""Saying what a program should print, through the API and the form."""

from django.core.files.uploadedfile import SimpleUploadedFile

from triage.cases.models import Case, Review
from triage.intake.expected import LONGEST

PROGRAM = b"declare i32 @putchar(i32)\ndefine i32 @main() {\n  call i32 @putchar(i32 65)\n  ret i32 0\n}\n"


def upload(client, address, **fields):
    return client.post(address, {"file": SimpleUploadedFile("a.ll", PROGRAM), **fields})


def test_it_comes_with_an_upload_as_a_file_in_any_encoding_or_as_text(store, client):
    case = upload(client, "/api/cases", expect=SimpleUploadedFile("out", "A\r\n".encode("utf-16"))).json()
    assert (case["expected"], case["reviewing"], case["done"]) == ("A\r\n", True, False)
    assert upload(client, "/api/cases").json()["expected"] == "A\r\n"
    upload(client, "/cases/new/", expect="B")
    assert Review.objects.get().expected == "B"


def test_what_cannot_be_used_is_refused_and_changes_nothing(store, client):
    too_long = SimpleUploadedFile("out", b"x" * (LONGEST + 1))
    assert upload(client, "/api/cases", expect=too_long).status_code == 413
    assert not Case.objects.exists()

    address = f"/api/cases/{upload(client, '/api/cases', expect='A').json()['id']}/expected"
    assert client.post(address, {"behaviour": "unknown"}).status_code == 400
    too_long.seek(0)
    assert client.post(address.removeprefix("/api") + "/", {"expect": too_long}).status_code == 413
    assert Review.objects.get().expected == "A"
    assert client.post(address).json()["expected"] is None


def test_outputs_stay_text_on_the_page(store, client, markup):
    literal = markup.replace('"', '\\"')
    source = f'#include <cstdio>\nint main() {{ std::printf("%s %d", "{literal}", __clang_major__); }}\n'
    case = store.run(source, name="a.cpp", on=("opt-19", "opt-22"))
    client.post(f"/cases/{case.pk}/expected/", {"expect": f"</textarea>{markup}"})
    store.work()
    page = client.get(case.get_absolute_url()).content.decode()
    assert "&lt;script&gt;alert(1)" in page and "<script>alert" not in page and "<img src=x" not in page
