"""Which user of this machine is at the other end of a loopback connection."""

import contextlib
import ipaddress
import os
import shutil
import struct
import subprocess
import sys

from triage.site.addresses import bracketed

Address = tuple[str, int]
IPAddress = ipaddress.IPv4Address | ipaddress.IPv6Address

#: The kernel prints its table page by page, and can skip a row while other connections come and go.
READINGS = 3


def is_ours(client: Address, server: Address) -> bool:
    """Whether the client is of the user who runs this process, or of root, who can read the store anyway."""
    if sys.platform != "linux":
        return is_among_our_files(client, server)
    for _ in range(READINGS):
        if (user := user_of(client, server)) is not None:
            return user in (os.geteuid(), 0)
    return False


def user_of(client: Address, server: Address) -> int | None:
    """From Linux's tables. None if no process has that end any more."""
    hosts = [ipaddress.ip_address(host) for host, _ in (client, server)]
    tables: dict[str, list[IPAddress]] = {"tcp6": hosts}
    if hosts[0].version == 4:  # a client may speak IPv4 through an IPv6 socket
        tables = {"tcp": hosts, "tcp6": [ipaddress.ip_address(f"::ffff:{host}") for host in hosts]}
    for name, (near, far) in tables.items():
        ends = f" {_in_words(near)}:{client[1]:04X} {_in_words(far)}:{server[1]:04X} "
        with contextlib.suppress(FileNotFoundError), open(f"/proc/net/{name}") as table:
            for row in table:
                if ends in row:
                    user, _, inode = row.split()[7:10]
                    return int(user) if int(inode) else None  # a closed socket is listed as root's
    return None


def _in_words(host: IPAddress) -> str:
    return "".join(f"{word:08X}" for (word,) in struct.iter_unpack("=I", host.packed))


def is_among_our_files(client: Address, server: Address) -> bool:
    """Other systems, such as macOS, tell it through lsof."""
    near, far = (f"{bracketed(host)}:{port}" for host, port in (client, server))
    lsof = shutil.which("lsof", path="/usr/sbin:/usr/bin:/usr/local/sbin") or "lsof"
    command = [lsof, "-nPw", "-a", f"-u{os.geteuid()}", f"-iTCP:{client[1]}", "-Fn"]
    try:
        return f"n{near}->{far}" in subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    except OSError:
        return False
