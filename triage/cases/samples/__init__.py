"""A few cases for a first start, each with another story to tell."""

from importlib.resources import files

from django.conf import settings

from triage import intake
from triage.cases import submission
from triage.cases.history import toolchains
from triage.cases.models import Case, Priority

NAMES = (
    "llvm-148035.ll",  # invalid output, for two reasons
    "lifetime-restarted-in-one-block.ll",  # miscompiled since 19
    "alloca-in-stack-address-space.ll",  # fixed in 18
    "destroy-after-unwinding-coro-end.ll",  # miscompiled only by 16
    "overaligned-local-and-promise.ll",  # right everywhere
)


def load_once() -> None:
    """Only into an empty store, and only once: samples that someone has deleted stay deleted."""
    marker = settings.HOME / "samples-offered"
    if not marker.exists() and not Case.objects.exists():
        drafts = []
        for name in NAMES:
            report = intake.read(files(__name__).joinpath(name).read_bytes(), name, registry=toolchains.registry())
            drafts.append(submission.Draft.of(name, report))
        submission.store(drafts, origin=Case.Origin.SAMPLE, priority=Priority.BACKGROUND)
    marker.touch()
