"""C++ with its flags and headers, through the form and the API, and the same case with other options."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from triage.cases.models import Blob, Case
from triage.cases.storage import deletion

SOURCE = '#include "lib/n.h"\nint f() { return N + M; }\n'
HEADER = "constexpr int N = 40;\n"
MODULE = "define void @f() {\n  ret void\n}\n"


def file(name, text):
    return SimpleUploadedFile(name, text.encode())


@pytest.fixture
def case(store, client):
    sent = {"file": file("a.cpp", SOURCE), "attachment": [file("n.h", HEADER)], "flags": "-DM=2 -c"}
    answer = client.post("/api/cases", sent).json()
    assert (answer["flags"], answer["notes"][0]) == ("-std=c++20 -O2 -DM=2", "Not taken from the flags: -c")
    return Case.objects.get(pk=answer["id"])


def test_the_form_takes_a_header_as_part_of_each_source(case, client):
    files = [file("n.h", HEADER), file("same.cpp", SOURCE), file("other.cpp", f"{SOURCE}int g;\n")]
    page = client.post("/cases/new/", {"file": files, "flags": "-DM=2"}).text
    assert "same.cpp was here already" in page and "other.cpp is now" in page
    assert Case.objects.count() == 2 and "ret i32 42" in case.input.text

    header = case.headers.get()
    assert "lib/n.h" in client.get(f"/cases/{case.pk}/source/").text
    assert client.get(f"/cases/{case.pk}/source/{header.pk}/?download").getvalue() == HEADER.encode()
    for each, is_kept in zip(Case.objects.all(), (True, False), strict=True):
        deletion.delete_case(each)
        assert Blob.objects.filter(pk=header.blob_id).exists() == is_kept


def test_a_flag_that_loads_code_is_refused_by_name(store, client):
    answer = client.post("/api/cases", {"file": file("a.cpp", "int x;"), "flags": "-O2 -fplugin=a.so"})
    assert answer.status_code == 422
    assert answer.json()["error"]["message"] == "the flag -fplugin=a.so is refused: it loads code"


def test_other_options_make_a_case_with_the_same_headers(case, client):
    address = f"/cases/{case.pk}/vary/"
    assert 'value="-std=c++20 -O2 -DM=2"' in client.get(address).text
    assert client.post(address, {"flags": "-std=c++20 -O2 -DM=2"}).url == case.get_absolute_url()

    client.post(address, {"flags": "-DM=3", "level": "1"})
    child = case.children.get()
    assert (str(child.clang_flags), child.passes, child.origin) == ("-std=c++20 -O1 -DM=3", "default<O1>", "varied")
    assert "ret i32 43" in child.input.text
    assert client.post(f"/api/cases/{child.pk}/variants", {"level": "0"}).json()["flags"] == "-std=c++20 -O0 -DM=3"


def test_a_mistyped_pipeline_is_refused_at_once(store, client):
    client.post("/cases/new/", {"text": MODULE})
    case = Case.objects.get()
    for address in ("/cases/new/", f"/cases/{case.pk}/vary/"):
        page = client.post(address, {"text": MODULE, "passes": "coro-early,coro-splat"}).text
        assert "no LLVM here takes this pipeline" in page and 'value="coro-early,coro-splat"' in page
    client.post(f"/cases/{case.pk}/vary/", {"passes": "-O1"})
    assert [(each.passes, each.input_id) for each in case.children.all()] == [("default<O1>", case.input_id)]


def test_cpp_of_the_first_release_is_varied_with_the_flags_that_it_had(store, client):
    client.post("/cases/new/", {"text": MODULE})
    Blob.store([source := Blob.of("int f() { return 1; }\n")])
    flags = "-std=c++23 -O2 --target=aarch64-linux-gnu"
    note = f"Compiled by clang 22.1.8 with {flags} -S -emit-llvm -fno-discard-value-names -Xclang -disable-llvm-passes"
    Case.objects.update(source=source, notes=[note])
    case = Case.objects.get()
    assert f'value="{flags}"' in client.get(f"/cases/{case.pk}/vary/").text
    assert client.post(f"/api/cases/{case.pk}/variants", {"level": "1"}).json()["flags"] == flags.replace("O2", "O1")
