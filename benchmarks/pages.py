"""Every page and API call on a store of 10,000 cases, beside the same on a store of a few.

A few real cases run on every implementation here; their rows are then copied until there are 10,000.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from benchmarks import inputs
from benchmarks.measuring import Cost, Figure, time_call

CASES = 10_000
BUCKETS = 300


def measure() -> Iterator[Figure]:
    """In a process of its own, since Django's settings are made once."""
    with tempfile.TemporaryDirectory() as home:
        environment = {**os.environ, "COROTRIAGE_HOME": home, "DATABASE_URL": "", "CELERY_BROKER_URL": ""}
        command = [sys.executable, "-m", "benchmarks.pages"]
        printed = subprocess.run(command, env=environment, cwd=inputs.ROOT, stdout=subprocess.PIPE, check=True).stdout
    yield from msgspec.json.decode(printed, type=list[Figure])


def real_cases() -> tuple[Any, list[Any]]:
    """The large report, and the small cases to copy."""
    from triage.cases import submission
    from triage.cases.work.worker import LocalWorker

    worker = LocalWorker()
    worker.sweep()
    paths = [*sorted((inputs.CORPUS / "cases").glob("*.ll")), inputs.report()]
    *small, report = (submission.submit(path.name, path.read_bytes()).case for path in paths)
    worker.drain()
    worker.presence.close()
    return report, small


def multiply(originals: list[Any]) -> None:
    """Each copy has its original's runs. Its faults are spread over many buckets, as in a store that has aged."""
    from django.db import transaction

    from triage.cases.models import Bucket, Case, Fault, Inspection, Run, Sighting, Signature

    def copy(row: Any, **changes: Any) -> Any:
        values = {field.attname: getattr(row, field.attname) for field in row._meta.fields if not field.primary_key}
        return type(row)(**{**values, **changes})

    with transaction.atomic():
        signatures = [
            Signature.objects.create(
                digest=str(number),
                kind="stack",
                text=f"pass{number}",
                bucket=Bucket.objects.create(title=f"pass{number}"),
            )
            for number in range(BUCKETS)
        ]
        each = -(-(CASES - Case.objects.count()) // len(originals))
        for case in Case.objects.filter(pk__in=[case.pk for case in originals]):
            copies = Case.objects.bulk_create(
                copy(case, digest=f"{case.pk}-{number}", name=f"{number}-{case.name}") for number in range(each)
            )
            Inspection.objects.bulk_create(copy(case.inspection, case_id=new.pk) for new in copies)
            old_runs = list(case.runs.all())
            runs = Run.objects.bulk_create(copy(run, case_id=new.pk) for new in copies for run in old_runs)
            if case.failing:
                # Half of them share one bucket.
                chosen = {new.pk: signatures[new.pk % 2 and new.pk % BUCKETS] for new in copies}
                faults = Fault.objects.bulk_create(
                    Fault(case_id=pk, signature=signature, bucket=signature.bucket) for pk, signature in chosen.items()
                )
                by_case = {fault.case_id: fault for fault in faults}
                Sighting.objects.bulk_create(
                    Sighting(run=run, fault=by_case[run.case_id]) for run in runs if run.is_failure
                )


def addresses(report: Any) -> dict[str, str]:
    from django.db.models import Count

    from triage.cases.models import Bucket

    run = report.runs.get(implementation__name="opt-22")
    bucket = Bucket.objects.annotate(size=Count("faults")).latest("size")
    return {
        "matrix": "/",
        "matrix, last page": "/?page=1000",
        "matrix, searched": "/?q=funclet",
        "matrix, filtered": "/?outcome=failure&implementation=opt-22",
        "matrix, any failure": "/?outcome=failure",
        "case (the 6,986-line report)": f"/cases/{report.pk}/",
        "frames": f"/cases/{report.pk}/frames/",
        "run": f"/runs/{run.pk}/",
        "buckets": "/buckets/",
        "the largest bucket": f"/buckets/{bucket.pk}/",
        "chart": "/toolchains/",
        "two toolchains": "/toolchains/compare/?base=splitter&candidate=opt-22",
        "API: a case": f"/api/cases/{report.pk}",
        "API: cases": "/api/cases",
        "API: buckets": "/api/buckets",
        "API: regressions": "/api/regressions?base=splitter&candidate=opt-22",
    }


def fetch(address: str) -> tuple[Cost, int]:
    """Also the number of queries. Nothing is kept from an earlier visit but the templates."""
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from triage.web import highlighting

    client = Client(headers={"Host": "localhost"})

    def visit() -> None:
        highlighting._coloured.cache_clear()
        if (status := client.get(address).status_code) not in (200, 302):
            raise RuntimeError(f"{address} answered {status}")

    with CaptureQueriesContext(connection) as queries:
        visit()
        count = len(queries)
    return time_call(visit, rounds=5), count


def listings(name: str, path: Path) -> Iterator[Figure]:
    from triage import intake
    from triage.cases import submission

    draft = submission.Draft.of(path.name, intake.Report(path.read_text(), "coro-early"))
    case = submission.store([draft], implementations=[])[0].case
    for feature, query in (("top", ""), ("end", "?line=999999999"), ("search in vain", "?find=nowhere&next")):
        yield Figure(f"listing, {feature}", "page", name, fetch(f"/cases/{case.pk}/input/{query}")[0])


def figures() -> Iterator[Figure]:
    from triage.site import startup

    startup.start(pages=True)
    from triage.serving import server

    server.create(server.listen("127.0.0.1", 0))  # never run: it readies the process as `corotriage serve` does
    report, small = real_cases()
    few = {feature: fetch(address) for feature, address in addresses(report).items()}
    multiply(small)
    for feature, address in addresses(report).items():
        (cost, queries), (few_cost, few_queries) = fetch(address), few[feature]
        interface = "API" if address.startswith("/api/") else "page"
        note = f"{queries} queries, against {few_queries}"
        yield Figure(feature, interface, f"{CASES:,} cases", cost, f"on {len(small) + 1} cases", few_cost, note)
    for name, path in inputs.standard().items():
        yield from listings(name, path)


if __name__ == "__main__":
    sys.stdout.buffer.write(msgspec.json.encode(list(figures())))
