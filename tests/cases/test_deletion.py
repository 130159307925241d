from tests.llvm import CORPUS
from triage.cases import buckets
from triage.cases.models import Blob, Bucket, Case, Edit, OracleCheck, Run, Signature
from triage.cases.storage.deletion import delete_case

MISCOMPILED = "lifetime-restarted-in-one-block.ll"


def test_nothing_of_a_deleted_case_is_left(store):
    delete_case(store.run(MISCOMPILED))
    assert [model for model in (Case, Run, Blob, OracleCheck, Bucket, Signature) if model.objects.exists()] == []


def test_what_another_case_shares_stays(store):
    kept = store.run(MISCOMPILED, on=["opt-22"])
    before = set(Blob.objects.values_list("digest", flat=True))
    delete_case(store.run(MISCOMPILED, on=["opt-22"], passes="coro-early,cgscc(coro-split),coro-cleanup,verify"))
    assert set(Blob.objects.values_list("digest", flat=True)) == before
    assert kept.runs.get().oracle.verdict == "different" and Bucket.objects.exists()


def test_children_and_peoples_notes_stay(store):
    case = store.run(MISCOMPILED, on=["opt-22"])
    child = store.add_reduced(case, "small.ll", "@g = global i32 0\n")
    buckets.add_note(Bucket.objects.get(), "Bisected.")
    delete_case(case)
    assert Case.objects.get() == child and Case.objects.get().parent is None
    assert Bucket.objects.get().notes.count() == 1


def test_a_run_that_ends_after_its_case_was_deleted_leaves_nothing(store):
    case = store.add(MISCOMPILED, on=["opt-22"])
    run = store.worker._claim(store.worker._take_most_urgent)
    assert run.case.input.text
    delete_case(case)
    store.worker._perform(run)
    assert not Blob.objects.exists() and not OracleCheck.objects.exists()


def test_a_case_that_was_split_off_keeps_its_fault_when_its_old_bucket_goes(store):
    text = (CORPUS / "cases" / "funclet-cleanup-shared-across-begin.ll").read_text()
    deleted, moved = (store.run(f"{text}@variant = global i32 {number}\n", on=["opt-22"]) for number in (1, 2))
    new = buckets.split(Bucket.objects.get(), [moved.faults.get().pk])
    Edit.objects.all().delete()  # as in the first release, which kept no history
    delete_case(deleted)
    assert list(buckets.cases_in(new)) == [moved]
    assert Signature.objects.get().bucket == Bucket.objects.get() == new
