"""Export and import."""

import gzip
import io
import json

import pytest
from django.apps import apps
from django.core.management import call_command

from triage.accounts.models import Account
from triage.cases import buckets, models
from triage.cases.models import Bucket, Campaign, Case, Discovery, Implementation, Reduction, Slice
from triage.cases.storage import archive

pytestmark = pytest.mark.django_db(transaction=True)


def exported():
    target = io.BytesIO()
    archive.write(target)
    return target.getvalue()


def contents(data):
    """JSON objects compare equal in any order, and PostgreSQL keeps none."""
    return [json.loads(line) for line in gzip.decompress(data).splitlines()]


def empty_the_store():
    call_command("flush", interactive=False)


@pytest.fixture
def full(store):
    """An archive with a row in every table."""
    case = store.run("async_exceptions.llvm19.ll", name="caf\u00e9\n'\".ll")
    buckets.add_note(Bucket.objects.first(), "line one\nline two \U0001f41b", "lead")
    opt = Implementation.objects.get(name="opt-22")
    reduction = Reduction.objects.create(case=case, implementation=opt, original_lines=9, lines=5, best=case.input)
    campaign = Campaign.objects.create(variants=["switch"], first_seed=2**60, next_seed=1, hits={"b": 1, "a": 2})
    campaign.implementations.add(opt)
    Slice.objects.create(campaign=campaign)
    Discovery.objects.create(
        campaign=campaign, case=case, reduction=reduction, implementation=opt, seconds=0.1, is_new=True
    )
    buckets.describe(Bucket.objects.first(), {"title": "renamed"})
    models.Header.objects.create(case=case, path="task.h", blob=case.input)
    models.Review.objects.create(case=case, state="done", expected="alive 0\n")
    models.Execution.objects.create(case=case, state="done", compiler="GCC", result={"program": {"obstacle": "none"}})
    models.Project.objects.create(name="engine").files.create(name="a.cpp", case=case)
    Account.objects.create(username="lead").issue_token("CI")
    return exported()


def test_everything_moves_from_sqlite_to_postgresql_and_back(full, machine, postgresql, tmp_path):
    tables = [model for app in archive.APPS for model in apps.get_app_config(app).get_models(include_auto_created=True)]
    assert {model for model in tables if not model.objects.exists()} <= set(archive.LEFT_OUT)
    first, second = tmp_path / "first.gz", tmp_path / "second.gz"
    first.write_bytes(full)
    team = machine(DATABASE_URL=postgresql.new_database())
    assert team.run("import", first).stderr == "Cases imported: 1\n"

    assert team.run("export", second).returncode == 0
    assert contents(second.read_bytes()) == contents(full) and second.stat().st_mode & 0o077 == 0
    assert "--force" in team.run("export", first).stderr and first.read_bytes() == full
    new = team.run("run", "-", "--impl", "opt-22", "--json", input="define void @f() {\n  ret void\n}\n")
    assert json.loads(new.stdout)["cases"][0]["id"] == Case.objects.get().pk + 1

    empty_the_store()
    archive.read(io.BytesIO(second.read_bytes()))
    assert contents(exported()) == contents(full)


def test_a_store_that_has_cases_or_other_accounts_is_left_alone(full):
    with pytest.raises(archive.ArchiveError, match="not empty"):
        archive.read(io.BytesIO(full))
    assert exported() == full

    empty_the_store()
    Account.objects.create(username="other")
    before = exported()
    with pytest.raises(archive.ArchiveError, match="accounts"):
        archive.read(io.BytesIO(full))
    assert exported() == before


def test_a_laptops_archive_goes_into_a_server_that_has_accounts_and_workers(store):
    store.run("alias-gep-before-begin.ll")
    laptop = exported()
    empty_the_store()
    Account.objects.create(username="lead")
    store.worker.sweep()

    assert archive.read(io.BytesIO(laptop)) == 1
    assert Account.objects.get().username == "lead"


def test_a_damaged_archive_changes_nothing(full, store):
    empty_the_store()
    store.worker.sweep()
    before = exported()
    text = gzip.decompress(full)
    without_blobs = b"\n".join(line for line in text.split(b"\n") if not line.startswith(b'["'))
    damaged = [
        (b"", "not an archive"),
        (b"define void @f()", "not an archive"),
        (gzip.compress(b"[1]\n"), "not an archive"),
        (gzip.compress(text.replace(b'"passes"', b'"pipeline"', 1)), "damaged"),
        (gzip.compress(text.replace(b'"cases":"0', b'"cases":"9', 1)), "newer version"),
        (full[: len(full) // 2], "damaged"),
        (full[:-1], "damaged"),
        (full[:-8] + bytes(4) + full[-4:], "damaged"),
        (full + full, "damaged"),
        (gzip.compress(text.removesuffix(b"null\n")), "damaged"),
        (gzip.compress(text.replace(b'"member"', b'"member",1')), "damaged"),
        (gzip.compress(without_blobs), "damaged"),
    ]
    for data, cause in damaged:
        with pytest.raises(archive.ArchiveError, match=cause):
            archive.read(io.BytesIO(data))
        assert exported() == before
