"""Installs the programs that the tests need, and that are not on PATH, into `.tools`. It needs no root.

`make test` runs this, and puts `.tools/bin` on PATH.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from splitter.releases import NEWEST_SPELLING, OLDEST, SPLITTER_SPELLING
from triage.toolchains.installing import install_packages

TOOLS = Path(__file__).resolve().parent.parent / ".tools"
#: Those whose test files the oracle is tried on. Only their headers are used.
FRAMEWORKS = TOOLS / "frameworks"
REFERENCE_TOOLS = ("opt", "lli", "llc", "llvm-link", "llvm-reduce", "llvm-diff", "clang", "clang++")


def provide(prefix_name, packages, programs):
    """`programs` maps each name that the tests call to the program's name in the packages."""
    missing = {name: program for name, program in programs.items() if not shutil.which(name)}
    if not missing:
        return
    print(f"Installing {', '.join(packages)}", file=sys.stderr)
    install_packages(packages, TOOLS / prefix_name)
    (TOOLS / "bin").mkdir(exist_ok=True)
    for name, program in missing.items():
        link = TOOLS / "bin" / name
        link.unlink(missing_ok=True)
        link.symlink_to(TOOLS / prefix_name / "bin" / program)


def provide_browser():
    """conda-forge has no Chromium, so it comes from the system's packages if they can be installed, or Playwright."""
    if any(map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])):
        return
    if os.geteuid() == 0 and shutil.which("apt-get"):
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-y", "-qq", "--no-install-recommends", "chromium"], check=True)
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)


def main():
    for major in range(OLDEST, SPLITTER_SPELLING + 1):
        packages = ["llvm-tools", "clangxx"] if major == SPLITTER_SPELLING else ["llvm-tools"]
        programs = {f"{tool}-{major}": tool for tool in (REFERENCE_TOOLS if major == SPLITTER_SPELLING else ["opt"])}
        provide(f"llvm-{major}", [f"{package} {major}.*" for package in packages], programs)
    # conda-forge has no opt of the newest release.
    packages = [f"clangxx {NEWEST_SPELLING}.*", "libstdcxx-devel_linux-64 12.*", "libgcc-devel_linux-64 12.*"]
    provide(f"llvm-{NEWEST_SPELLING}", packages, {f"clang++-{NEWEST_SPELLING}": "clang++"})
    provide("compose", ["docker-compose"], {"docker-compose": "docker-compose"})
    if not (TOOLS / "services" / "bin" / "redis-server").exists():
        print("Installing PostgreSQL and Redis", file=sys.stderr)
        install_packages(["postgresql", "redis-server"], TOOLS / "services")
    if not (FRAMEWORKS / "include").exists():
        print("Installing doctest, Catch2 and GoogleTest", file=sys.stderr)
        install_packages(["doctest", "catch2 2.*", "gtest"], FRAMEWORKS)
    provide_browser()


if __name__ == "__main__":
    main()
