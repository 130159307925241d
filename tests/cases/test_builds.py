"""Two real LLVMs in turn under one name."""

import shutil

import pytest
from click.testing import CliRunner

from splitter.releases import NEWEST_SPELLING
from triage.cases import buckets, overview
from triage.cases.history import builds, progress, regressions, toolchains
from triage.cases.history.changes import Change
from triage.cases.models import Blob, Bucket, Execution, Implementation, OracleCheck, Run
from triage.cli import main
from triage.sandbox.errors import ToolchainError

BREAKS_IN_19 = "lifetime-restarted-in-one-block.ll"
FIXED_IN_18 = "alloca-in-stack-address-space.ll"


@pytest.fixture
def night(store, opt_copy):
    """Builds `trunk` as this version of LLVM, and runs it on every case."""

    def build(version):
        opt_copy("trunk", version)
        store.worker.sweep()
        Implementation.objects.filter(name="trunk").update(revision=f"{version}" * 20)
        store.work()

    return build


@pytest.fixture
def two_nights(store, night):
    night(16)
    cases = [store.run(name, on=["trunk"]) for name in (BREAKS_IN_19, FIXED_IN_18)]
    night(19)
    return cases


def test_any_two_builds_compare(two_nights, client):
    broken, fixed = two_nights
    comparison = regressions.compare(toolchains.named("trunk@previous"), toolchains.named("trunk"))
    found = [(each.change, each.case_id) for each in comparison.differences]
    assert found == [(Change.NEWLY_BROKEN, broken.pk), (Change.FIXED, fixed.pk)]

    today = toolchains.named("trunk").first_seen.date()
    names = ["trunk@1", "trunk@previous", "trunk@1616161", "trunk@2", f"trunk@{today}"]
    assert [toolchains.named(name).major for name in names] == [16, 16, 16, 19, 19]
    with pytest.raises(ToolchainError, match="trunk@1, trunk@2"):
        toolchains.named("trunk@3")

    answer = client.get("/api/regressions?base=trunk@1&candidate=trunk@2").json()
    assert (answer["counts"]["newly-broken"], answer["counts"]["fixed"]) == (1, 1)
    assert "trunk breaks 1 case" in client.get("/toolchains/compare/?base=trunk@previous&candidate=trunk").text
    assert client.get(f"/cases/{broken.pk}/compare/?a=trunk@1&b=trunk@2").context["comparison"]
    listed = client.get("/api/implementations/trunk/builds").json()["items"]
    assert [(each["name"], each["version"][:2]) for each in listed] == [("trunk@2", "19"), ("trunk@1", "16")]


def test_a_case_says_where_it_broke_or_was_mended(two_nights, client):
    broken, fixed = (overview.case_as_json(case) for case in two_nights)
    assert [turn["sentence"] for case in (broken, fixed) for turn in case["turns"]] == [
        "broke between trunk@1 and trunk@2",
        "was mended between trunk@1 and trunk@2",
    ]
    assert f"git bisect start {'19' * 20} {'16' * 20}" in client.get(broken["url"]).text
    assert "--find-fix" in fixed["turns"][0]["bisect"] and list(fixed["results"]) == ["trunk"]

    step = ["bisect-step", str(fixed["id"]), "--find-fix", "--opt"]
    assert [CliRunner().invoke(main, [*step, shutil.which(opt)]).exit_code for opt in ("opt-16", "opt-19")] == [0, 1]


def test_an_earlier_build_has_no_say_in_what_fails_today(two_nights, client):
    broken, fixed = two_nights
    fixed.refresh_from_db()
    assert not fixed.failing and [fault.case for fault in buckets.live_faults()] == [broken]
    assert [case["id"] for case in client.get("/api/cases?outcome=failure").json()["items"]] == [broken.pk]


def test_failures_and_frames_are_charted(two_nights, client):
    points = progress.over_builds(toolchains.named("trunk"))
    sizes = [sum(run.frame_sizes.values()) for run in two_nights[0].runs.order_by("implementation__number")]
    assert [(point.failing, point.judged) for point in points] == [(1, 2), (1, 2)]
    assert points[0].framed_cases == points[1].framed_cases
    assert all(point.frame_bytes >= size > 0 for point, size in zip(points, sizes, strict=True))
    assert "Builds of trunk" in client.get("/toolchains/").text


def test_a_fixed_bucket_reopens_when_a_later_build_fails(store, night):
    night(16)
    store.run(FIXED_IN_18, on=["trunk"], oracle=False)
    night(18)
    buckets.describe(Bucket.objects.get(), {"status": "fixed", "fixed_in": 18})
    night(19)
    assert Bucket.objects.get().status == "fixed"
    night(17)
    assert Bucket.objects.get().status == "open" and "trunk@4" in Bucket.objects.get().notes.get().text


def test_only_the_newest_builds_and_the_pinned_are_kept(store, night, settings, client):
    settings.KEPT_BUILDS = 2
    night(15)
    store.run(FIXED_IN_18, on=["trunk"], oracle=False)
    client.post("/toolchains/pin/", {"build": "trunk@1", "pin": ""})
    night(16)
    dropped = Run.objects.get(implementation__name="trunk").evidence_id
    night(18)
    night(19)
    kept = builds.of(toolchains.named("trunk"))
    assert [(build.number, build.pinned) for build in kept] == [(1, True), (3, False), (4, False)]
    assert Run.objects.count() == 3 and not Blob.objects.filter(pk=dropped).exists()


def test_a_failure_that_the_earlier_build_never_ran_does_not_pass(store, two_nights):
    store.run("funclet-cleanup-shared-across-begin.ll", on=["trunk"], oracle=False)
    store.run("alias-gep-before-begin.ll", on=["trunk"], oracle=False)
    counts = regressions.compare(toolchains.named("trunk@1"), toolchains.named("trunk")).counts
    assert (counts[Change.CANNOT_TELL], counts[Change.NO_EVIDENCE], counts[Change.PENDING]) == (1, 1, 0)


def test_the_revision_is_read_from_the_build_folder(tmp_path):
    header = tmp_path / builds.REVISION_HEADER
    header.parent.mkdir(parents=True)
    header.write_text('#define LLVM_REVISION R"(0123abcd)"\n#define LLVM_REPOSITORY R"(somewhere)"\n')
    assert builds.revision_of(str(tmp_path / "bin/opt")) == "0123abcd"
    header.write_text("#undef LLVM_REVISION\n")
    assert builds.revision_of(str(tmp_path / "bin/opt")) == ""


@pytest.fixture
def scripted_night(store, scripted_opt):
    """Builds `trunk` as a script around a real opt."""

    def build(script, version="22.1.0"):
        path = scripted_opt(script, version=version)
        if not Implementation.objects.filter(name="trunk").exists():
            assert CliRunner().invoke(main, ["toolchains", "add", "trunk", str(path)]).exit_code == 0
        store.worker.sweep()
        store.work()

    return build


def gate_of_the_night(client):
    answer = client.get("/api/regressions?base=trunk@previous&candidate=trunk").json()
    return answer["gate"]["status"], {change for change, count in answer["counts"].items() if count}


def test_a_build_that_splits_nothing_fails_where_every_case_failed_before(store, scripted_night, client):
    scripted_night('exec $opt "$@"')
    assert store.run(BREAKS_IN_19, on=["trunk"]).failing
    scripted_night("exec $opt -S -passes=verify")
    assert gate_of_the_night(client) == ("fails", {"newly-broken"})


def test_a_night_that_prints_what_we_cannot_read_counts_for_nothing(store, scripted_night, client):
    version = f"{NEWEST_SPELLING + 1}.0.0git"
    scripted_night('exec $opt "$@"', version)
    broken, sound = (store.run(name, on=["opt-22", "trunk"]) for name in (BREAKS_IN_19, "alias-gep-before-begin.ll"))
    scripted_night("""$opt "$@" | sed 's/ = load / = load novel <b> /'""", version)

    assert gate_of_the_night(client) == ("cannot-tell", {"cannot-tell"})
    for case in (broken, sound):
        case.refresh_from_db()
        answer = overview.case_as_json(case)
        assert (answer["results"]["trunk"]["outcome"], answer["turns"]) == ("unsupported", [])
        assert "fixed" not in case.timeline and "regressed" not in case.timeline
    for url in (
        broken.get_absolute_url(),
        sound.get_absolute_url(),
        "/toolchains/compare/?base=trunk@1&candidate=trunk",
    ):
        page = client.get(url).text
        assert f"cannot read what {NEWEST_SPELLING + 1} printed: `novel &lt;b&gt;" in page
        assert "novel <b>" not in page


def test_nothing_waits_for_a_build_that_is_gone(store, opt_copy):
    """The oracle answers after the rebuild, about C++, whose miscompile would next be placed."""
    opt_copy("trunk", 19)
    store.worker.sweep()
    run = store.add(BREAKS_IN_19, on=["trunk"]).runs.get()
    store.worker.attempt(run)
    Run.objects.update(compiled_by="19.1.7")
    Execution.objects.create(case=run.case, run=run)

    builds.supersede(toolchains.named("trunk"))
    store.worker.attempt(OracleCheck.objects.get())
    run.refresh_from_db()
    assert (run.outcome, run.done, run.execution.done) == ("miscompile", True, True)
