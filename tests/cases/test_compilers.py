import shutil

import pytest
from click.testing import CliRunner
from django.core.exceptions import ValidationError

from tests.llvm import CORPUS
from triage.cases import handover, overview, reductions
from triage.cases.history import regressions, toolchains
from triage.cases.models import Case, Run
from triage.clang.compiling import Workspace
from triage.cli import main

FRONT_END = CORPUS / "reports/consteval-await-suspend.cpp"
BACK_END = CORPUS / "reports/musttail-fails-on-win32.cpp"
OPTIMISER = CORPUS / "reports/promise-write-in-return-object.cpp"
WINDOWS_32 = "-O0 --target=i686-pc-windows-msvc"


def results(case):
    return overview.case_as_json(case)["results"]


def test_each_version_parses_the_source_once(store, monkeypatch):
    parsed, run = [], Workspace.run
    monkeypatch.setattr(
        Workspace, "run", lambda self, clang, *rest: parsed.append(clang.major) or run(self, clang, *rest)
    )
    case = store.run(OPTIMISER, on=("splitter", "opt-16", "opt-19", "opt-22"))
    assert sorted(parsed) == [16, 19, 22]
    assert case.timeline == "regressed after 16, by 19, fixed after 19, by 22"
    assert [(each["outcome"], each["stage"], each["clang"][:2]) for each in results(case).values()] == [
        ("ok", None, "22"),
        ("ok", None, "16"),
        ("miscompile", "before", "19"),
        ("ok", None, "22"),
    ]
    assert all("DILocation" in each.emitted.text for each in case.runs.all())


def test_a_crash_of_every_front_end_is_a_case(store, client):
    case = store.run(FRONT_END, on=("splitter", "opt-17", "opt-19", "opt-22"), flags="-O0")
    assert [each["outcome"] for each in results(case).values()] == ["unreadable", "unreadable", "crash", "crash"]
    assert case.faults.count() == 1

    run = case.runs.get(implementation__name="opt-22")
    page = client.get(case.get_absolute_url()).content.decode()
    assert "in the front end" in page and "-O0 -c" in page and ">Reduce C++<" in page and "Reduce IR" not in page
    with pytest.raises(ValidationError, match="front end"):
        reductions.start_for_run(run, language="ir")
    report = handover.markdown_report(case).text
    assert "clang++ -std=c++20 -O0 -c -x c++ consteval-await-suspend.cpp" in report
    assert FRONT_END.read_text().strip() in report and "input.ll" not in report
    assert handover.lit_test(case).text.startswith("// RUN: %clangxx -std=c++20 -O0 ")


def test_a_cell_on_borrowed_ir_says_so_and_is_no_evidence_about_a_front_end(store, client):
    crashes_on_16 = "#if __clang_major__ == 16\n#pragma clang __debug parser_crash\n#endif\n" + BACK_END.read_text()
    case = store.run(crashes_on_16, name="a.cpp", on=("opt-16", "opt-17", "opt-19"))
    assert [(each["outcome"], each["borrowed"]) for each in results(case).values()] == [
        ("crash", False),
        ("ok", True),
        ("ok", False),
    ]
    assert case.timeline == "fixed after 16, by 19"
    page = client.get(case.get_absolute_url()).content.decode()
    assert "No clang of its own" in page and page.count("\N{DAGGER}</a>") == 1
    assert "given the IR of clang 22" in handover.markdown_report(case).text
    comparison = regressions.compare(toolchains.named("opt-16"), toolchains.named("opt-17"))
    assert [each.change for each in comparison.differences] == ["no-evidence"]
    assert "opt-17 has no clang" in comparison.caveats()[0]


def test_a_fault_of_the_back_end_is_reduced_from_the_versions_own_ir(store):
    case = store.run(BACK_END, on=("opt-19",), flags=WINDOWS_32)
    reduction = reductions.start_for_run(case.runs.get())
    assert "clang version 19" in reduction.best.text
    assert "; RUN: llc -O0 < %t" in handover.lit_test(case).text


def test_the_back_end_for_ir_comes_after_every_verifiers_verdict(store, monkeypatch, scripted_opt):
    from triage.running.stages import back_end

    module = store.run(BACK_END, on=("opt-19",), flags=WINDOWS_32).runs.get().input.text
    module = "\n".join(line for line in module.split("\n") if "uselistorder" not in line)
    pending, generate = [], back_end.generate

    def noting(*arguments, **options):
        pending.append(Run.objects.filter(outcome="pending").count())
        return generate(*arguments, **options)

    monkeypatch.setattr(back_end, "generate", noting)
    case = store.run(module, on=("opt-19", "opt-20", "opt-22"))
    assert pending and not any(pending)
    found = [(each["outcome"], each["stage"]) for each in results(case).values()]
    assert found == [("fatal-error", "back-end"), ("ok", None), ("ok", None)]
    assert case.runs.get(implementation__name="opt-22").details.back_end == "generated code"
    assert Case.objects.get(pk=case.pk).timeline == "fixed in 20"
    assert "input.ll | llc -O2" in handover.markdown_report(case).text

    # A build whose llc lacks the target has fixed nothing.
    version = toolchains.named("opt-22").version
    scripted_opt("echo 'llc: error: unable to get target' >&2; exit 1", name="llc", version=version)
    narrow = scripted_opt('exec $opt "$@"', version=version)
    assert CliRunner().invoke(main, ["bisect-step", str(case.pk), "--opt", str(narrow)]).exit_code == 125
    toolchains.registry().add("narrow", narrow)
    store.worker.sweep()
    store.work()
    assert +regressions.compare(*map(toolchains.named, ["opt-19", "narrow"])).counts == {"no-evidence": 2}
    caveats = regressions.compare(*map(toolchains.named, ["opt-22", "narrow"])).caveats()
    assert "only opt-22 generated code" in caveats[0]

    unchecked = store.run(module + "\n; again\n", on=("opt-19",), oracle=False)
    assert (unchecked.runs.get().outcome, unchecked.runs.get().generated_code) == ("ok", False)


@pytest.mark.parametrize(
    ("file", "flags", "opt", "status"),
    [
        (BACK_END, WINDOWS_32, "opt-19", 1),
        (BACK_END, WINDOWS_32, "clang++-22", 0),
        (OPTIMISER, "-O2", "opt-16", 0),
        (FRONT_END, "-O0", "opt-19", 1),
        (FRONT_END, "-O0", "opt-17", 125),
    ],
)
def test_cpp_is_bisected_with_the_builds_own_clang(file, flags, opt, status):
    result = CliRunner().invoke(main, ["bisect-step", str(file), f"--flags={flags}", "--opt", shutil.which(opt)])
    assert result.exit_code == status, result.output
