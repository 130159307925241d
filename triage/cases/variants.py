"""The same input at another level, or with other flags or passes. That is a case of its own, so both stay."""

from dataclasses import replace

from django.conf import settings

from triage import intake

from . import reviews, submission
from .history import toolchains
from .models import Case
from .submission import Submitted


def own_options(case: Case) -> intake.Options:
    """What the case has now, as someone would type it."""
    if not case.has_unit:
        return intake.Options(passes=case.passes)
    flags = case.clang_flags
    return intake.Options(passes=case.passes * (case.passes != flags.pipeline), flags=intake.typed_flags(flags))


def submit(case: Case, options: intake.Options) -> Submitted:
    """Raises IRError. C++ of the first release has only its source left, so that is read anew."""
    if case.unit:
        report = intake.varied(case.unit, options)
    else:
        name, text = (f"{case.name}.cpp", case.source.text) if case.source else (f"{case.name}.ll", case.input.text)
        data = text.encode(errors="surrogateescape")
        report = intake.read(data, name, options, registry=toolchains.registry(), limits=settings.LIMITS)
    varied = submission.submit_report(case.name, replace(report, first_line=1), options, Case.Origin.VARIED, case)
    if varied.is_new and (expected := reviews.expected_of(case)) is not None:
        reviews.decide(varied.case, expected=expected)
    return varied
