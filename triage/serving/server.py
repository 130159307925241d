"""The web server."""

import functools
import gc
import socket
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from waitress.channel import HTTPChannel
from waitress.server import create_server
from waitress.task import WSGITask

from triage.accounts.models import Account
from triage.sandbox import processes
from triage.site import addresses
from triage.web.access import IS_OWNER

from . import peers, receiving

THREADS = 8


class Task(WSGITask):
    def get_environment(self) -> Any:
        environment = super().get_environment()
        environment[IS_OWNER] = lambda: self.channel.is_owners  # type: ignore[attr-defined]
        return environment


class Channel(HTTPChannel):
    parser_class = receiving.Parser
    task_class = Task

    @functools.cached_property
    def is_owners(self) -> bool:
        """Whether the user who started the server has made this connection."""
        return self.socket is not None and peers.is_ours(self.addr[:2], self.socket.getsockname()[:2])


def listen(host: str, port: int) -> socket.socket:
    """Raises OSError. Connections wait in the socket's backlog until `create` has run."""
    addresses = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
    family, _, _, _, address = min(addresses, key=lambda found: found[0])  # for a name with both, IPv4
    return socket.create_server(address, family=family, backlog=1024)


def is_shared(listener: socket.socket) -> bool:
    """Whether other machines can reach the server, directly or through a proxy that the settings tell of."""
    return settings.SHARED or not addresses.is_loopback(listener.getsockname()[0])


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://{addresses.bracketed(host)}:{port}/"


def reason_not_to_serve(listener: socket.socket) -> str | None:
    """What must be put right before other machines may reach the server."""
    if not is_shared(listener):
        return None
    if not processes.is_confining():
        return "this system lacks Landlock or seccomp to confine uploads, so the server cannot be shared"
    if not Account.objects.exists():
        return "a server that other machines can reach needs accounts. Make one with: corotriage accounts add NAME"
    return None


def create(listener: socket.socket) -> Any:
    """A server with a `run` method."""
    settings.SHARED = is_shared(listener)
    settings.ALLOWED_HOSTS.append(addresses.bracketed(listener.getsockname()[0]))
    if settings.SHARED:
        settings.ALLOWED_HOSTS.append(socket.gethostname())
    application = get_wsgi_application()
    get_resolver().check()  # imports the views, so that the first request need not
    gc.freeze()  # or a page that reads many rows would wait while the collector searches all of Django
    server: Any = create_server(
        application,
        sockets=[listener],
        threads=THREADS,
        ident="corotriage",
        asyncore_use_poll=True,
        connection_limit=500,
        recv_bytes=1 << 18,
        # Up to here a body that is too large is read and thrown away, so that any client gets to hear why.
        max_request_body_size=8 * settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
        **_proxy_options(),
    )
    server.channel_class = Channel
    return server


def _proxy_options() -> dict[str, Any]:
    options: dict[str, Any] = {
        # So a TLS proxy needs no configuring, and one that sends no headers causes no endless redirect.
        "url_scheme": "https" if settings.BEHIND_TLS else "http",
        # Django believes none of them, and they give away a proxy that no one has told us of.
        "clear_untrusted_proxy_headers": False,
    }
    if settings.TRUSTED_PROXY:
        options.update(trusted_proxy=settings.TRUSTED_PROXY, trusted_proxy_headers="x-forwarded-for x-forwarded-proto")
    return options
