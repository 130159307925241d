"""Installs LLVM's releases from conda-forge, without root."""

import asyncio
import fcntl
import sys
from pathlib import Path

from .errors import ToolchainError

CHANNEL = "conda-forge"
NETWORK_SECONDS = 20


def install_release(major: int, prefix: Path, *, clang: bool) -> None:
    from rattler.exceptions import FetchRepoDataError, GatewayError, InstallerError, SolverError

    packages = ["llvm-tools", *(["clangxx"] if clang else [])]
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with open(prefix.parent / ".lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            asyncio.run(_install([f"{package} {major}.*" for package in packages], prefix))
    except SolverError as error:
        raise ToolchainError(f"{CHANNEL} has no LLVM {major} for this machine ({sys.platform}).") from error
    except (GatewayError, FetchRepoDataError, TimeoutError) as error:
        raise ToolchainError(
            f"LLVM {major} was not installed: {CHANNEL} cannot be reached. Is this machine offline?"
        ) from error
    except (InstallerError, OSError) as error:
        raise ToolchainError(f"LLVM {major} was not installed: {error}") from error


async def _install(specifications: list[str], prefix: Path) -> None:
    import rattler

    client = rattler.Client(timeout=NETWORK_SECONDS)
    records = await rattler.solve(
        [CHANNEL],
        specifications,
        gateway=rattler.Gateway(client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, show_progress=False, execute_link_scripts=False)
