import pytest
from django.core.exceptions import ValidationError

from tests.llvm import CORPUS
from triage.cases import buckets, runs
from triage.cases.models import Bucket, Edit, Fault
from triage.cases.storage import deletion

TWO_FAULTS = "async_exceptions.llvm19.ll"
DOMINANCE = "funclet-cleanup-shared-across-begin.ll"
OTHER_DOMINANCE = "funclet-phi-after-catchswitch.ll"


def variant(number):
    return (CORPUS / "cases" / DOMINANCE).read_text() + f"\n@variant = global i32 {number}\n"


def test_two_faults_in_one_run_go_to_two_buckets(store):
    store.run(TWO_FAULTS, on=["opt-19"])
    assert list(buckets.case_counts().values()) == [1, 1]


def test_one_fault_in_several_cases_and_versions_is_one_bucket(store):
    cases = [store.run(variant(number), on=["opt-21", "opt-22"]) for number in (1, 2)]
    bucket = Bucket.objects.get()
    assert set(buckets.cases_in(bucket)) == set(cases)
    assert [column.name for column in buckets.affected([bucket.pk])[bucket.pk]] == ["opt-21", "opt-22"]


def test_merging_keeps_notes_and_links_and_takes_later_failures(store):
    store.run(TWO_FAULTS, on=["opt-19"])
    source, target = Bucket.objects.order_by("id")
    buckets.add_note(source, "  <b>seen</b> with /EHa ", "someone")
    buckets.describe(source, {"upstream_url": "https://github.com/llvm/llvm-project/issues/148035"})
    buckets.merge(source, target)
    store.run(TWO_FAULTS, on=["opt-20"])

    merged = Bucket.objects.get()
    assert merged.upstream_url.endswith("148035") and merged.signatures.count() == 2
    assert merged.family()[1].notes.get().text == "<b>seen</b> with /EHa"


def test_a_case_that_was_split_off_stays_there_through_reruns_and_new_versions(store):
    kept, moved = (store.run(variant(number), on=["opt-21"]) for number in (1, 2))
    old = Bucket.objects.get()
    new = buckets.split(old, [moved.faults.get().pk], "Another bug with the same message")

    runs.rerun(moved, [moved.runs.get().implementation])
    store.run(variant(2), on=["opt-22"])
    later = store.run(variant(3), on=["opt-21"])
    assert set(buckets.cases_in(new)) == {moved}
    assert set(buckets.cases_in(old)) == {kept, later}


def test_a_signature_follows_when_all_its_cases_are_split_off(store):
    store.run(TWO_FAULTS, on=["opt-19"])
    source, target = Bucket.objects.order_by("id")
    fault = source.faults.get()
    buckets.merge(source, target)
    new = buckets.split(target, [fault.pk])
    assert new.signatures.get() == fault.signature and new.title == source.title


def test_a_fixed_bucket_reopens_only_for_a_newer_version(store):
    store.run(variant(1), on=["opt-20"])
    bucket = Bucket.objects.get()
    buckets.describe(bucket, {"status": "fixed"})
    assert bucket.fixed_in == 21

    store.run(variant(2), on=["opt-19", "opt-20"])
    assert Bucket.objects.get().status == "fixed"
    store.run(variant(2), on=["opt-21"])
    assert Bucket.objects.get().status == "open" and "opt-21" in bucket.notes.get().text


def test_a_fix_may_be_in_a_version_that_is_still_to_come(store):
    store.run(variant(1), on=["opt-20"])
    buckets.describe(Bucket.objects.get(), {"status": "fixed", "fixed_in": 23})
    store.run(variant(1), on=["opt-22"])
    assert Bucket.objects.get().status == "fixed"


@pytest.mark.parametrize(
    "mistake",
    [
        lambda bucket: buckets.describe(bucket, {"title": " \n"}),
        lambda bucket: buckets.describe(bucket, {"status": "gone"}),
        lambda bucket: buckets.describe(bucket, {"status": "fixed", "fixed_in": 22}),
        lambda bucket: buckets.describe(bucket, {"upstream_url": "javascript:alert(1)"}),
        lambda bucket: buckets.describe(bucket, {"upstream_url": "https://example.org/" + "x" * 600}),
        lambda bucket: buckets.add_note(bucket, " "),
        lambda bucket: buckets.merge(bucket, bucket),
        lambda bucket: buckets.split(bucket, []),
        lambda bucket: buckets.split(bucket, [Fault.objects.get().pk]),
    ],
)
def test_a_mistake_is_refused_and_changes_nothing(store, mistake):
    store.run(DOMINANCE, on=["opt-22"])
    before = list(Bucket.objects.values())
    with pytest.raises(ValidationError):
        mistake(Bucket.objects.get())
    assert list(Bucket.objects.values()) == before


def test_a_bucket_that_was_only_renamed_outlasts_its_last_case(store):
    case = store.run(DOMINANCE, on=["opt-22"])
    buckets.describe(Bucket.objects.get(), {"title": "Shared cleanup"})
    Edit.objects.all().delete()  # as in the first release
    deletion.delete_case(case)
    assert Bucket.objects.get().title == "Shared cleanup"


def test_undoing_a_merge_gives_back_later_failures_and_what_it_changed_in_the_target(store):
    store.run(TWO_FAULTS, on=["opt-19"])
    source, target = Bucket.objects.order_by("id")
    buckets.describe(source, {"upstream_url": "http://tracker/issues/5"})
    buckets.describe(target, {"status": "ignored"})
    buckets.merge(source, target)
    later = store.run(variant(1), on=["opt-19"])
    assert list(buckets.matching("#5")) == [target] and later in buckets.cases_in(target)

    buckets.unmerge(source)
    target.refresh_from_db()
    assert (target.upstream_url, target.status, buckets.cases_in(target).count()) == ("", "ignored", 1)
    assert later in buckets.cases_in(source) and list(buckets.matching("#5")) == [source]


def test_two_ways_of_breaking_dominance_are_two_buckets(store):
    for name in (DOMINANCE, "../../docs/faults/shared-cleanup.ll", OTHER_DOMINANCE):
        store.run(CORPUS / name if "/" in name else name, on=["opt-22"], oracle=False)
    found = {bucket.title: buckets.cases_in(bucket).count() for bucket in Bucket.objects.all()}
    assert found == {
        "Instruction does not dominate all uses! (on a path that never reaches coro.begin)": 2,
        "Instruction does not dominate all uses! (the result of an invoke, used where that unwinds)": 1,
    }


@pytest.mark.parametrize("is_worked_on", [True, False])
def test_the_bucket_from_before_causes_keeps_what_was_said(store, monkeypatch, is_worked_on):
    with monkeypatch.context() as patch:
        patch.setattr(buckets, "causes_in", lambda *_: {})
        cases = [store.run(name, on=["opt-22"], oracle=False) for name in (DOMINANCE, OTHER_DOMINANCE)]
    old = Bucket.objects.get()
    if is_worked_on:
        buckets.describe(old, {"title": "Known", "status": "reported"})
    for case in cases:
        runs.rerun(case, [case.runs.get().implementation])
        store.work()
    later = store.run(variant(1), on=["opt-22"], oracle=False)

    old.refresh_from_db()
    assert set(buckets.cases_in(old)) == {later, *(cases if is_worked_on else cases[:1])}
    assert (old.title, old.status) == ("Known", "reported") if is_worked_on else "coro.begin" in old.title


def test_one_crash_is_one_fault_on_every_version(store, client):
    case = store.run(CORPUS / "../../docs/faults/phi-at-catchswitch.ll", on=["opt-15", "opt-18", "opt-22"])
    assert case.faults.count() > 1 and Bucket.objects.get().title.startswith("Crash: ")
    assert client.get(case.get_absolute_url()).text.count('id="failure-') == 1
