"""Files in COROTRIAGE_HOME that several processes share."""

import fcntl
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def create(home: Path) -> None:
    """Reproducers are often proprietary, so a new home is its owner's alone."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)


@contextmanager
def exclusively(home: Path, name: str) -> Iterator[None]:
    """Waits until no other process on this home is in a block of the same name."""
    create(home)
    with (home / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def stored_secret(home: Path) -> str:
    """Django's secret key, made on first use."""
    path = home / "secret-key"
    with exclusively(home, "secret-key"):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()
