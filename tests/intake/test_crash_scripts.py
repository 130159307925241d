import subprocess

import pytest

from splitter.ir.errors import IRError
from triage import intake

SOURCE = '#include "n.h"\nint f() { return N + M; }\n#pragma clang __debug crash\n'


def crash(folder, *flags):
    """The script and the source that clang leaves."""
    (folder / "n.h").write_text("#define N 40\n")
    (folder / "a.cpp").write_text(SOURCE)
    command = ["clang++-22", *flags, "-DM=2", "-I.", "-fcrash-diagnostics-dir=left", "-c", "a.cpp"]
    subprocess.run(command, cwd=folder, capture_output=True, check=False)
    (folder / "n.h").unlink()
    (script,) = folder.glob("left/*.sh")
    return script, script.with_suffix(".cpp")


@pytest.fixture(scope="module")
def left(tmp_path_factory):
    return crash(tmp_path_factory.mktemp("crash"), "-std=c++23", "-O1", "-g", "-fno-exceptions", "-Wall")


def test_either_file_gives_the_same_unit(left, registry):
    by_script, by_source = (intake.read_file(path, registry=registry).unit for path in left)
    assert by_script == by_source
    assert (by_script.path, str(by_script.flags)) == ("a.cpp", "-std=c++23 -O1 -g -fno-exceptions -DM=2")
    assert "40" in by_script.text


def test_without_the_drivers_arguments_the_front_ends_say_the_same(left, registry):
    script, source = left
    command = script.read_text().replace("# Driver args", "#")
    beside = intake.Uploaded({f"{source.name}.txt": source.read_bytes()})
    unit = intake.read(command.encode(), "crash.sh.txt", registry=registry, neighbours=beside).unit
    assert sorted(unit.flags.words) == sorted(["-std=c++23", "-O1", "-g", "-fno-exceptions", "-DM=2"])


def test_another_platforms_crash_keeps_its_target(tmp_path, registry):
    script, _ = crash(tmp_path, "--driver-mode=cl", "--target=i686-pc-windows-msvc", "/std:c++20", "/EHa")
    flags = intake.read_file(script, registry=registry).unit.flags
    assert flags.target.startswith("i686-pc-windows-msvc")
    assert (flags.level, flags.last("-f.*exceptions")) == ("0", "-fasync-exceptions")


def test_a_script_alone_names_what_it_needs(left, registry):
    with pytest.raises(IRError, match=f"needs its source, {left[1].name}"):
        intake.read(left[0].read_bytes(), left[0].name, registry=registry)


def test_a_script_is_never_run(left, registry, tmp_path):
    script = tmp_path / left[0].name
    script.write_text(f"{left[0].read_text()}\ntouch {tmp_path}/ran\n")
    script.with_suffix(".cpp").write_bytes(left[1].read_bytes())
    assert intake.read_file(script, registry=registry).unit.flags.level == "1"
    assert not (tmp_path / "ran").exists()
