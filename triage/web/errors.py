"""Answers that say no: one JSON shape for the API, and a page or a sentence for people."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus

from django.conf import settings
from django.core.exceptions import TooManyFilesSent, ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from triage.cases.projects import ProjectError
from triage.sandbox.errors import InfrastructureError, ToolchainError
from triage.sandbox.limits import in_megabytes
from triage.web.live import is_fragment

log = logging.getLogger(__name__)


@dataclass
class Refusal(Exception):
    status: HTTPStatus
    code: str  # what clients match on; the message is for people, and may change
    message: str
    line: int = 0
    column: int = 0

    @property
    def title(self) -> str:
        return self.code.replace("-", " ").capitalize()

    def answer(self, request: HttpRequest) -> HttpResponse:
        """Holds nothing but the message, so it is safe to send to someone who may see nothing."""
        if not is_api(request):
            return HttpResponse(self.message + "\n", status=self.status, content_type="text/plain; charset=utf-8")
        return self.json()

    def json(self) -> JsonResponse:
        error = {"code": self.code, "message": self.message, "line": self.line or None, "column": self.column or None}
        return JsonResponse({"error": error}, status=self.status)

    def page(self, request: HttpRequest) -> HttpResponse:
        """As `answer`, but someone who is browsing keeps the navigation."""
        if is_api(request) or is_fragment(request):
            return self.answer(request)
        return render(request, "error.html", {"refusal": self}, status=self.status)


def invalid(message: str) -> Refusal:
    return Refusal(HTTPStatus.BAD_REQUEST, "invalid-request", message)


def missing(message: str) -> Refusal:
    return Refusal(HTTPStatus.NOT_FOUND, "not-found", message)


def too_large(message: str = "") -> Refusal:
    return Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "too-large", message or too_large_message())


#: A view, of a page or of the API, need not catch these: `refused` answers for it.
REFUSALS = (Refusal, ValidationError, ToolchainError, ProjectError)


def refused(request: HttpRequest, error: object) -> HttpResponse:
    if isinstance(error, Refusal):
        return error.page(request)
    refusal = invalid(error.messages[0]) if isinstance(error, ValidationError) else missing(str(error))
    return refusal.page(request)


def is_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


@contextmanager
def failures_of_ours() -> Iterator[None]:
    """Turns one into a Refusal that does not blame the case."""
    try:
        yield
    except (InfrastructureError, ToolchainError) as error:
        message = f"A failure of corotriage, not of the case: {error}"
        raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "unavailable", message) from error


def outage(error: Exception) -> Refusal:
    """For a database or a disk that has let us down. Its own words may name hosts, so they go only to the log."""
    log.error("A request failed: %s", " ".join(str(error).split()))
    message = "A failure of corotriage, not of the case: its database is away, or its disk is full. Try again soon."
    return Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "unavailable", message)


def too_large_message() -> str:
    return (
        f"This is over the limit of {in_megabytes(settings.LIMITS.file_size)}. "
        "Cut the file down with llvm-extract, or raise COROTRIAGE_FILE_MB on the server."
    )


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = f"The request cannot be read: {exception}"
    if isinstance(exception, TooManyFilesSent):
        most = settings.DATA_UPLOAD_MAX_NUMBER_FILES
        message = f"One upload holds at most {most} files. Send them in parts, or use `corotriage run FOLDER`."
    return invalid(message).answer(request)


def forbidden(request: HttpRequest, exception: object) -> HttpResponse:
    return Refusal(HTTPStatus.FORBIDDEN, "forbidden", str(exception) or "You may not do this.").page(request)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = "This form has expired, or cookies are blocked. Nothing was changed. Open its page and send it again."
    return Refusal(HTTPStatus.FORBIDDEN, "forbidden", message).page(request)


def not_found(request: HttpRequest, exception: object) -> HttpResponse:
    return missing("There is nothing here. It may have been deleted.").page(request)


def wrong_method(request: HttpRequest, allowed: str) -> HttpResponse:
    """Neither Django nor ninja has a handler for this, and each would answer in a way of its own."""
    response = Refusal(HTTPStatus.METHOD_NOT_ALLOWED, "wrong-method", f"This address takes {allowed}.").page(request)
    response.headers["Allow"] = allowed
    return response


def server_error(request: HttpRequest) -> HttpResponse:
    """Renders no page: the database, which a page may need, could be what failed."""
    message = "corotriage failed; this says nothing about your case. Try again. The server's log has the cause."
    return Refusal(HTTPStatus.INTERNAL_SERVER_ERROR, "server-error", message).answer(request)
