"""Takes a report from the form or the API into the store."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, QueryDict

from splitter.ir.errors import IRError
from triage import intake
from triage.cases import submission
from triage.cases.work import on_demand
from triage.intake import expected
from triage.web.errors import Refusal, failures_of_ours, too_large_message


def options_in(form: QueryDict) -> intake.Options:
    typed = {name: form.get(name, "").strip() for name in ("passes", "standard", "level", "target", "flags")}
    return intake.Options(**typed, async_exceptions="async_exceptions" in form)


def expected_in(request: HttpRequest) -> str | None:
    """The field `expect`, as a file or as text. Only a file can say that nothing is to be printed. Raises Refusal."""
    file, text = request.FILES.get("expect"), request.POST.get("expect", "")
    if file is None and not text.strip():
        return None
    try:
        return expected.read(_content(file) if file else text.encode())
    except IRError as error:
        raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "too-large", f"expect: {error.message}") from None


def accept(
    name: str, file: "UploadedFile[Any]", options: intake.Options, others: Sequence["UploadedFile[Any]"] = ()
) -> submission.Submitted:
    """`others` came with it, and may be its headers or its crash script. Raises Refusal."""
    if (file.size or 0) > settings.LIMITS.file_size:
        raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "too-large", too_large_message())
    with refusing():
        neighbours = intake.Uploaded(_contents([other for other in others if other is not file]))
        return submission.submit(name, _content(file), options, neighbours)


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


def _contents(files: Sequence["UploadedFile[Any]"]) -> dict[str, bytes]:
    contents: dict[str, bytes] = {}
    for file in files:
        name = file.name or ""
        if intake.ends_in(name, (".ll", ".bc")):
            continue
        if contents.setdefault(name, _content(file)) != _content(file) and intake.is_header(name):
            raise IRError(f"two headers are called {name}, and an upload has no folders: use `corotriage run --server`")
    return contents


def _content(file: "UploadedFile[Any]") -> bytes:
    file.seek(0)
    content: bytes = file.read()
    return content
