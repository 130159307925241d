import os
import shutil
import socket

import pytest

from triage.sandbox.errors import ToolchainError
from triage.toolchains import installing
from triage.toolchains.arrivals import Arrivals, missing
from triage.toolchains.implementations import LLVMLITE_VERSION, Origin
from triage.toolchains.registry import Registry


@pytest.fixture
def alone(tmp_path, monkeypatch):
    """A registry on a machine whose PATH has only the stand-ins that the test makes."""
    monkeypatch.setenv("PATH", str(tmp_path))
    return Registry(tmp_path / "toolchains")


def names(registry):
    return [implementation.name for implementation in registry.implementations()]


def test_the_releases_on_path_are_found_in_order(registry):
    assert names(registry) == ["splitter", *(f"opt-{major}" for major in range(15, 23)), "llvmlite"]
    assert any("libLLVM" in library for library in registry.get("opt-22").libraries)
    assert registry.reference().name == "opt-22"


def test_the_stated_version_of_llvmlite_is_the_real_one():
    from llvmlite import binding

    assert ".".join(map(str, binding.llvm_version_info)) == LLVMLITE_VERSION


def test_without_any_opt_there_are_still_two(alone):
    assert (names(alone), alone.reference(), alone.compiler()) == (["splitter", "llvmlite"], None, None)


def test_a_release_is_named_by_its_version_and_counted_once(alone, scripted_opt, tmp_path):
    (tmp_path / "opt-19").symlink_to(scripted_opt("", version="19.1.0"))
    scripted_opt("", name="opt-14", version="14.0.6")
    scripted_opt("", name="opt-20", version="unknown")
    assert names(alone) == ["splitter", "opt-19", "llvmlite"]


def test_the_working_directory_is_never_searched(alone, scripted_opt, tmp_path, monkeypatch):
    scripted_opt("")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", ".::")
    assert names(alone) == ["splitter", "llvmlite"]


def test_a_newer_build_reads_as_the_newest_but_is_not_the_reference(alone, scripted_opt):
    scripted_opt("", name="opt-23", version="23.0.0git")
    scripted_opt("", name="opt-21", version="21.1.0")
    assert (alone.get("opt-23").spelling, alone.reference().name) == (23, "opt-21")


def test_an_added_toolchain_is_kept_until_it_is_removed(alone, scripted_opt):
    alone.add("patched", scripted_opt("", name="build"))
    assert Registry(alone.folder).get("patched").origin is Origin.ADDED
    with pytest.raises(ToolchainError, match="remove it first"):
        alone.add("patched", scripted_opt("", name="other"))
    alone.remove("patched")
    with pytest.raises(ToolchainError, match="There are: splitter, llvmlite"):
        alone.get("patched")


def test_a_rebuilt_opt_has_a_new_identity(alone, scripted_opt):
    before = alone.add("patched", scripted_opt("true", name="build")).identity
    scripted_opt("true", name="build")
    assert alone.get("patched").identity == before
    scripted_opt("echo", name="build")
    assert alone.get("patched").identity != before


def test_a_rebuilt_library_gives_a_new_identity(registry, tmp_path):
    relocatable = registry.get("opt-17")
    for folder in ("bin", "lib"):
        (tmp_path / folder).mkdir()
    shutil.copy(relocatable.path, tmp_path / "bin/opt")
    shutil.copy(relocatable.llc, tmp_path / "bin/llc")
    for library in relocatable.libraries:
        if library.startswith(os.path.dirname(relocatable.path)):
            place = shutil.copy if "libLLVM" in library else os.symlink
            place(library, tmp_path / "lib" / os.path.basename(library))
    own = Registry(tmp_path / "toolchains")
    assert own.inspect("copy", tmp_path).identity == relocatable.identity

    (library,) = (tmp_path / "lib").glob("libLLVM*")
    with library.open("ab") as file:
        file.write(b"patched")
    assert own.inspect("copy", tmp_path).identity != relocatable.identity
    library.unlink()


def test_an_added_toolchain_that_has_gone_says_so(alone, scripted_opt):
    build = scripted_opt("", name="build")
    alone.add("patched", build)
    build.unlink()
    assert names(alone) == ["splitter", "llvmlite"]
    with pytest.raises(ToolchainError, match="There is no opt at"):
        alone.get("patched")


@pytest.mark.parametrize("name", ["splitter", "../up", "two words", "", "-x"])
def test_some_names_are_refused(alone, scripted_opt, name):
    with pytest.raises(ToolchainError, match="name"):
        alone.add(name, scripted_opt("", name="build"))


def test_only_a_supported_opt_can_be_added(registry, scripted_opt, tmp_path):
    own = Registry(tmp_path / "toolchains")
    with pytest.raises(ToolchainError, match="oldest that is supported is 15"):
        own.add("old", scripted_opt("", version="14.0.6"))
    with pytest.raises(ToolchainError, match="names no LLVM version"):
        own.add("cat", tmp_path / "/bin/cat")
    with pytest.raises(ToolchainError, match="does not work as an opt"):
        own.add("lli", tmp_path / shutil.which("lli-22"))


def test_one_on_path_cannot_be_removed(registry):
    with pytest.raises(ToolchainError, match="on PATH"):
        registry.remove("opt-22")


def test_installing_offline_says_so_and_leaves_no_toolchain(alone, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setattr(installing, "CHANNEL", f"http://127.0.0.1:{closed.getsockname()[1]}/channel")
        with pytest.raises(ToolchainError, match="offline"):
            alone.install(21)
    assert names(alone) == ["splitter", "llvmlite"]


def test_an_installation_in_the_background_that_fails_says_why_and_keeps_no_one_waiting(alone, monkeypatch):
    arrivals = Arrivals()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setattr(installing, "CHANNEL", f"http://127.0.0.1:{closed.getsockname()[1]}/channel")
        assert missing(alone, 3, clang=True) == [22, 23, 21]
        arrivals.start(alone, 3)
        arrivals.wait_for_a_clang(alone, seconds=60)
    assert "offline" in arrivals.progress.failure and arrivals.progress.waiting == ()


def test_a_toolchain_has_its_own_clang_and_that_is_part_of_its_identity(registry, scripted_opt, tmp_path):
    assert [registry.get(name).compiler.major for name in ("opt-15", "opt-22")] == [15, 22]
    (tmp_path / "bin").mkdir()
    opt = scripted_opt("exit 0", name="bin/opt")
    own = Registry(tmp_path / "toolchains")
    alone = own.inspect("patched", opt)
    assert alone.compiler is None  # clang 22 is on PATH, and lacks the patch

    clang = scripted_opt("exit 0", name="bin/clang")
    first = own.inspect("patched", opt)
    scripted_opt("exit 1 # rebuilt", name="bin/clang")
    assert first.compiler.path == str(clang)
    assert len({alone.identity, first.identity, own.inspect("patched", opt).identity}) == 3

    (tmp_path / "lib").mkdir()
    (tmp_path / "CMakeCache.txt").touch()
    (tmp_path / "lib/libLLVMCoroutines.a").touch()
    os.utime(clang, (0, 0))
    assert own.inspect("patched", opt).compiler is None  # only opt was built again
