import pytest

from splitter.ir.errors import IRError
from triage import intake
from triage.intake import parcels

PROJECT = {
    "src/main.cpp": '#include <lib/task.h>\n#include "../shared/n.h"\n#if 0\n#include "old.h"\n#endif\n'
    "int f() { return N + M; }",
    "src/old.h": "",
    "src/unused.h": "",
    "shared/n.h": "#pragma once\nconstexpr int N = 40;\n",
    "include/lib/task.h": '#pragma once\n#include <stddef.h>\n#include "detail.h"\n',
    "include/lib/detail.h": '#pragma once\n#include "lib/task.h"\nconstexpr int M = 2;\n',
}


@pytest.fixture
def on_disk(tmp_path, registry):
    def on_disk(files, flags="", folder="project"):
        for name, text in files.items():
            (tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / folder / name).write_text(text)
        source = tmp_path / folder / next(iter(files))
        return intake.read_file(source, intake.Options(flags=flags), registry=registry, start=tmp_path / folder)

    return on_disk


def test_a_local_source_takes_its_headers_along(on_disk, registry):
    report = on_disk(PROJECT, "-Iinclude -Inowhere -isystem /usr/include/eigen3")
    assert set(report.unit.files) == set(PROJECT) - {"src/unused.h"}
    assert str(report.unit.flags) == "-std=c++20 -O2 -Iinclude -isystem/usr/include/eigen3"
    assert "ret i32 42" in intake.admitted(report, registry).text


def test_where_a_project_lies_is_no_part_of_the_case(on_disk, tmp_path):
    here, there = on_disk(PROJECT, "-Iinclude"), on_disk(PROJECT, f"-I {tmp_path}/copy/include", "copy")
    changed = on_disk({**PROJECT, "shared/n.h": ""}, "-Iinclude")
    assert here.unit.digest == there.unit.digest != changed.unit.digest


def test_a_header_that_a_macro_or_a_flag_names(on_disk, registry):
    source = "#define NAME(x) #x\n#include NAME(n.h)\nint f() { return N + M; }"
    report = on_disk({"a.cpp": source, "inc/n.h": "#define N 40", "first.h": "#define M 2"}, "-Iinc -include first.h")
    assert "ret i32 42" in intake.admitted(report, registry).text


def test_only_what_is_named_like_a_header_leaves_the_disk(on_disk, tmp_path):
    others = {"notes.txt": "", ".keys/key": "", "../key": "", "inc/Dense": ""}
    source = "".join(f'#include "{name}"\n' for name in [*others, "link.h"]).replace("inc/", "")
    (tmp_path / "project").mkdir()
    (tmp_path / "project/link.h").symlink_to(tmp_path / "key")
    assert list(on_disk({"a.cpp": source, **others}, "-Iinc").unit.headers) == ["inc/Dense"]


def test_uploaded_headers_are_put_where_the_source_looks(registry):
    files = {path.rpartition("/")[2]: text.encode() for path, text in PROJECT.items()}
    options = intake.Options(flags="-I/home/me/include")
    report = intake.read(files["main.cpp"], "main.cpp", options, registry=registry, neighbours=intake.Uploaded(files))
    assert len(report.unit.headers) == 4
    assert "ret i32 42" in intake.admitted(report, registry).text


def test_an_error_in_a_header_names_it(on_disk, registry):
    with pytest.raises(IRError, match=r"shared/n.h:1:9: use of undeclared identifier 'x'"):
        intake.admitted(on_disk({**PROJECT, "shared/n.h": "int N = x;"}, "-Iinclude"), registry)


def test_a_parcel_is_the_same_report_and_is_checked_like_any_other(on_disk, registry):
    report = on_disk(PROJECT, "-Iinclude")
    parcel = parcels.pack(report)
    assert intake.read(parcel, "main.cpp", registry=registry) == report
    for old, new, cause in [(b"-Iinclude", b"-fplugin=x", "loads code"), (b'"src/old.h"', b'"../old.h"', "relative")]:
        with pytest.raises(IRError, match=cause):
            intake.read(parcel.replace(old, new), "main.cpp", registry=registry)
