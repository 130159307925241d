"""The form as it works without scripts. The browser tests cover dropping and pasting."""

from django.core.files.uploadedfile import SimpleUploadedFile

from triage.cases.models import Case

MODULE = "define void @f() {\n  ret void\n}\n"


def test_pasted_text_is_the_same_case_as_its_file(store, client):
    pasted = client.post("/cases/new/", {"text": MODULE.replace("\n", "\r\n"), "name": "mine.ll"})
    uploaded = client.post("/cases/new/", {"file": SimpleUploadedFile("other.ll", MODULE.encode())}, follow=True)
    case = Case.objects.get()
    assert (case.name, pasted.url) == ("mine.ll", case.get_absolute_url())
    assert "This was here already" in uploaded.text


def test_a_refusal_names_the_line_and_keeps_all_that_was_typed(store, client):
    text = "\ndefine void @f() {\n  retire\n}\n"
    page = client.post("/cases/new/", {"text": text, "passes": "coro-early", "level": "2", "name": "mine.ll"}).text
    assert "mine.ll, line 3" in page
    assert f">\n{text}</textarea>" in page
    assert 'value="coro-early"' in page
    assert '<option value="2" selected>' in page


def test_an_empty_form_says_what_to_do(store, client):
    assert "Choose a file or paste its text" in client.post("/cases/new/", {"text": " \n"}).text


def test_one_bad_file_does_not_stop_the_rest(store, client):
    files = [SimpleUploadedFile("empty.ll", b""), SimpleUploadedFile("good.ll", MODULE.encode())]
    page = client.post("/cases/new/", {"file": files}).text
    assert "is empty" in page
    assert f'href="{Case.objects.get(name="good.ll").get_absolute_url()}"' in page


def test_many_files_are_taken_and_too_many_are_refused_in_words(store, client, settings):
    def send(count):
        return client.post("/cases/new/", {"file": [SimpleUploadedFile("f.ll", MODULE.encode()) for _ in range(count)]})

    assert send(101).text.count("was here already") == 100
    settings.DATA_UPLOAD_MAX_NUMBER_FILES = 2
    assert "One upload holds at most 2 files" in send(3).text
