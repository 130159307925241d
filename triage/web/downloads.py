"""Sends a text as a file, which no browser takes for a page."""

import re
from collections.abc import Callable, Iterable
from http import HTTPStatus

from django.http import Http404, StreamingHttpResponse
from django.utils.http import content_disposition_header

from triage import intake
from triage.cases import handover
from triage.cases.models import Blob, Case, Reduction
from triage.cases.work import on_demand
from triage.web.errors import Refusal, failures_of_ours

Maker = Callable[[Case, handover.Wanted], handover.Document]


def file_name(case: Case, ending: str) -> str:
    """The case's name with another ending, and nothing in it that a shell or a file system would read."""
    return (re.sub(r"[^\w.-]+", "_", intake.stem_of(case.name)).strip("._-")[:100] or "case") + ending


def _attachment(content: Iterable[bytes], size: int, name: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name) or "", "Content-Length": str(size)}
    return StreamingHttpResponse(content, content_type="text/plain; charset=utf-8", headers=headers)


def blob_attachment(blob: Blob, name: str) -> StreamingHttpResponse:
    return _attachment(blob.pieces(), blob.size, name)


def of_reduction(reduction: Reduction) -> StreamingHttpResponse:
    if reduction.is_result_deleted:
        raise Http404
    return blob_attachment(reduction.latest, file_name(reduction.case, f".reduced{reduction.suffix}"))


def document(make: Maker, case: Case, wanted: handover.Wanted) -> handover.Document:
    """Raises Refusal."""
    try:
        with failures_of_ours(), on_demand.ANALYSES.turn():
            return make(case, wanted)
    except handover.NothingToReport as error:
        raise Refusal(HTTPStatus.CONFLICT, "nothing-to-report", str(error)) from None


def document_attachment(document: handover.Document) -> StreamingHttpResponse:
    content = document.text.encode()
    return _attachment([content], len(content), document.file_name)
