"""The web server."""

import ipaddress
import socket
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from waitress.server import create_server

from triage.toolchains import sandbox

THREADS = 8


def listen(host: str, port: int) -> socket.socket:
    """Raises OSError. Connections wait in the socket's backlog until `create` has run."""
    addresses = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
    family, _, _, _, address = min(addresses, key=lambda found: found[0])  # for a name with both, IPv4
    return socket.create_server(address, family=family, backlog=1024)


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}/" if listener.family == socket.AF_INET6 else f"http://{host}:{port}/"


def reason_not_to_serve(listener: socket.socket) -> str | None:
    """What must be put right before other machines may reach the server."""
    if is_loopback(listener):
        return None
    if not sandbox.is_confining():
        return "this kernel has no Landlock to confine uploads with, so the server can listen only on loopback"
    return "there are no accounts, so the server can listen only on loopback"


def create(listener: socket.socket) -> Any:
    """A server with a `run` method."""
    if is_loopback(listener):
        settings.ALLOWED_HOSTS.append(listener.getsockname()[0])  # any of 127.0.0.0/8
    application = get_wsgi_application()
    get_resolver().check()  # imports the views, so that the first request need not
    return create_server(
        application,
        sockets=[listener],
        threads=THREADS,
        ident="corotriage",
        asyncore_use_poll=True,
        connection_limit=500,
        # Up to here the application refuses a body itself, in better words.
        max_request_body_size=2 * settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
    )
