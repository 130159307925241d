import re
import subprocess

from triage.cases import overview, samples
from triage.cases.models import Case, Implementation, OracleCheck, Run, State, Worker
from triage.sandbox import processes
from triage.web.templatetags.pages import copyable

REPORT = "async_exceptions.llvm19.ll"
HEALTHY = "alias-gep-before-begin.ll"
POLL = {"HX-Request": "true"}


def test_the_verdict_comes_first_and_alike_versions_are_one_group(store, read):
    case = store.run(REPORT, on=["splitter", "opt-20", "opt-21", "opt-22"])
    page = read(case.get_absolute_url())
    assert page.index("opt-20 to opt-22 break the module; the splitter gives valid output.") < page.index("Outcomes")
    assert page.count("To repeat it") == 1
    assert "The fault lies in splitting" in page
    assert "in task consume(owner<int>) .resume at line" in page


def test_a_verifier_failure_links_to_its_line_in_the_broken_output(store, client):
    case = store.run(REPORT, on=["opt-22"])
    failure = case.runs.get().details.failures[0]
    link = re.search(r'href="([^"]*)">line \d+</a> of the output', client.get(case.get_absolute_url()).text)[1]
    chosen = client.get(link).text.partition('class="line chosen"')[2].partition('<div id="L')[0]
    assert link.endswith(f"#L{failure.line}")
    assert f"verifier: {failure.message}" in chosen


def test_the_command_repeats_the_run_on_the_downloaded_input(store, client, tmp_path):
    run = store.run("funclet-cleanup-shared-across-begin.ll", on=["opt-17"]).runs.get()
    download = client.get(f"/runs/{run.pk}/input/?download")
    assert download["Content-Disposition"] == 'attachment; filename="input.ll"'
    (tmp_path / "input.ll").write_bytes(download.getvalue())
    repeated = subprocess.run(run.details.command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert run.message in repeated.stderr
    line = run.details.failures[0].line - 1
    assert (tmp_path / "output.ll").read_text().split("\n")[line] == run.output.text.split("\n")[line]


def test_our_own_programs_are_found_without_their_folder_on_the_path(store, tmp_path, monkeypatch):
    run = store.add(HEALTHY, on=["splitter"], oracle=False).runs.get()
    monkeypatch.setenv("PATH", str(tmp_path))
    store.worker.attempt(run)
    run.refresh_from_db()
    (tmp_path / "input.ll").write_text(run.input.text)
    for command in (run.details.command, copyable("corotriage --help")["text"]):
        subprocess.run(command, shell=True, cwd=tmp_path, check=True, capture_output=True)


def test_a_runs_page_says_what_was_rewritten(store, read):
    run = store.run(REPORT, on=["opt-17"], oracle=False).runs.get()
    assert run.details.rewrites
    assert all(rewrite in read(f"/runs/{run.pk}/") for rewrite in run.details.rewrites)


def test_a_waiting_page_is_answered_only_when_there_is_news(store, client):
    case = store.add(HEALTHY)
    state = re.search(r'"Shown-State": "(\w+)"', client.get(case.get_absolute_url()).text)[1]
    assert client.get(case.get_absolute_url(), headers={**POLL, "Shown-State": state}).status_code == 204
    store.work()
    update = client.get(case.get_absolute_url(), headers={**POLL, "Shown-State": state}).text
    assert "No fault found" in update
    assert "Shown-State" not in update


def test_a_long_run_of_the_oracle_shows_how_far_it_has_come(store, client):
    case = store.add(HEALTHY)
    store.work()
    Run.objects.exclude(oracle=None).update(verdict=OracleCheck.Verdict.PENDING)
    OracleCheck.objects.update(state=State.RUNNING)
    state = re.search(r'"Shown-State": "(\w+)"', client.get(case.get_absolute_url()).text)[1]
    OracleCheck.objects.update(progress="3,000,000 steps into the input")
    update = client.get(case.get_absolute_url(), headers={**POLL, "Shown-State": state}).text
    assert "The oracle is 3,000,000 steps into the input." in update


def test_a_run_that_no_worker_can_take_says_what_to_do(store, read):
    case = store.add(HEALTHY)
    Worker.objects.all().delete()
    assert "start corotriage worker" in read(case.get_absolute_url())


def test_a_miscompile_has_its_steps_and_links_into_both_modules(store, client, read):
    case = store.run("lifetime-restarted-in-one-block.ll", on=["opt-18", "opt-19"])
    example = case.runs.get(implementation__name="opt-19").oracle.answer["counterexample"]
    page = read(case.get_absolute_url())
    assert "opt-19 miscompiles it; opt-18 gives valid output. Regressed in 19." in page
    assert "Oracle: same" in page
    assert " ".join(example["expected"].split()) in page
    links = re.findall(r'href="([^"]*)">line \d+ of the (input|output)', client.get(case.get_absolute_url()).text)
    assert len(links) == len([place for place in example["places"] if place["line"]]) > 0
    assert all('class="line chosen"' in client.get(link).text for link, _ in links)


def test_a_broken_rule_stands_beside_the_outcomes_and_in_the_input(store, read):
    text = store.add(HEALTHY, on=[]).input.text
    case = store.run(text.replace(" presplitcoroutine", ""), on=["opt-22"], oracle=False)
    finding = case.inspection.findings[0]
    assert finding["message"] in read(case.get_absolute_url())
    assert finding["message"] in read(f"/cases/{case.pk}/input/?line={finding['line']}")


def test_the_frame_has_each_slot_with_the_splitters_reason(store, read):
    case = store.run(HEALTHY, on=["splitter"], oracle=False)
    explanation = case.runs.get().details.explanations[0]
    page = read(f"/cases/{case.pk}/frames/")
    assert f"{explanation.frame_size} bytes, aligned to {explanation.frame_align}" in page
    assert explanation.decisions
    assert all(decision.reason in page for decision in explanation.decisions)


def test_the_captured_module_opens_as_a_case(store, client, read):
    case = store.run(HEALTHY, on=["opt-22"], passes="default<O2>", oracle=False)
    run = case.runs.get()
    assert "Open the captured module as a case" in read(case.get_absolute_url())
    response = client.post(f"/runs/{run.pk}/captured/open/")
    captured = case.children.get()
    assert response.url == captured.get_absolute_url()
    assert captured.input.text == run.captured.text


def test_one_click_gives_the_lit_test_or_the_report(store, client, read):
    case = store.run("funclet-cleanup-shared-across-begin.ll")
    assert "Markdown report" in read(case.get_absolute_url())
    assert "; RUN: opt" in read(f"/cases/{case.pk}/lit-test/")
    assert client.get(f"/cases/{case.pk}/report/?download=")["Content-Disposition"].endswith('.md"')


def test_deleting_asks_first(store, client, read):
    case = store.add(HEALTHY)
    assert "Delete this case?" in read(f"/cases/{case.pk}/delete/")
    assert Case.objects.exists()
    client.post(f"/cases/{case.pk}/delete/")
    assert not Run.objects.exists()
    assert "may have been deleted" in read(case.get_absolute_url(), status=404)


def test_a_listing_finds_text_beyond_its_window_and_survives_any_position(store, client, read):
    case = store.add(REPORT)
    address = f"/cases/{case.pk}/input/"
    line = next(n for n, text in enumerate(case.input.text.split("\n"), 1) if text.startswith("attributes #1"))
    assert client.get(address, {"find": "attributes #1", "next": ""}).url.endswith(f"#L{line}")
    assert "Not found." in read(address, data={"find": "no such text", "next": ""})
    for query in ("line=-1", "line=x", "line=" + "9" * 30, "start=5&stop=1", "start=99999&stop=999999999", "find=%00"):
        assert client.get(f"{address}?{query}").status_code == 200


def test_what_the_installation_lacks_is_said(store, read, monkeypatch):
    assert "No opt was found" not in read("/")
    Implementation.objects.filter(kind="opt").update(active=False)
    monkeypatch.setattr(processes, "is_confining", lambda: False)
    assert "No opt was found" in read("/")
    assert "There is no sandbox" in read("/")


def test_a_newcomer_sees_the_sample_of_148035_first_and_then_each_upload_on_top(store, read):
    samples.load_once()
    store.add(HEALTHY)
    page = read("/")
    assert sorted([*samples.NAMES, HEALTHY], key=page.index) == [HEALTHY, *samples.NAMES]


def test_a_module_that_is_split_already_is_not_passed_off_as_right(store, read):
    case = store.run(HEALTHY)
    assert "No fault found" in read(case.get_absolute_url())
    already_split = store.run(case.runs.get(implementation__name="opt-22").output.text)
    page = read(already_split.get_absolute_url())
    assert "Nothing was split" in page and "-disable-llvm-passes" in page
    assert "No fault found" not in page
    assert "no coroutine to split" in overview.case_as_json(already_split)["results"]["splitter"]["message"]


def test_a_timeline_is_not_final_while_older_versions_wait(store, read):
    case = store.run("funclet-cleanup-shared-across-begin.ll", on=["opt-22"])
    assert f"{case.timeline.capitalize()}. On opt-22" in read(case.get_absolute_url())
    store.add("funclet-cleanup-shared-across-begin.ll", on=["opt-21"])
    assert f"So far: {case.timeline}." in read(case.get_absolute_url())


def test_versions_that_cannot_take_a_case_for_one_reason_share_a_row(store, read):
    page = read(store.run(REPORT, on=["opt-15", "opt-16"]).get_absolute_url())
    assert page.count("cannot express") == page.count("their LLVM cannot express asynchronous exception handling") == 1


def test_a_runs_page_loads_anew_when_there_is_news(store, client):
    address = f"/runs/{store.add(HEALTHY).runs.first().pk}/"
    headers = {**POLL, "Shown-State": re.search(r'"Shown-State": "(\w*)"', client.get(address).text)[1]}
    assert client.get(address, headers=headers).status_code == 204
    store.work()
    assert client.get(address, headers=headers)["HX-Refresh"] == "true"
    assert 'class="verdict good"' in client.get(address).text


def test_a_run_that_the_oracle_has_not_confirmed_is_not_called_good(store, client):
    page = client.get(f"/runs/{store.run(HEALTHY, oracle=False).runs.first().pk}/").text
    assert 'class="verdict warn"' in page and "a miscompile is possible" in page


def test_the_lit_test_and_the_report_stay_on_the_chosen_version(store, client):
    case = store.run("funclet-cleanup-shared-across-begin.ll", on=["opt-21", "opt-22"])
    page = client.get(f"/cases/{case.pk}/lit-test/?implementation=opt-21").text
    assert f'href="/cases/{case.pk}/report/?implementation=opt-21"' in page


def test_a_refusal_is_headed_by_its_cause(store, client):
    assert "<h1>Nothing to report</h1>" in client.get(f"/cases/{store.add(HEALTHY).pk}/report/").text


def test_deleting_names_every_case_that_keeps_some_of_the_code(store, read):
    case = parent = store.add(HEALTHY, on=[])
    for name in ("child.ll", "grandchild.ll"):
        text = f"declare void @{name}()\n"
        parent = store.add_reduced(parent, name, text)
    assert "grandchild.ll" in read(f"/cases/{case.pk}/delete/")
