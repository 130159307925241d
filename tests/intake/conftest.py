import pytest

from triage import intake
from triage.sandbox.limits import DEFAULT_LIMITS


@pytest.fixture
def read(registry):
    def read(data, name="report.ll", *, limits=DEFAULT_LIMITS, **options):
        data = data.encode() if isinstance(data, str) else data
        report = intake.read(data, name, intake.Options(**options), registry=registry, limits=limits)
        return intake.admitted(report, registry, limits) if report.unit else report

    return read
