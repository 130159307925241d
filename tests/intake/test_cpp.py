import subprocess

import pytest

from splitter.ir.errors import IRError
from tests.llvm import CORPUS
from triage import intake
from triage.sandbox import processes
from triage.toolchains.registry import Registry

OPTIMISED = "default<O2>"
SOURCE = "void use(int *);\nint standard() { int local; use(&local); return __cplusplus; }\n"


def test_a_coroutine_is_compiled_but_not_split(read):
    source = (CORPUS / "reports/lifetime_restarted.cpp").read_text()
    report = read(source.encode("utf-16"), "report.cpp", passes="default<O2>")
    assert "presplitcoroutine" in report.text
    assert (report.unit.text, report.passes) == (source, "default<O2>")


@pytest.mark.parametrize(
    ("options", "passes", "present"),
    [
        ({}, OPTIMISED, "ret i32 202002"),
        ({}, OPTIMISED, "llvm.lifetime.start"),
        ({"passes": "default<O0>"}, "default<O0>", "optnone"),
        ({"level": "z"}, "default<Oz>", "minsize"),
        ({"standard": "17"}, OPTIMISED, "ret i32 201703"),
        ({"target": "aarch64-linux-gnu"}, OPTIMISED, 'target triple = "aarch64'),
        ({"async_exceptions": True}, OPTIMISED, "eh-asynch"),
    ],
)
def test_options(read, options, passes, present):
    report = read(SOURCE, "report.cpp", **options)
    assert report.passes == passes
    assert present in report.text


@pytest.mark.parametrize(
    "options",
    [
        {"standard": "c++20 -fplugin=x"},
        {"level": "9"},
        {"target": "-fplugin=x"},
        {"async_exceptions": True, "target": "x86_64-linux-gnu"},
    ],
)
def test_an_option_cannot_be_another_flag(read, options):
    with pytest.raises(IRError, match=r"such as|one of"):
        read(SOURCE, "report.cpp", **options)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("report.ii", '# 1 "a.cpp"\nint standard() { return 1; }'),
        ("pasted", f"It fails:\n```cpp\n#include <stddef.h>\n{SOURCE}```"),
    ],
)
def test_preprocessed_and_pasted_source(read, name, text):
    assert "@_Z8standardv" in read(text, name).text


def test_a_source_is_the_same_case_however_it_was_saved(registry):
    def digest(data, name):
        return intake.read(data, name, registry=registry).unit.digest

    source = f'#include <stddef.h>\n{SOURCE}char text[] = "\xa0";\n'
    forms = [source.replace(" ", "\xa0"), source.rstrip(), f"\ufeff{source}\n\n".replace("\n", "\r\n")]
    assert {digest(form.encode(), "pasted") for form in forms} == {digest(source.encode(), "a.cc")}
    assert digest(source.replace("\xa0", " ").encode(), "a.cc") != digest(source.encode(), "a.cc")


def test_a_literal_that_is_not_utf_8_keeps_its_bytes(read):
    assert 'c"r\\E91\\00"' in read(b'char text[] = "r\xe91"; // r\xe9duit', "report.cpp").text


def test_an_error_has_the_line_of_the_file(read):
    with pytest.raises(IRError) as raised:
        read("Hello\n```\n#include <stddef.h>\nint x = y;\n```", "issue.md")
    assert raised.value.diagnostic("issue.md") == "issue.md:4:9: error: use of undeclared identifier 'y'"


@pytest.mark.skipif(not processes.is_confining(), reason="this kernel has no Landlock")
@pytest.mark.parametrize("template", ['#include "{}"', 'char text[] = {{\n#embed "{}"\n}};'])
def test_an_include_reads_nothing_but_headers(read, tmp_path, template):
    (tmp_path / "private.h").write_text("int confidential;")
    with pytest.raises(IRError, match=r"Permission denied|not found") as raised:
        read(template.format(tmp_path / "private.h"), "report.cpp")
    assert "confidential" not in str(raised.value)


def test_without_a_clang_it_says_how_to_get_one(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    registry = Registry(tmp_path)
    with pytest.raises(IRError, match="toolchains install --clang"):
        intake.admitted(intake.read(SOURCE.encode(), "report.cpp", registry=registry), registry)


TASK = """#include <coroutine>
struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_value(int given) { value = given; }
    void unhandled_exception() {}
    int value;
  };
  std::coroutine_handle<promise_type> handle;
};
struct Transfer : std::suspend_always {
  std::coroutine_handle<> await_suspend(std::coroutine_handle<>) { return std::noop_coroutine(); }
};
Task task() { co_await Transfer{}; co_return 42; }
int main() {
  auto handle = task().handle;
  if (handle == nullptr || handle != handle || handle.done()) return 1;
  handle();
  int value = handle.promise().value;
  handle.destroy();
  return value;
}
"""


def test_another_platforms_source_gets_a_coroutine_header_that_works(read, tmp_path):
    report = read(TASK, "report.cpp", async_exceptions=True)
    assert "presplitcoroutine" in report.text and "windows-msvc" in report.text
    assert not intake.varied(report.unit, intake.Options(flags="-O1")).unit.headers

    (tmp_path / "coroutine").write_text(report.unit.headers["stand-ins/coroutine"])
    command = ["clang++-22", "-std=c++20", "-nostdinc++", "-I.", "-xc++", "-"]
    subprocess.run(command, input=TASK, text=True, cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "a.out"], check=False).returncode == 42


def test_a_target_without_headers_names_the_way_out(read):
    source = "// RUN: clang++ --target=arm64-apple-macosx %s\n#include <vector>\n"
    with pytest.raises(IRError, match="the target `host`"):
        read(source, "report.cpp")
    assert read(source, "report.cpp", target="host").unit.flags.target == ""
