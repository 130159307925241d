"""Installs the newest releases behind a running server, and knows how far that has come."""

import logging
import threading
from typing import NamedTuple

from splitter.releases import NEWEST_SPELLING, OLDEST, SPLITTER_SPELLING
from triage.sandbox.errors import InfrastructureError, ToolchainError

from .implementations import major_of
from .registry import Registry

log = logging.getLogger(__name__)


class InstallProgress(NamedTuple):
    done: tuple[int, ...] = ()
    waiting: tuple[int, ...] = ()  # the first is being installed
    failure: str = ""


def missing(registry: Registry, newest: int, *, clang: bool) -> list[int]:
    """Those of the newest releases that this machine lacks. The one that the splitter leans on comes first."""
    names = {each.name for each in registry.toolchains()}
    clangs = {major_of(each.version) for each in registry.compilers()} if clang else set()
    recent = range(NEWEST_SPELLING, OLDEST - 1, -1)[:newest]
    lacking = [major for major in recent if f"opt-{major}" not in names or (clang and major not in clangs)]
    return sorted(lacking, key=lambda major: major != SPLITTER_SPELLING)


class Arrivals:
    """Workers find each release by themselves, at their next sweep."""

    def __init__(self) -> None:
        self.progress = InstallProgress()
        self._first = threading.Event()
        self._first.set()

    def start(self, registry: Registry, newest: int) -> None:
        if wanted := tuple(missing(registry, newest, clang=True)):
            self.progress = InstallProgress(waiting=wanted)
            self._first.clear()
            threading.Thread(target=self._install, args=(registry, wanted), name="installing", daemon=True).start()

    def wait_for_a_clang(self, registry: Registry, seconds: float) -> None:
        """Returns at once unless there is none, and one is on its way."""
        if not self._first.is_set() and not registry.compilers():
            self._first.wait(seconds)

    def _install(self, registry: Registry, wanted: tuple[int, ...]) -> None:
        try:
            for count, major in enumerate(wanted, 1):
                registry.install(major, clang=True)
                self.progress = InstallProgress(wanted[:count], wanted[count:])
                self._first.set()
        except (ToolchainError, InfrastructureError, OSError) as error:
            log.warning("%s", error)
            self.progress = self.progress._replace(failure=str(error))
        finally:
            self.progress = self.progress._replace(waiting=())
            self._first.set()


#: This process's.
ARRIVALS = Arrivals()
