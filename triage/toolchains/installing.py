"""Installs programs from conda-forge, without root."""

import asyncio
import fcntl
from pathlib import Path

from triage.sandbox.errors import ToolchainError

CHANNEL = "conda-forge"
NETWORK_SECONDS = 20
OLDEST_CLANG = 16


class NoSuchPackage(ToolchainError):
    """The channel was reached, and cannot provide what was asked for."""


def clang_packages(major: int) -> list[str]:
    """By default each would get the newest libstdc++, which the older ones cannot compile. 14 has <generator>."""
    from rattler import Subdir

    platform, gcc = Subdir.current(), 14 if major >= 17 else 12
    headers = [f"{name}-devel_{platform} {gcc}.*" for name in ("libstdcxx", "libgcc")] if platform.is_linux else []
    return [f"clangxx {major}.*", *headers]


def install_release(major: int, prefix: Path, *, clang: bool) -> None:
    """With its opt if the channel has one, and else with libLLVM alone."""
    if clang and major < OLDEST_CLANG:
        raise NoSuchPackage(f"{CHANNEL} has no clang {major}: put your system's clang++-{major} on PATH instead.")
    compiler = clang_packages(major) if clang else []
    try:
        install_packages([f"llvm-tools {major}.*", *compiler], prefix)
    except NoSuchPackage:
        install_packages([f"libllvm{major} {major}.*", *compiler], prefix)


def install_packages(specifications: list[str], prefix: Path) -> None:
    """Makes the prefix hold these packages and what they need, and no others. Raises ToolchainError."""
    from rattler.exceptions import FetchRepoDataError, GatewayError, InstallerError, SolverError

    wanted = " and ".join(specifications)
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with open(prefix.parent / ".lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            asyncio.run(_install(specifications, prefix))
    except SolverError as error:
        raise NoSuchPackage(f"{CHANNEL} has no {wanted} for this machine.") from error
    except (GatewayError, FetchRepoDataError, TimeoutError) as error:
        raise ToolchainError(
            f"Could not install {wanted}: {CHANNEL} cannot be reached. Is this machine offline?"
        ) from error
    except (InstallerError, OSError) as error:
        raise ToolchainError(f"Could not install {wanted}: {error}") from error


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
