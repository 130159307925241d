import pytest

from tests.llvm import PIPELINE
from triage.running import runner


@pytest.fixture
def run(registry):
    def run(text, implementation, passes=PIPELINE, *, diagnose=True):
        found = registry.get(implementation) if isinstance(implementation, str) else implementation
        job = runner.Job(text, passes, found, reference=registry.reference())
        result = runner.run(job)
        return runner.diagnose(job, result) if diagnose else result

    return run
