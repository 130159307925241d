"""Decides who may ask what, before any view runs and before any body is read.

On loopback there is no login, so what must be kept out are the machine's other users, whom the kernel names, and
another site that is open in the user's browser. A browser says where each request comes from, in headers that a page
cannot set; a client that sends none of them is no browser.
A shared server, or one that has accounts, also wants a login or an API token for all but the login page itself.
"""

import errno
from collections.abc import Callable
from http import HTTPStatus
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import DisallowedHost
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils.cache import patch_vary_headers

from triage.accounts.models import Account, owner_of
from triage.web.errors import REFUSALS, Refusal, is_api, outage, refused, too_large, wrong_method
from triage.web.live import is_fragment

READING_METHODS = ("GET", "HEAD")
OPEN_PATHS = ("/login/", "/health")
OWN_ACCOUNT = "/account/"  # below it, a reader may change things too
LARGEST_LOGIN = 4096  # bytes: anyone may send one, and one that fails is recorded

#: Under this key our server puts a function that says whether a request is of the user who started it.
IS_OWNER = "corotriage.is_owner"

PROXY_HEADERS = ("Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP")
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def foreign_host(request: HttpRequest) -> Refusal | None:
    """A site can point its own name at this machine, and would then be of the same origin as our pages."""
    try:
        request.get_host()
    except DisallowedHost:
        message = "This server does not answer to that name. If it should, add it to COROTRIAGE_ALLOWED_HOSTS."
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
    return origin in (None, *settings.CSRF_TRUSTED_ORIGINS) or str(origin).partition("://")[2] == request.get_host()


def _follows_a_link(request: HttpRequest) -> bool:
    return request.method in READING_METHODS and request.headers.get("Sec-Fetch-Dest") == "document"


def oversize(request: HttpRequest) -> Refusal | None:
    length = request.headers.get("Content-Length", "")
    size = int(length) if length.isdecimal() else 0
    if size > LARGEST_LOGIN and request.path_info in OPEN_PATHS:
        return too_large("This is too long for a name and a password.")
    if size > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
        return too_large()
    return None


def stranger(request: HttpRequest) -> Refusal | None:
    """Sets `request.user` to the account of the token, if the request has one. A token counts only in the API."""
    if request.path_info in OPEN_PATHS:
        return None
    if not settings.SHARED and not Account.objects.exists():
        return _proxied(request) or _other_user(request)

    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if is_api(request) and scheme.lower() == "bearer":
        account = owner_of(secret.strip())
        if account is None:
            return Refusal(HTTPStatus.UNAUTHORIZED, "unauthorized", "The token is unknown, or has been revoked.")
        request.user = account
    if request.user.is_authenticated:
        return None
    advice = "Send an API token, as `Authorization: Bearer TOKEN`." if is_api(request) else "Log in, and try again."
    return Refusal(HTTPStatus.UNAUTHORIZED, "unauthorized", f"You are not logged in. {advice}")


def _proxied(request: HttpRequest) -> Refusal | None:
    """Through a proxy, anyone seems to be on loopback. Left as it comes, nginx adds no header, but speaks HTTP/1.0."""
    if any(name in request.headers for name in PROXY_HEADERS) or request.META.get("SERVER_PROTOCOL") == "HTTP/1.0":
        message = (
            "This request seems to come through a proxy, and the server has no login. "
            "To share it, run `corotriage accounts add NAME` and set COROTRIAGE_URL."
        )
        return Refusal(HTTPStatus.FORBIDDEN, "needs-accounts", message)
    return None


def _other_user(request: HttpRequest) -> Refusal | None:
    if IS_OWNER not in request.META or request.META[IS_OWNER]():
        return None
    message = (
        "This server has no login, so it serves only the user who started it. "
        "To share it, that user can run `corotriage accounts add NAME`."
    )
    return Refusal(HTTPStatus.FORBIDDEN, "needs-accounts", message)


def read_only(request: HttpRequest) -> Refusal | None:
    if request.method in READING_METHODS or request.path_info.startswith((*OPEN_PATHS, OWN_ACCOUNT)):
        return None
    if isinstance(request.user, Account) and request.user.is_read_only:
        return Refusal(HTTPStatus.FORBIDDEN, "read-only", "Your account can read, and change nothing.")
    return None


# Each answers with a refusal, or with None to let the request pass. The first refusal counts.
CHECKS: tuple[Callable[[HttpRequest], Refusal | None], ...] = (foreign_host, cross_site, oversize, stranger, read_only)


class AccessMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        try:
            refusal = next(filter(None, (check(request) for check in CHECKS)), None)
        except (OperationalError, InterfaceError) as error:
            refusal = outage(error)
        response = _turn_away(request, refusal) if refusal else self.get_response(request)
        if response.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
            response = wrong_method(request, response["Allow"])
        # No other site may load an answer as a script or an image, and no shared cache may keep one.
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        response.headers.setdefault("Cache-Control", "private, no-cache")
        # An address answers htmx with a part of its page, which must not come back as the page on "Back".
        patch_vary_headers(response, ["HX-Request"])
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, OperationalError | InterfaceError) or getattr(error, "errno", None) in DISK_FULL:
            return outage(error).answer(request)
        return refused(request, error) if isinstance(error, REFUSALS) else None


def _turn_away(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    """Someone who is browsing goes to the login page, and from there back."""
    if refusal.status != HTTPStatus.UNAUTHORIZED:
        return refusal.answer(request)
    wants_page = not is_api(request) or _follows_a_link(request)
    if wants_page and request.method in READING_METHODS and not is_fragment(request):
        return redirect_to_login(request.get_full_path())
    if not is_api(request) and not is_fragment(request) and "text/html" in request.headers.get("Accept", ""):
        # A form. The browser keeps what was typed, and puts it back into the page that it came from.
        page = urlsplit(request.headers.get("Referer", ""))._replace(scheme="", netloc="").geturl()
        return redirect_to_login(page or "/", f"{reverse('login')}?unsent=1")
    response = refusal.answer(request)
    response.headers["WWW-Authenticate"] = "Bearer"
    return response
