"""The implementations that this machine has."""

from pathlib import Path

from .implementations import Implementation


class Registry:
    """Keeps installed toolchains, added ones and what it has learnt about binaries in `folder`. Thread-safe."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def implementations(self) -> list[Implementation]:
        """The splitter, each opt from oldest to newest, then llvmlite. Looks afresh each time, in about 1 ms."""
        raise NotImplementedError

    def get(self, name: str) -> Implementation:
        """Raises ToolchainError, with the names that there are."""
        raise NotImplementedError

    def reference(self) -> Implementation | None:
        """The newest opt: it runs the passes before coro-split for the splitter and llvmlite."""
        raise NotImplementedError

    def inspect(self, name: str, path: Path) -> Implementation:
        """The opt at `path`, without registering it."""
        raise NotImplementedError

    def add(self, name: str, path: Path) -> Implementation:
        raise NotImplementedError

    def remove(self, name: str) -> None:
        raise NotImplementedError

    def install(self, major: int, *, clang: bool = False) -> Implementation:
        raise NotImplementedError
