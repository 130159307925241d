import html
import re

from tests.projects import sample
from triage import intake
from triage.cases import projects
from triage.cases.history import toolchains

LINK = re.compile(r'href="([^"]*)\?line=(\d+)#L\d+"[^>]*><code>([^<]*)</code>')


def coroutine_that_keeps(count):
    values = "".join(f"  %{number} = call i32 @get()\n" for number in range(count))
    uses = "".join(f"  call void @use(i32 %{number})\n" for number in range(count))
    return f"""declare i32 @get()
declare void @use(i32)
define ptr @f(ptr %memory) presplitcoroutine {{
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
{values}  %suspend = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %suspend, label %end [i8 0, label %later]
later:
{uses}  br label %end
end:
  call void @llvm.coro.end(ptr %frame, i1 false, token none)
  ret ptr %frame
}}
"""


def test_the_splitters_table_pages_and_has_the_listings_names(store, client):
    text = coroutine_that_keeps(200)
    case = store.run(text, on=["splitter"], oracle=False)
    first = client.get(f"/cases/{case.pk}/frames/").content.decode()
    rest = client.get(html.unescape(re.search(r'href="([^"]*)">The rows after', first)[1])).content.decode()
    links = LINK.findall(first + rest)
    assert {name for _, _, name in links} >= {f"%{number}" for number in range(200)}
    assert all(name in text.splitlines()[int(line) - 1] for _, line, name in links)


def test_a_frame_in_source_terms_pages_and_its_names_stay_text(store, client, read, markup):
    names = [f"v{number}" for number in range(210)]
    body = "".join(f"  long {name}; use(&{name});\n" for name in names)
    source = f"{sample.TASK_H}Task many() {{\n{body}  co_await std::suspend_always{{}};\n}}\n"
    report = intake.read(source.encode(), "a.cpp", registry=toolchains.registry())
    project = projects.opened("app", "/app", "")
    file = projects.record(
        project, markup, "", projects.draft_of(markup, report), [toolchains.named("opt-22")], oracle=False
    )
    store.work()

    listed = client.get(project.get_absolute_url()).content.decode()
    assert "<script>alert" not in listed
    address = html.unescape(re.search(r'href="([^"]*)">All \d+ rows', listed)[1])
    links = [link for page in (1, 2) for link in LINK.findall(client.get(f"{address}&page={page}").content.decode())]
    assert sorted(name for _, _, name in links) == sorted(names)
    assert all(f"long {name};" in source.splitlines()[int(line) - 1] for _, line, name in links)

    (frame,) = client.get(f"/api/projects/{project.pk}/frames?on=opt-22").json()["items"]
    assert (frame["name"], frame["case"], frame["frame_size"], frame["padding"]) == ("many()", file.case_id, 1704, 5)
    assert frame["stack_size"] is not None
    assert client.get("/api/regressions?base=opt-19&candidate=opt-22&project=none").status_code == 404
    assert client.get("/api/regressions?base=opt-19&candidate=opt-22&max_frame_growth=x").status_code == 400


def test_an_uploads_stack_is_added_when_its_back_end_has_run(store, client, read):
    from triage.cases import submission

    case = submission.submit("grows.cpp", sample.GROWS.encode()).case
    case.runs.exclude(implementation__name__in=["opt-19", "opt-22"]).delete()
    store.work()
    for name in ("opt-19", "opt-22"):
        assert "bytes in the resume function" in read(f"/cases/{case.pk}/costs/?on={name}")
