import json
from dataclasses import replace
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from triage.cases import overview
from triage.cases.models import Blob, Case

BROKEN = "funclet-cleanup-shared-across-begin.ll"


def upload(client, content, name="case.ll", **fields):
    return client.post("/api/cases", {"file": SimpleUploadedFile(name, content), **fields})


def module(number):
    return f"define i32 @f() {{\n  ret i32 {number}\n}}\n"


def test_the_same_content_twice_is_one_case(store, client):
    first = upload(client, module(1).encode())
    again = upload(client, module(1).replace("\n", "\r\n").encode("utf-16"), "saved.ll.txt")
    assert (first.status_code, again.status_code) == (201, 200)
    assert first.json()["id"] == again.json()["id"]
    assert first.json()["done"] is False


def test_a_case_reads_as_the_command_prints_it(store, client):
    case = store.run(BROKEN)
    answer = client.get(f"/api/cases/{case.pk}").json()
    assert answer == json.loads(json.dumps(overview.case_as_json(case)))
    assert answer["done"] is True
    assert {name: result["outcome"] for name, result in answer["results"].items()} == {
        "splitter": "ok",
        "opt-22": "invalid-output",
    }


def test_the_pipeline_and_cpp_options_reach_the_compiler(store, client):
    source = b"#if __cplusplus > 202002L\nint newer() { return 1; }\n#endif\n"
    fields = {"passes": "default<O1>", "standard": "c++23", "target": "x86_64-pc-windows-msvc"}
    case = upload(client, source, "report.cpp", **fields, async_exceptions="true").json()
    text = client.get(f"/api/cases/{case['id']}/input").getvalue().decode()
    assert case["passes"] == "default<O1>"
    assert "?newer@@" in text
    assert "eh-asynch" in text


def test_a_syntax_error_has_its_line(store, client):
    response = upload(client, b"define void @f() {\n  ret void\n}\n\ndefine void @g() {\n  retire\n}\n")
    assert response.status_code == 422
    assert response.json()["error"]["code"] == "unusable-file"
    assert response.json()["error"]["line"] == 6
    assert not Case.objects.exists()


def test_a_file_just_over_the_limit_is_too_large(store, client, settings):
    settings.LIMITS = replace(settings.LIMITS, file_size=10)
    assert upload(client, module(1).encode()).status_code == 413


@pytest.mark.parametrize(
    ("method", "address", "status", "code"),
    [
        ("post", "/api/cases", 400, "invalid-request"),
        ("get", "/api/cases?page=0", 400, "invalid-request"),
        ("get", "/api/cases?status=sad", 400, "invalid-request"),
        ("get", "/api/cases?q=%00", 400, "invalid-request"),
        ("get", "/api/cases/99999999999999999999999", 404, "not-found"),
        ("get", "/api/cases/99999999999999999999999/findings", 404, "not-found"),
        ("get", "/api/cases/99999999999999999999999/runs/opt-22", 404, "not-found"),
        ("get", "/api/cases/99999999999999999999999/comparison?a=opt-22&b=splitter", 404, "not-found"),
        ("get", "/api/cases/seven", 404, "not-found"),
        ("get", "/api/cases/1/runs/opt-1", 404, "not-found"),
        ("get", "/api/regressions?base=opt-22&candidate=opt-1", 404, "not-found"),
        ("put", "/api/cases", 405, "wrong-method"),
    ],
)
def test_every_error_has_one_shape(store, client, method, address, status, code):
    response = getattr(client, method)(address)
    error = response.json()["error"]
    assert (response.status_code, error["code"]) == (status, code)
    assert set(error) == {"code", "message", "line", "column"}


def test_a_body_that_is_no_form_has_that_shape_too(store, client):
    response = client.generic("POST", "/api/cases", b"text", content_type="multipart/form-data")
    assert (response.status_code, response.json()["error"]["code"]) == (400, "invalid-request")


def test_paging_visits_each_case_once(store, client):
    ids = [store.add(module(number)).pk for number in range(5)]
    pages = [client.get("/api/cases", {"page": page, "page_size": 2}).json() for page in range(1, 5)]
    assert [case["id"] for page in pages for case in page["items"]] == ids[::-1]
    assert [page["next_page"] for page in pages] == [2, 3, None, None]
    assert pages[0]["count"] == 5


def test_a_run_has_its_evidence_and_its_broken_output(store, client):
    case = store.run(BROKEN, on=["opt-22"])
    run = client.get(f"/api/cases/{case.pk}/runs/opt-22").json()
    output = client.get(f"/api/cases/{case.pk}/runs/opt-22/output").getvalue().decode().split("\n")
    failure = run["failures"][0]
    assert failure["message"] == run["message"]
    assert output[failure["line"] - 1].strip() in [value.strip() for value in failure["values"]]
    assert client.get(f"/api/buckets/{run['faults'][0]['bucket']}/cases").json()["items"][0]["id"] == case.pk
    assert client.get("/api/buckets").json()["items"][0]["implementations"] == ["opt-22"]
    assert client.get(f"/api/cases/{case.pk}/runs/opt-22/captured").status_code == 404


def test_two_toolchains_are_compared(store, client):
    case = store.run("alloca-in-stack-address-space.ll", on=["opt-17", "opt-18"], oracle=False)
    answer = client.get("/api/regressions", {"base": "opt-18", "candidate": "opt-17"}).json()
    assert answer["counts"]["newly-broken"] == 1
    assert answer["items"][0]["case"] == case.pk
    outcomes = {each["name"]: each["outcomes"] for each in client.get("/api/implementations").json()["items"]}
    assert outcomes["opt-17"] == {"invalid-output": 1}


def test_the_lit_test_and_the_report_are_files(store, client):
    case = store.run(BROKEN)
    assert "; RUN: opt" in client.get(f"/api/cases/{case.pk}/lit-test").getvalue().decode()
    assert "```llvm" in client.get(f"/api/cases/{case.pk}/report").getvalue().decode()
    healthy = store.run(module(1))
    assert client.get(f"/api/cases/{healthy.pk}/report").json()["error"]["code"] == "nothing-to-report"


def test_deleting_removes_every_text(store, client):
    case = store.run(BROKEN)
    assert client.delete(f"/api/cases/{case.pk}").status_code == 204
    assert client.get(f"/api/cases/{case.pk}").status_code == 404
    assert not Blob.objects.exists()


def test_the_manual_names_every_address(db, client):
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
    paths = client.get("/api/openapi.json").json()["paths"]
    assert [path for path in paths if f"{path}`" not in manual] == []
