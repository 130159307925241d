"""The implementations and compilers that this machine has.

FOLDER/added/NAME        a link to the opt or libLLVM that the user added under this name
FOLDER/installed/opt-NN  a link to the prefix that `install` filled
FOLDER/binaries.json     what is known of each binary; safe to delete
"""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from splitter.releases import NEWEST_SPELLING, OLDEST, SPLITTER_SPELLING
from triage.sandbox.errors import ToolchainError

from .companions import beside
from .implementations import Compiler, Implementation, Kind, Origin, is_library, llvmlite, major_of, our_splitter

if TYPE_CHECKING:
    from .binaries import Binary, Catalogue

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,63}")
OPT_ON_PATH = re.compile(r"opt(?:-\d+)?")
LIBRARY_FOLDERS = (".", "lib", "lib64", "lib/julia")
CLANG_ON_PATH = re.compile(r"clang(?:\+\+)?(?:-\d+)?")


def home() -> Path:
    """Where all state lives."""
    return Path(os.environ.get("COROTRIAGE_HOME") or platformdirs.user_data_path("corotriage")).expanduser().absolute()


def default_folder() -> Path:
    return home() / "toolchains"


class Registry:
    """Keeps installed toolchains, added ones and what it has learnt about binaries in `folder`. Thread-safe."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self._added = self.folder / "added"
        self._installed = self.folder / "installed"

    @cached_property
    def _catalogue(self) -> "Catalogue":
        """Loaded late: most commands have a registry only in case their file is bitcode or C++."""
        from .binaries import Catalogue

        return Catalogue(self.folder / "binaries.json")

    def implementations(self) -> list[Implementation]:
        """The splitter, each opt from oldest to newest, then llvmlite. Looks afresh each time, and cheaply."""
        return [our_splitter(), *self.toolchains(), llvmlite()]

    def toolchains(self) -> list[Implementation]:
        """Each usable opt, from oldest to newest.

        A release is called `opt-NN`, whatever its file is called. Of two with one name, an added one comes
        before an installed one, and that before those on PATH.
        """
        candidates = [
            *((link.name, Origin.ADDED, str(link)) for link in _entries(self._added)),
            *(("", Origin.INSTALLED, str(_opt_in(prefix))) for prefix in _entries(self._installed)),
            *(("", Origin.PATH, path) for path in _on_path(OPT_ON_PATH)),
        ]
        located = [(name, origin, os.path.realpath(path)) for name, origin, path in candidates]
        binaries = self._catalogue.describe(path for _, _, path in located)
        found: dict[str, Implementation] = {}
        for name, origin, path in located:
            major = major_of(binaries[path].version)
            if major >= OLDEST:
                name = name or f"opt-{major}"
                found.setdefault(name, _toolchain(name, origin, path, binaries[path]))
        complete = self._completed(list(found.values()))
        return sorted(complete, key=lambda opt: (_ordered(opt.version), opt.origin is Origin.ADDED, opt.name))

    def get(self, name: str) -> Implementation:
        for built_in in (our_splitter(), llvmlite()):
            if built_in.name == name:
                return built_in
        known = {implementation.name: implementation for implementation in self.implementations()}
        if name in known:
            return known[name]
        if NAME.fullmatch(name) and (self._added / name).is_symlink():
            self.inspect(name, (self._added / name).readlink())  # says what has become of it
        release = re.fullmatch(r"opt-(\d+)", name)
        advice = f" Install it with: corotriage toolchains install {release[1]}" if release else ""
        raise ToolchainError(f"There is no implementation called {name!r}. There are: {', '.join(known)}.{advice}")

    def reference(self) -> Implementation | None:
        return reference_among(self.toolchains())

    def compiler(self) -> Compiler | None:
        return next(iter(self.compilers()), None)

    def compilers(self) -> list[Compiler]:
        """Each clang. Those of releases that we have rules for come first, and of those the newest."""
        toolchains = self.toolchains()
        of_releases = [opt.compiler for opt in toolchains if opt.origin is not Origin.ADDED]
        found = dict.fromkeys([*of_releases, *self._released_compilers(), *(opt.compiler for opt in toolchains)])
        return sorted(
            filter(None, found),
            key=lambda clang: (clang.major > NEWEST_SPELLING, clang not in of_releases, -clang.major),
        )

    def _released_compilers(self) -> list[Compiler]:
        installed = [str(prefix / "bin/clang") for prefix in _entries(self._installed)]
        paths = [os.path.realpath(path) for path in (*installed, *_on_path(CLANG_ON_PATH)) if os.path.exists(path)]
        found = [_compiler(path, binary) for path, binary in self._catalogue.describe(paths).items()]
        return [clang for clang in found if clang.major >= OLDEST]

    def _completed(self, toolchains: list[Implementation]) -> list[Implementation]:
        """With the clang and llc beside each. A release also takes any other clang of its version."""
        programs = [(beside(opt.path, "clang"), beside(opt.path, "llc")) for opt in toolchains]
        binaries = self._catalogue.describe(path for pair in programs for path in pair if path)
        released = self._released_compilers()
        complete = []
        for opt, (clang, llc) in zip(toolchains, programs, strict=True):
            candidates = [_compiler(clang, binaries[clang])] if clang else []
            candidates += released if opt.origin is not Origin.ADDED else []
            compiler = next((each for each in candidates if each.major == opt.major), None)
            llc = llc if llc and binaries[llc].version == opt.version else ""
            parts = opt.identity + (compiler.identity if compiler else "") + (binaries[llc].identity if llc else "")
            identity = hashlib.sha256(parts.encode()).hexdigest()
            complete.append(replace(opt, compiler=compiler, llc=llc, identity=identity))
        return complete

    def inspect(self, name: str, path: Path) -> Implementation:
        """The opt or libLLVM at `path`, or in that build folder or prefix, without registering it."""
        real = os.path.realpath(_opt_in(path))
        if not os.path.isfile(real):
            raise ToolchainError(f"There is no opt at {path}, and no libLLVM.")
        binary = self._catalogue.describe([real])[real]
        if not binary.version:
            raise ToolchainError(f"{path} is not a usable opt: {binary.complaint}")
        if major_of(binary.version) < OLDEST:
            raise ToolchainError(f"{path} is LLVM {binary.version}; the oldest that is supported is {OLDEST}.")
        return self._completed([_toolchain(name, Origin.ADDED, real, binary)])[0]

    def add(self, name: str, path: Path) -> Implementation:
        """Registers someone's own build. It stays where it is, and is looked at again after each rebuild."""
        from .launching import check_usable

        if not NAME.fullmatch(name):
            raise ToolchainError(f"{name!r} cannot be a name: use up to 64 letters, digits and . _ + -")
        if name in (our_splitter().name, llvmlite().name):
            raise ToolchainError(f"{name!r} is built in: choose another name.")
        toolchain = self.inspect(name, path)
        check_usable(toolchain)
        target, link = _opt_in(path).absolute(), self._added / name
        self._added.mkdir(parents=True, exist_ok=True)
        try:
            link.symlink_to(target)
        except FileExistsError:
            if link.readlink() != target:
                raise ToolchainError(f"{name!r} is already {link.readlink()}: remove it first.") from None
        return toolchain

    def is_registered(self, name: str) -> bool:
        """Whether it was added or installed and has not been removed, whatever has become of its files."""
        return any((folder / name).is_symlink() for folder in (self._added, self._installed))

    def remove(self, name: str) -> None:
        """Forgets an added toolchain, or deletes an installed one."""
        if NAME.fullmatch(name):
            added, installed = self._added / name, self._installed / name
            if added.is_symlink():
                added.unlink()
                return
            if installed.is_symlink():
                prefix = installed.resolve()
                installed.unlink()
                if prefix.is_relative_to(self.folder.resolve()):
                    shutil.rmtree(prefix, ignore_errors=True)
                return
        raise ToolchainError(f"{name} is {self.get(name).origin}, so it cannot be removed here.")

    def install(self, major: int, *, clang: bool = False) -> Implementation:
        """Installs a release from conda-forge, without root. Does nothing if it is installed already."""
        from .installing import install_release

        if major < OLDEST:
            raise ToolchainError(f"LLVM {major} is not supported: the oldest is {OLDEST}.")
        name = f"opt-{major}"
        link, prefixes = self._installed / name, (self.folder / "prefixes").resolve()
        prefix, earlier = prefixes / (f"{name}.clang" if clang else name), link.resolve()
        if not _opt_in(link).is_file() or (clang and earlier != prefix):
            install_release(major, prefix, clang=clang)
            # The link changes last and at once, so that no one finds half an installation.
            draft = self.folder / f".link-{name}-{os.getpid()}"
            draft.symlink_to(Path("..", "prefixes", prefix.name))
            self._installed.mkdir(exist_ok=True)
            draft.replace(link)
            if earlier != prefix and earlier.parent == prefixes:
                shutil.rmtree(earlier, ignore_errors=True)
        return replace(self.inspect(name, link), origin=Origin.INSTALLED)


def reference_among(implementations: Iterable[Implementation]) -> Implementation | None:
    """The opt that runs the passes before coro-split for the splitter and llvmlite.

    It is the newest whose output they can read, and a release rather than someone's experiment.
    """
    return max(
        (each for each in implementations if each.traits.is_toolchain),
        key=lambda opt: (opt.major <= SPLITTER_SPELLING, opt.origin is not Origin.ADDED, _ordered(opt.version)),
        default=None,
    )


def _toolchain(name: str, origin: Origin, path: str, binary: "Binary") -> Implementation:
    return Implementation(name, Kind.OPT, origin, binary.version, binary.identity, path, binary.loads)


def _compiler(path: str, binary: "Binary") -> Compiler:
    return Compiler(path, binary.version, binary.loads, binary.identity)


def _opt_in(path: Path) -> Path:
    if CLANG_ON_PATH.fullmatch(path.name) and not path.is_dir() and (clang := shutil.which(path)):
        return _opt_in(Path(clang).resolve().parent.parent)
    if path.is_dir():
        programs = [program for program in (path / "opt", path / "bin/opt") if program.is_file()]
        return programs[0] if programs else _library_in(path) or path / "bin/opt"
    if not path.exists() and len(path.parts) == 1:
        return Path(shutil.which(path) or path)
    return path


def _library_in(prefix: Path) -> Path | None:
    """The largest, since Rust puts a linker script of nearly the same name beside it."""
    files = [file for folder in LIBRARY_FOLDERS for file in (prefix / folder).glob("libLLVM*") if file.is_file()]
    return max(
        (file for file in sorted(files) if is_library(file.name)), key=lambda file: file.stat().st_size, default=None
    )


def _ordered(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _entries(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if folder.is_dir() else []


def _on_path(pattern: re.Pattern[str]) -> list[str]:
    """Programs with such a name, in PATH's order. Relative entries are left out: reproducers may lie there."""
    found = []
    for folder in dict.fromkeys(os.path.realpath(entry) for entry in os.get_exec_path() if os.path.isabs(entry)):
        try:
            names = os.listdir(folder)
        except OSError:
            continue
        for name in sorted(filter(pattern.fullmatch, names), reverse=True):
            major, path = name.partition("-")[2], os.path.join(folder, name)
            if int(major or OLDEST) >= OLDEST and os.path.isfile(path) and os.access(path, os.X_OK):
                found.append(path)
    return found
