"""Decides who may ask what, before any view runs and before any body is read.

On loopback there is no login, so what must be kept out is another site that is open in the user's browser. A browser
says where each request comes from, in headers that a page cannot set; a client that sends none of them is no browser.
"""

from collections.abc import Callable
from http import HTTPStatus

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils.cache import patch_vary_headers

from triage.web.errors import Refusal, too_large_message, wrong_method

READING_METHODS = ("GET", "HEAD")


def foreign_host(request: HttpRequest) -> Refusal | None:
    """A site can point its own name at this machine, and would then be of the same origin as our pages."""
    try:
        request.get_host()
    except DisallowedHost:
        message = "This server does not answer to that host name. If it should, add it to COROTRIAGE_ALLOWED_HOSTS."
        return Refusal(HTTPStatus.BAD_REQUEST, "foreign-host", message)
    return None


def cross_site(request: HttpRequest) -> Refusal | None:
    """Another site may link to a page, as a bug report does, and nothing more."""
    if _comes_from_here(request) or _follows_a_link(request):
        return None
    return Refusal(HTTPStatus.FORBIDDEN, "cross-site", "Requests from other sites are refused.")


def _comes_from_here(request: HttpRequest) -> bool:
    if site := request.headers.get("Sec-Fetch-Site"):
        return site in ("same-origin", "none")  # "same-site" includes every other port of localhost
    # Over plain http to another machine, browsers send only this.
    origin = request.headers.get("Origin")
    return origin is None or origin.partition("://")[2] == request.get_host()


def _follows_a_link(request: HttpRequest) -> bool:
    return request.method in READING_METHODS and request.headers.get("Sec-Fetch-Dest") == "document"


def oversize(request: HttpRequest) -> Refusal | None:
    length = request.headers.get("Content-Length", "")
    if length.isdecimal() and int(length) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
        return Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "too-large", too_large_message())
    return None


# Each answers with a refusal, or with None to let the request pass. The first refusal counts.
CHECKS: tuple[Callable[[HttpRequest], Refusal | None], ...] = (foreign_host, cross_site, oversize)


class AccessMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        refusal = next(filter(None, (check(request) for check in CHECKS)), None)
        response = refusal.answer(request) if refusal else self.get_response(request)
        if response.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
            response = wrong_method(request, response["Allow"])
        # No other site may load an answer as a script or an image, and no shared cache may keep one.
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        response.headers.setdefault("Cache-Control", "private, no-cache")
        # An address answers htmx with a part of its page, which must not come back as the page on "Back".
        patch_vary_headers(response, ["HX-Request"])
        return response
