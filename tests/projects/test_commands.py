import json

import pytest

from splitter.ir.errors import IRError
from tests.projects import sample
from triage import intake
from triage.clang import compiling
from triage.intake import Options
from triage.projects import commands, database, units
from triage.projects.database import Entry
from triage.sandbox.limits import DEFAULT_LIMITS as LIMITS


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("ccache /usr/bin/g++-13 -DA='\"x y\"' -O2 -Wall -MD -MF a.d -o a.o -c a.cpp", "'-DA=\"x y\"' -O2"),
        ("c++ -std=gnu++17 -fcoroutines -c a.cpp", "-std=gnu++17 -fcoroutines -std=c++20"),
        ("aarch64-linux-gnu-g++ --sysroot=/sdk -march=native -O1 a.cpp", "--target=aarch64-linux-gnu -O1"),
        ("g++ -fplugin=annobin -B/usr/libexec/mold @a.o.modmap -O3 a.cpp", "-O3"),
        ("g++ -Winvalid-pch -include /b/pch.hxx -fpch-preprocess a.cpp", "-include/b/pch.hxx"),
        ("clang++ -Xclang -include-pch -Xclang p.hxx.pch -Xclang -include -Xclang p.hxx a.cpp", "-includep.hxx"),
        ("cl.exe /nologo /EHsc /O2 /DX /Iinc a.cpp", "--target=x86_64-pc-windows-msvc -fexceptions -O2 -DX -Iinc"),
    ],
)
def test_any_compilers_command_gives_clangs_flags(command, flags):
    assert str(commands.flags_of(Entry("/nowhere", "a.cpp", command=command)).flags) == flags


def test_response_files_are_read_from_the_commands_folder(tmp_path):
    (tmp_path / "outer.rsp").write_text('-O1 @inner.rsp\r\n"-DB=two words"\n')
    (tmp_path / "inner.rsp").write_text("-DA")
    entry = Entry(str(tmp_path), "a.cpp", arguments=("c++", "@outer.rsp", "a.cpp"))
    assert commands.flags_of(entry).flags.words == ("-O1", "-DA", "-DB=two words")
    (tmp_path / "inner.rsp").write_text("@outer.rsp")
    with pytest.raises(IRError, match="includes itself"):
        commands.flags_of(entry)
    (tmp_path / "inner.rsp").unlink()
    with pytest.raises(IRError, match=r"inner\.rsp cannot be read"):
        commands.flags_of(entry)


def test_files_are_named_from_the_projects_folder(tmp_path):
    path = tmp_path / "app/build/compile_commands.json"
    path.parent.mkdir(parents=True)
    listed = [
        {"directory": ".", "file": "../src/a.cpp", "arguments": ["c++"], "output": "a.o"},
        {"directory": "sub", "file": "../../src/a.cpp", "arguments": ["c++", "-DAGAIN"]},
        {"directory": "/usr/src", "file": "gtest.cc", "command": "c++"},
        {"directory": ".", "file": "../src/b.c", "command": "cc"},
        {"directory": ".", "file": "cmake_pch.hxx.cxx", "command": "c++ -x c++-header"},
    ]
    path.write_bytes(json.dumps(listed).encode("utf-8-sig"))
    found = database.read(path, LIMITS)
    assert (found.name, list(found.entries)[:2]) == ("app", ["src/a.cpp", "src/a.cpp (2)"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no compile_commands"),
        ("{}", "a list of commands"),
        ('[{"file": "a.cpp"}]', "directory"),
        ("[]", "none of"),
    ],
)
def test_other_json_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(IRError, match=cause):
        database.read(tmp_path / "a.json", LIMITS)


def test_a_precompiled_header_travels_as_its_text(registry, tmp_path):
    files = {
        "include/task.h": sample.TASK_H,
        "build/cmake_pch.hxx": f'#include "{tmp_path}/include/task.h"\n',
        "a.cpp": "Task a() { co_return; }\n",
    }
    found = database.read(sample.write(tmp_path, files, f"-std=c++20 -include {tmp_path}/build/cmake_pch.hxx"), LIMITS)
    report = units.report_of(found, "a.cpp", Options(), registry, LIMITS)
    assert str(tmp_path) not in repr(report.unit)
    assert units.has_coroutines(intake.admitted(report, registry))


def test_a_file_without_coroutines_costs_one_preprocessing(registry, tmp_path, monkeypatch):
    found = database.read(sample.write(tmp_path), LIMITS)

    def screened(name):
        return units.screened(units.report_of(found, name, Options(), registry, LIMITS), registry, LIMITS)

    kept = screened("src/grows.cpp")
    assert "-fno-gnu-unique" not in kept.unit.flags.words and "-fno-gnu-unique" in kept.notes[-1]
    actions, run = [], compiling.run
    monkeypatch.setattr(compiling, "run", lambda *given: actions.append(given[2][0]) or run(*given))
    assert screened("src/plain.cpp") is None and screened("src/grows.cpp") and screened("src/a.cpp")
    assert actions == ["-E", "-E"]


def test_a_preprocessed_file_is_not_preprocessed_again(tmp_path, registry):
    (tmp_path / "a.ii").write_text("int unix = 1;\n")
    path = tmp_path / "compile_commands.json"
    path.write_text(json.dumps([{"directory": ".", "file": "a.ii", "command": "c++ -std=gnu++20 -c a.ii"}]))
    unit = units.report_of(database.read(path, LIMITS), "a.ii", Options(), registry, LIMITS).unit
    assert compiling.run(unit, registry.compiler(), ("-fsyntax-only",), LIMITS).succeeded
