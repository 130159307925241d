"""What the first release stored opens whole.

`released/` has a store and its archive, made by commit ea50452 with a row in every table. Never make them anew.
The toolchains were opt-15, opt-16, opt-19, opt-22 and `patched`, which was LLVM 16.
"""

import gzip
import io
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from django.apps import apps

from triage.accounts.models import Account
from triage.cases import handover, overview, runs
from triage.cases.history import toolchains
from triage.cases.models import Blob, Bucket, Campaign, Case, Reduction, Run
from triage.cases.storage import archive

RELEASED = Path(__file__).parent / "released"
ARCHIVE = RELEASED / "archive.jsonl.gz"


def tables_of(data):
    """Each table's rows, as dicts."""
    head, *values, _ = map(json.loads, gzip.decompress(data).splitlines())
    tables = {}
    for value in values:
        if isinstance(value, str):
            columns, rows = head["tables"][value], tables.setdefault(value, [])
        else:
            rows.append(dict(zip(columns, value, strict=True)))
    return tables


@pytest.fixture
def imported(transactional_db):
    assert archive.read(io.BytesIO(ARCHIVE.read_bytes())) == 9
    return tables_of(ARCHIVE.read_bytes())


def test_a_released_archive_opens_whole(imported):
    models = [model for app in archive.APPS for model in apps.get_app_config(app).get_models(include_auto_created=True)]
    counts = {model._meta.db_table: model.objects.count() for model in models}
    assert all(imported.values())
    assert [name for name, rows in imported.items() if counts[name] < len(rows)] == []

    for model, columns in [
        (Case, ["id", "name", "passes", "timeline", "input_id", "parent_id"]),
        (Run, ["id", "case_id", "implementation_id", "outcome", "message", "verdict", "output_id"]),
        (Bucket, ["id", "title", "status", "fixed_in", "upstream_url"]),
        (Reduction, ["id", "lines", "best_id", "result_id"]),
        (Campaign, ["id", "status", "tried", "failed"]),
    ]:
        then = [{column: row[column] for column in columns} for row in imported[model._meta.db_table]]
        assert list(model.objects.order_by("id").values(*columns)) == then
    assert Bucket.objects.get(status="reported").notes.get().text == "Seen since 19.\nCaf\u00e9 \U0001f41b"
    assert all(len(blob.text.encode()) == blob.size for blob in Blob.objects.all())
    assert Case.objects.get(pk=1, events__has_key="regressed").timeline.startswith("regressed")
    assert Account.objects.get().check_password("a password for tests")


def test_every_page_of_it_is_shown(imported, client):
    client.force_login(Account.objects.get(), "django.contrib.auth.backends.ModelBackend")
    pages = ["/", "/buckets/", "/toolchains/", "/toolchains/compare/", "/cases/1/frames/", "/cases/1/report/"]
    pages += [row.get_absolute_url() for model in (Case, Bucket, Reduction, Campaign) for row in model.objects.all()]
    for run in Run.objects.filter(case__lte=2):
        pages += [f"/runs/{run.pk}/", f"/api/cases/{run.case_id}/runs/{run.implementation.name}"]
    assert [page for page in pages if client.get(page).status_code != 200] == []


def test_a_released_store_becomes_what_its_archive_does(imported, machine):
    laptop = machine(opts=[])
    laptop.home.mkdir()
    (laptop.home / "store.sqlite3").write_bytes(gzip.decompress((RELEASED / "store.sqlite3.gz").read_bytes()))
    assert laptop.run("export", laptop.folder / "upgraded.gz").returncode == 0

    here = io.BytesIO()
    archive.write(here)
    assert tables_of((laptop.folder / "upgraded.gz").read_bytes()) == tables_of(here.getvalue())
    with closing(sqlite3.connect(laptop.home / "store.sqlite3")) as database:
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []


LOAD_WITHOUT_UPGRADING = """
import gzip, sys, django
django.setup()
from triage.cases.storage import archive
with gzip.open(sys.argv[1]) as file:
    archive._fill_at_its_age(file, archive._read_head(file))
"""


def test_a_released_store_in_postgresql_does_so_too(imported, machine, postgresql):
    team = machine(opts=[], DATABASE_URL=postgresql.new_database())
    environment = {**team.environment, "DJANGO_SETTINGS_MODULE": "triage.site.settings"}
    subprocess.run([sys.executable, "-c", LOAD_WITHOUT_UPGRADING, ARCHIVE], env=environment, check=True)
    assert team.run("export", team.folder / "upgraded.gz").stderr == "Cases exported: 9\n"

    here = io.BytesIO()
    archive.write(here)
    assert tables_of((team.folder / "upgraded.gz").read_bytes()) == tables_of(here.getvalue())
    assert "patched@1" in team.run("builds", "list", "patched").stdout


def test_results_stay_marked_until_new_ones_replace_them(imported, store, client):
    """`store` has announced this machine's toolchains, and `patched` is not among them."""
    client.force_login(Account.objects.get(), "django.contrib.auth.backends.ModelBackend")
    case, bucket = Case.objects.get(pk=1), Bucket.objects.get(status="reported")
    run = case.runs.get(implementation__name="splitter")
    assert not run.done and run.outcome == "ok" and run.is_outdated

    # Whatever this machine's releases are, LLVM 22 is to be judged again.
    Run.objects.filter(case=case, implementation__name="opt-22", outcome="pending").delete()
    Run.objects.filter(case=case, implementation__name__startswith="opt-22@").update(
        implementation=toolchains.named("opt-22"), state="waiting"
    )
    run = case.runs.get(implementation__name="opt-22")
    result = overview.case_as_json(case)["results"]["opt-22"]
    assert (result["outcome"], result["outdated"]) == ("miscompile", True)
    assert "Judged by an older corotriage" in client.get("/cases/1/").text
    assert "older corotriage" in " ".join(handover.markdown_report(case).remarks)

    store.worker.attempt(run)
    results = overview.case_as_json(case)["results"]
    assert (results["opt-22"]["outcome"], results["opt-22"]["outdated"]) == ("miscompile", False)
    assert [sighting.fault.bucket for sighting in run.sightings.all()] == [bucket]

    runs.rerun(case)
    toolchains.retire(toolchains.named("patched"))
    result = overview.case_as_json(case)["results"]["patched"]
    assert (result["outcome"], result["outdated"]) == ("ok", True)
