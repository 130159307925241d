"""Whose a loopback connection is."""

import os
import shutil
import socket

import pytest

from triage.serving import peers


@pytest.fixture(params=[("127.0.0.1", "127.0.0.1"), ("::1", "::1"), ("127.0.0.1", "::ffff:127.0.0.1")])
def connected(request):
    """A client's socket, and both ends as the server sees them."""
    host, dialled = request.param
    if ":" in dialled and not socket.has_dualstack_ipv6():
        pytest.skip("this machine has no IPv6")
    with (
        socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as listener,
        socket.create_connection((dialled, listener.getsockname()[1])) as client,
        listener.accept()[0] as accepted,
    ):
        yield client, (accepted.getpeername()[:2], accepted.getsockname()[:2])


def test_our_own_client_is_known_also_after_it_has_said_all(connected):
    client, ends = connected
    assert peers.user_of(*ends) == os.geteuid()
    client.shutdown(socket.SHUT_WR)
    assert peers.is_ours(*ends)


def test_a_client_that_has_gone_is_not_taken_for_root(connected):
    client, ends = connected
    client.close()
    assert not peers.is_ours(*ends)


@pytest.mark.skipif(not shutil.which("lsof"), reason="there is no lsof")
@pytest.mark.parametrize("connected", [("127.0.0.1", "127.0.0.1")], indirect=True)
def test_lsof_tells_the_same(connected, monkeypatch):
    _, ends = connected
    assert peers.is_among_our_files(*ends)
    monkeypatch.setattr(os, "geteuid", lambda: 12345)
    assert not peers.is_among_our_files(*ends)
