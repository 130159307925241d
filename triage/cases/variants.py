"""The same input at another level, or with other flags or passes. That is a case of its own, so both stay."""

from dataclasses import replace

from django.conf import settings

from triage import intake
from triage.clang import allowed
from triage.running.pipelines import STANDARD_PIPELINE

from . import reviews, submission
from .history import toolchains
from .models import Case
from .submission import Submitted


def own_options(case: Case) -> intake.Options:
    """What the case has now, as someone would type it."""
    if case.source_id and not case.has_unit:
        return intake.Options(passes=case.passes * (case.passes != STANDARD_PIPELINE), flags=_noted_flags(case))
    if not case.has_unit:
        return intake.Options(passes=case.passes)
    flags = case.clang_flags
    return intake.Options(passes=case.passes * (case.passes != flags.pipeline), flags=intake.typed_flags(flags))


def _noted_flags(case: Case) -> str:
    """The first release kept them only in a note."""
    noted = [note.partition(" with ")[2] for note in case.notes if note.startswith("Compiled by clang ")]
    return str(allowed.sift(allowed.split("".join(noted[:1]))).flags)


def submit(case: Case, options: intake.Options) -> Submitted:
    """Raises IRError. C++ of the first release has only its source left, so that is read anew."""
    if case.unit:
        report = intake.varied(case.unit, options)
    else:
        name, text = (f"{case.name}.cpp", case.source.text) if case.source else (f"{case.name}.ll", case.input.text)
        options = replace(options, flags=options.flags or _noted_flags(case))
        data = text.encode(errors="surrogateescape")
        report = intake.read(data, name, options, registry=toolchains.registry(), limits=settings.LIMITS)
    varied = submission.submit_report(case.name, replace(report, first_line=1), options, Case.Origin.VARIED, case)
    if varied.is_new and (expected := reviews.expected_of(case)) is not None:
        reviews.decide(varied.case, expected=expected)
    return varied
