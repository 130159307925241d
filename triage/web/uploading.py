"""Takes a report from the form or the API into the store."""

from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from splitter.ir.errors import IRError
from triage import intake
from triage.cases import submission
from triage.cases.work import on_demand
from triage.web.errors import Refusal, failures_of_ours, too_large_message


def accept(name: str, file: "UploadedFile[Any]", options: intake.Options) -> submission.Submitted:
    """Raises Refusal."""
    if (file.size or 0) > settings.LIMITS.file_size:
        raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "too-large", too_large_message())
    try:
        with failures_of_ours(), on_demand.UPLOADS.turn():
            return submission.submit(name, file.read(), options)
    except IRError as error:
        raise Refusal(
            HTTPStatus.UNPROCESSABLE_ENTITY, "unusable-file", error.message, error.line, error.column
        ) from None
