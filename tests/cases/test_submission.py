import pytest

from splitter.ir.errors import IRError
from tests.llvm import CORPUS, PIPELINE
from triage import intake
from triage.cases import overview, runs, samples, submission
from triage.cases.history import toolchains
from triage.cases.models import Blob, Case, OracleCheck, Priority, Run
from triage.cases.storage.deletion import delete_case

REPORT = CORPUS / "reports" / "async_exceptions.llvm19.ll"
SOUND = "alias-gep-before-begin.ll"


def test_an_upload_gets_a_run_on_each_implementation(store):
    case, is_new = submission.submit("crash.ll", REPORT.read_bytes())
    shown = overview.case_as_json(case)
    assert is_new and not shown["done"]
    assert list(shown["results"]) == [column.name for column in toolchains.columns()]
    assert {"splitter", "opt-22", "llvmlite"} <= set(shown["results"])
    assert {result["outcome"] for result in shown["results"].values()} == {"pending"}


def test_the_same_content_twice_is_one_case_however_it_was_saved(store):
    first, _ = submission.submit("crash.ll", REPORT.read_bytes())
    count = Run.objects.count()
    second, is_new = submission.submit("other.ll", REPORT.read_text().replace("\n", "\r\n").encode("utf-16"))
    assert (second, second.name, is_new, Run.objects.count()) == (first, "crash.ll", False, count)


def test_another_pipeline_is_another_case_with_the_same_blob(store):
    first, second = store.add(SOUND), store.add(SOUND, passes="default<O2>")
    assert first != second and Blob.objects.count() == 1


@pytest.mark.parametrize("data", [b"", b"Dear all, opt crashes.\n", b"define void @f() {\n  ret voyd\n}\n"])
def test_an_unusable_file_stores_nothing(store, data):
    with pytest.raises(IRError):
        submission.submit("bad.ll", data)
    assert not Case.objects.exists() and not Blob.objects.exists()


def test_a_name_that_no_database_takes_is_mended(store):
    case = store.add(REPORT, name="r\udce9duit\0.ll")
    assert Case.objects.get(pk=case.pk).name == "r\ufffdduit\ufffd.ll"


def test_many_drafts_cost_no_more_queries_than_one(store, django_assert_max_num_queries):
    drafts = [submission.Draft.of(f"{n}.ll", intake.Report(f"@g = global i32 {n % 40}\n", PIPELINE)) for n in range(50)]
    chosen = [toolchains.named("opt-22")]
    with django_assert_max_num_queries(12):
        submitted = submission.store(drafts, implementations=chosen)
    assert [each.is_new for each in submitted] == [True] * 40 + [False] * 10
    assert submitted[45].case.name == "5.ll"


def test_the_report_of_148035_from_upload_to_verdict(store):
    case = store.run(REPORT, on=["opt-19", "splitter"])
    shown = overview.case_as_json(case)
    assert shown["done"] and shown["timeline"] == "broken in 19" and case.failing
    assert shown["results"]["splitter"]["outcome"] == "ok"
    assert shown["results"]["opt-19"]["outcome"] == "invalid-output"

    theirs, ours = (case.runs.get(implementation__name=name) for name in ("opt-19", "splitter"))
    assert "Instruction does not dominate all uses!" in [failure.message for failure in theirs.details.failures]
    assert ".resume" in theirs.output.text and "opt" in theirs.details.command
    assert ours.details.explanations and ours.frame_sizes


def test_the_rules_findings_are_stored_and_stop_no_run(store):
    text = (CORPUS / "cases" / SOUND).read_text().replace(" presplitcoroutine", "")
    case = store.run(text, on=["opt-22"])
    assert [finding["line"] > 0 for finding in case.inspection.findings if finding["severity"] == "error"] == [True]
    assert case.runs.get().done


def test_a_stored_result_is_reused_until_a_rerun_is_asked_for(store):
    case = store.run(SOUND, on=["opt-22"])
    before = case.runs.get()
    store.run(SOUND, on=["opt-22"])
    assert case.runs.get().finished_at == before.finished_at

    runs.rerun(case, [before.implementation])
    assert case.runs.get().outcome == "pending" and not OracleCheck.objects.exists()
    store.work()
    assert case.runs.get().finished_at > before.finished_at


def test_samples_come_once_and_behind_uploads(store):
    samples.load_once()
    assert Case.objects.earliest("id").name == "llvm-148035.ll" and Case.objects.count() == len(samples.NAMES)
    assert set(Run.objects.values_list("priority", flat=True)) == {Priority.BACKGROUND}

    for case in Case.objects.all():
        delete_case(case)
    samples.load_once()
    assert not Case.objects.exists()


def test_a_store_that_has_cases_gets_no_samples(store):
    store.add(SOUND)
    samples.load_once()
    assert Case.objects.count() == 1
