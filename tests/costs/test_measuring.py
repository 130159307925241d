import re
import shutil
import subprocess
from collections import Counter

import pytest

from tests.llvm import CORPUS
from tests.projects import sample
from triage import intake
from triage.costs import records
from triage.costs.changes import ChangeKind, changes
from triage.costs.records import shortened
from triage.outputs.names import coroutine_of
from triage.outputs.symbols import demangle
from triage.running import runner

SCOPES = """#include "task.h"
int get();
struct Text { char *data; long rest[3]; Text(const Text &) noexcept; ~Text(); };
Task scopes(Text name, int n) {
  { char a[64]; use(a); co_await std::suspend_always{}; use(a); }
  { long a[4]; use(a);
    co_await Transfer{}; use(a); }
  int total2 = get();
  co_await std::suspend_always{};
  use(&name + total2 + n);
}
Task outer() {
  Task inner = buffered<40>();
  inner.handle.resume();
  co_await std::suspend_always{};
}
"""


@pytest.fixture
def measure(registry, tmp_path):
    def costs_of(source, flags="-O2", on="opt-22", back_end=False):
        if isinstance(source, str):
            (tmp_path / "task.h").write_text(sample.TASK_H)
            (tmp_path / "a.cpp").write_text(source)
            source = tmp_path / "a.cpp"
        report = intake.read_file(source, intake.Options(flags=f"-std=c++20 {flags}"), registry=registry)
        toolchain = registry.get(on) if isinstance(on, str) else on
        source = runner.CppSource(report.unit)
        result = runner.run(
            runner.Job("", report.passes, toolchain, source=source, generates_code=back_end, wants_costs=True)
        )
        assert result.outcome != "ok" or (result.costs and result.stderr == "")
        return {cost.name: cost for cost in records.decode(result.costs)} if result.costs else None

    return costs_of


def by_hand(version, source, *flags):
    command = [shutil.which(f"clang++-{version}"), "-std=c++20", "-w", "-fno-crash-diagnostics", *flags, source]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("source", sorted(CORPUS.rglob("*.cpp")), ids=lambda path: path.stem)
def test_sizes_and_elision_are_what_clang_remarks(measure, source):
    flags = "-O2 --target=x86_64-pc-windows-msvc" if "__try" in source.read_text() else "-O2"
    clang = by_hand(22, source, *flags.split(), "-S", "-emit-llvm", "-o", "-", "-Rpass=coro-split|coro-.*elide")
    costs = measure(source, flags)
    if clang.returncode:
        assert costs is None
        return
    sizes = {name: int(size) for name, size in re.findall(r"Split '(.*)' \(frame_size=(\d+)", clang.stderr)}
    assert {cost.symbol: cost.frame_size for cost in costs.values()} == sizes
    elided = re.findall(r"'([^']*)' elided in '([^']*)'", clang.stderr)
    ours = {
        (cost.symbol, calls.caller): calls.elided for cost in costs.values() for calls in cost.calls if calls.elided
    }
    assert ours == Counter((callee, shortened(demangle(coroutine_of(caller)))) for callee, caller in elided)
    assert [cost.name for cost in costs.values() if cost.slots and not cost.is_whole] == []


@pytest.mark.parametrize("version", [15, 19, 22, 23])
def test_a_frame_is_told_in_the_sources_terms(measure, llvm23, version):
    cost = measure(SCOPES, on=llvm23 if version == 23 else f"opt-{version}")["scopes(Text, int)"]
    assert cost.is_whole and str(cost.place) == "a.cpp:4"
    variables = {
        (member.variable, member.place.line): (member.size, member.why, member.suspend.line, slot.offset)
        for slot in cost.slots
        for member in slot.members
        if member.variable
    }
    shared = variables["a", 5][3]
    assert {name: facts[:3] for name, facts in variables.items()} == {
        ("name", 4): (32, "its lifetime spans the initial suspend", 0),
        ("n", 4): (4, "it is used after the initial suspend", 0),
        ("a", 5): (64, "its lifetime spans the suspend at", 5),
        ("a", 6): (32, "its lifetime spans the suspend at", 7),
        ("total2", 8): (4, "it is used after the suspend at", 9),
    }
    assert variables["a", 6][3] == shared and cost.transfers.tail_calls == 1


@pytest.mark.parametrize("version", [16, 22])
def test_the_stack_is_what_clang_reports(measure, tmp_path, version):
    cost = measure(SCOPES, "-O0", f"opt-{version}", back_end=True)["scopes(Text, int)"]
    by_hand(version, tmp_path / "a.cpp", "-c", "-fstack-usage", "-o", tmp_path / "a.o")
    assert f"{cost.symbol}.resume\t{cost.stack_size}\t" in (tmp_path / "a.su").read_text()


def test_an_elided_frame_is_part_of_its_callers_and_its_loss_is_named(measure):
    inlined, apart = measure(SCOPES), measure(SCOPES, "-O2 -fno-inline")
    inner = inlined["Task buffered<40>()"]
    assert [(calls.caller, str(calls.sites[0]), calls.elided) for calls in inner.calls] == [("outer()", "a.cpp:13", 1)]
    largest = max((slot.members[0] for slot in inlined["outer()"].slots), key=lambda member: member.size)
    assert (largest.what, largest.size) == ("the frame of `Task buffered<40>()`", inner.frame_size)

    found = {(change.kind, change.name): change for change in changes([*inlined.values()], [*apart.values()])}
    lost = found[ChangeKind.LOST_ELISION, inner.name]
    assert str(lost.place) == "a.cpp:13"
    assert lost.cause == f"the call in `outer()` now takes {apart[inner.name].frame_size} bytes from the heap"
    assert "the frame of `Task buffered<40>()` is no longer kept" in found[ChangeKind.FRAME_SHRANK, "outer()"].cause
    assert ChangeKind.LOST_TAIL_CALL not in {kind for kind, _ in found}


TWO_CALLS = """#include "task.h"
void tick() noexcept;
void keep(Task &) noexcept;
Task small() { tick(); co_await std::suspend_always{}; tick(); }
void twice() {
  { Task a = small(); a.handle.resume(); if (KEPT > 1) keep(a); }
  { Task b = small(); b.handle.resume(); if (KEPT > 0) keep(b); }
}
"""


@pytest.mark.parametrize("version", [16, 22], ids=["without remarks", "with remarks"])
def test_one_of_two_calls_in_a_function_loses_its_elision(measure, version):
    one, neither = (measure(TWO_CALLS, f"-O2 -DKEPT={kept}", f"opt-{version}")["small()"] for kept in (1, 2))
    assert [(calls.elided, calls.allocations) for calls in one.calls] == [(1, 1)]
    (lost,) = changes([one], [neither])
    assert lost.cause == "1 of the 2 calls in `twice()` now takes 24 bytes from the heap"


def test_a_slot_that_is_no_longer_shared_is_the_cause(measure):
    shared, apart = (measure(SCOPES, level)["scopes(Text, int)"] for level in ("-O2", "-O0"))
    grew = next(change for change in changes([shared], [apart]) if change.kind is ChangeKind.FRAME_GREW)
    assert grew.cause.startswith(f"{shared.frame_size} to {apart.frame_size} bytes; `a` no longer shares its bytes")


def test_what_the_debug_info_loses_is_named(measure):
    old, new = (measure(SCOPES, "-O2 -g", f"opt-{version}")["scopes(Text, int)"] for version in (15, 19))
    assert old.debug_info.has_frame_type and "a" in old.debug_info.described
    (lost,) = [change for change in changes([old], [new]) if change.kind is ChangeKind.LOST_DEBUG_INFO]
    assert "no longer has the frame's type, " in lost.cause and "`a`" in lost.cause
