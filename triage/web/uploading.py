"""Takes a report from the form or the API into the store."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any, TypeAlias

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, QueryDict

from splitter.ir.errors import IRError
from triage import intake
from triage.cases import reviews, submission
from triage.cases.work import on_demand
from triage.intake.expected import read as read_expected
from triage.web.errors import Refusal, failures_of_ours, too_large

File: TypeAlias = "UploadedFile[Any]"


def options_in(form: QueryDict) -> intake.Options:
    typed = {name: form.get(name, "").strip() for name in ("passes", "standard", "level", "target", "flags")}
    return intake.Options(**typed, async_exceptions="async_exceptions" in form)


def expected_in(request: HttpRequest) -> str | None:
    """The field `expect`, as a file or as text. Only a file can say that nothing is to be printed. Raises Refusal."""
    file, text = request.FILES.get("expect"), request.POST.get("expect", "")
    if file is None and not text.strip():
        return None
    try:
        return read_expected(_content(file) if file else text.encode())
    except IRError as error:
        raise too_large(f"expect: {error.message}") from None


def accept(
    name: str, file: File, options: intake.Options, expected: str | None, others: Sequence[File]
) -> submission.Submitted:
    """`others` came with it, and may be its headers or its crash script. Raises Refusal."""
    check_size(file)
    with refusing():
        neighbours = intake.Uploaded(_contents([other for other in others if other is not file]))
        submitted = submission.submit(name, _content(file), options, neighbours)
    if expected is not None:
        reviews.decide(submitted.case, expected=expected)
    return submitted


def check_size(file: File) -> None:
    if (file.size or 0) > settings.LIMITS.file_size:
        raise too_large()


@contextmanager
def refusing() -> Iterator[None]:
    """For a block that reads a report: it waits its turn, and what is wrong with the report becomes a Refusal."""
    try:
        with failures_of_ours(), on_demand.UPLOADS.turn():
            yield
    except IRError as error:
        raise Refusal(
            HTTPStatus.UNPROCESSABLE_ENTITY, "unusable-file", error.message, error.line, error.column
        ) from None


def _contents(files: Sequence[File]) -> dict[str, bytes]:
    contents: dict[str, bytes] = {}
    for file in files:
        name = file.name or ""
        if intake.ends_in(name, (".ll", ".bc")):
            continue
        if contents.setdefault(name, _content(file)) != _content(file) and intake.is_header(name):
            raise IRError(f"two headers are called {name}, and an upload has no folders: use `corotriage run --server`")
    return contents


def _content(file: File) -> bytes:
    file.seek(0)
    content: bytes = file.read()
    return content
