"""Native runs, from the request to the verdict, with real compilers."""

import io
import json
import shutil

import pytest

from tests.llvm import CORPUS
from triage.cases import overview, reviews, runs
from triage.cases.history import toolchains
from triage.cases.models import Execution
from triage.cases.storage import archive, deletion
from triage.sandbox import processes, programs

pytestmark = pytest.mark.skipif(not processes.is_confining(), reason="this kernel has no Landlock")

ON = ["opt-22"]
DECLARATIONS = 'extern "C" { int puts(const char *), printf(const char *, ...), getppid(), fork(); }\n'
# The oracle cannot follow these, since it does not know getppid.
GREETING = DECLARATIONS + 'int main() { puts(getppid() ? "<b>hello</b>" : ""); }\n'
BY_VERSION = DECLARATIONS + 'int main() { if (getppid()) printf("%d\\n", __clang_major__); }\n'
DANGLING = DECLARATIONS + 'int main() { int *p = new int(1); delete p; printf("%d\\n", *p); }\n'
FROM_ASSEMBLY = r"""module asm ".data; .globl answer; answer: .long 0; .text"
@answer = external global i32
@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
declare i1 @llvm.is.constant.i32(i32)
define i32 @main() {
  %answer = load i32, ptr @answer
  %unused = call i1 @llvm.is.constant.i32(i32 %answer)
  call i32 (ptr, ...) @printf(ptr @format, i32 %answer)
  ret i32 0
}
"""


@pytest.fixture
def executing(store, settings):
    settings.EXECUTE = True
    return store


@pytest.fixture
def started(monkeypatch):
    """The programs that have been run."""
    seen, run = [], programs.run
    monkeypatch.setattr(programs, "run", lambda program, *rest: seen.append(program) or run(program, *rest))
    return seen


def shown(case):
    return overview.case_as_json(case)


def test_nothing_is_run_unless_this_process_was_asked(store, settings, client, started):
    upload = io.BytesIO(GREETING.encode())
    upload.name = "greeting.cpp"
    fields = {"file": upload, "execute": "true", "COROTRIAGE_EXECUTE": "1"}
    assert client.post("/api/cases?execute=1", fields).status_code == 201
    assert not Execution.objects.exists()
    deletion.delete_case(overview.Case.objects.get())

    # Another process on the same store has asked, and was interrupted; then its archive is imported.
    settings.EXECUTE = True
    case = store.add(GREETING, name="greeting.cpp", on=ON)
    settings.EXECUTE = False
    store.work()
    assert shown(case)["done"] and shown(case)["native"] == [] and not started
    assert Execution.objects.count() == 2 and not any(each.done for each in Execution.objects.all())


def test_an_imported_request_runs_nothing(transactional_db, store, settings, started):
    settings.EXECUTE = True
    case = store.add(GREETING, name="greeting.cpp", on=ON)
    settings.EXECUTE = False
    archive.write(written := io.BytesIO())
    deletion.delete_case(case)
    store.worker.presence.close()
    archive.read(io.BytesIO(written.getvalue()))
    store.worker.sweep()
    store.work()
    assert Execution.objects.filter(state="waiting").count() == 2 and not started


def test_the_program_is_run_held_to_what_is_expected_and_shown_as_text(executing, client):
    case = executing.add(GREETING, name="greeting.cpp", on=ON)
    assert "Waiting for a worker with" in client.get(case.get_absolute_url()).text
    executing.work()
    answer = client.get(f"/api/cases/{case.pk}").json()
    result, (ours, *others) = answer["results"]["opt-22"], answer["native"]
    assert answer["done"] and (result["outcome"], result["native"]) == ("ok", "same")
    assert (ours["output"], ours["behaviour"]) == ("<b>hello</b>\n", result["behaviour"])
    assert [(each["behaviour"], each["verdict"]) for each in others] == [(ours["behaviour"], None)] * bool(
        shutil.which("g++")
    )
    assert "&lt;b&gt;hello&lt;/b&gt;" in client.get(case.get_absolute_url()).text

    reviews.decide(case, expected="bye\n")
    executing.work()
    assert [shown(case)["results"]["opt-22"][key] for key in ("outcome", "stage")] == ["miscompile", "front-end"]
    reviews.decide(case)
    executing.work()
    assert shown(case)["results"]["opt-22"]["outcome"] == "ok" and not shown(case)["timeline"]


@pytest.mark.parametrize("question", ["__builtin_constant_p(n)", "(int)__builtin_object_size(p, 0)"])
def test_a_program_that_heeds_the_optimiser_is_not_blamed(executing, question):
    source = DECLARATIONS + f'int main() {{ int n = 1, *p = &n; if (getppid()) printf("%d\\n", {question}); }}\n'
    answer = shown(executing.run(source, name="level.cpp", on=ON))
    assert answer["results"]["opt-22"]["outcome"] == "ok" and "asks the optimiser" in answer["native"][0]["message"]


def test_a_difference_from_the_unoptimised_program_is_a_miscompile_until_it_is_expected(
    executing, client, scripted_opt, tmp_path
):
    """The wrong build changes assembly, where the oracle does not look. The answer of is.constant plays no part."""
    version = toolchains.named("opt-22").version
    (tmp_path / "llc").symlink_to(shutil.which("llc-22"))
    toolchains.registry().add("wrong", scripted_opt("""$opt "$@" | sed 's/long 0/long 1/'""", version=version))
    executing.worker.sweep()
    case = executing.run(FROM_ASSEMBLY, on=["wrong"])
    run = case.runs.get()
    assert run.outcome == "miscompile" and case.failing
    assert run.message.startswith('Run natively, the program prints "1" on line 1, where the same IR')
    for address in (case.get_absolute_url(), f"/runs/{run.pk}/", f"/api/cases/{case.pk}/report"):
        assert b"Run natively" in client.get(address).getvalue()

    reviews.decide(case, expected="1")
    executing.work()
    run.refresh_from_db()
    assert (run.outcome, run.sightings.count()) == ("ok", 0)

    runs.rerun(case, [run.implementation])
    assert shown(case)["results"]["wrong"]["native"] is None
    executing.work()
    assert shown(case)["results"]["wrong"]["native"] == "same"


def test_front_ends_that_the_oracle_cannot_follow_are_compared_natively(executing):
    answer = shown(executing.run(BY_VERSION, name="version.cpp", on=["opt-19", "opt-22"]))
    assert answer["timeline"] == "behaviour changes after 19, by 22"
    assert [group["output"] for group in answer["behaviours"]] == ["19\n", "22\n"]


@pytest.mark.parametrize(
    ("source", "flags", "words"),
    [
        ("int f() { return 1; }\n", "", "it has no main"),
        ("int main() {}\n", "--target=powerpc64-unknown-freebsd13", "it is for another machine"),
        ("int f();\nint main() { return f(); }\n", "", "it does not link: undefined reference to `f()'"),
        (DECLARATIONS + "int main() { return fork(); }\n", "", "tries to start a process"),
    ],
)
def test_what_cannot_be_run_says_why_and_is_not_blamed(executing, source, flags, words):
    answer = shown(executing.run(source, name="case.cpp", on=ON, flags=flags))
    assert answer["results"]["opt-22"]["outcome"] == "ok" and words in answer["native"][0]["message"]


def test_a_program_with_a_fault_of_its_own_blames_no_version(executing):
    case = executing.add(DANGLING, name="dangling.cpp", on=ON)
    reviews.decide(case, expected="something else\n")
    executing.work()
    answer = shown(case)
    assert answer["input_fault"] and answer["results"]["opt-22"]["outcome"] == "ok"


def test_ir_is_run_too(executing):
    fault = CORPUS.parents[1] / "docs/faults/byval-write-lost.ll"
    result = shown(executing.run(fault, on=ON))["results"]["opt-22"]
    assert (result["oracle"], result["native"]) == ("different", "different")


def test_the_command(machine, tmp_path):
    (source := tmp_path / "greeting.cpp").write_text(GREETING)
    laptop = machine(opts=[22])
    plain = ("run", source, "--impl", "opt-22")
    assert json.loads(laptop.run(*plain, "--json").stdout)["cases"][0]["native"] == []
    assert (
        "Run natively on opt-22 (right), it exits with status 0:\n    <b>hello</b>"
        in laptop.run(*plain, "--execute").stdout
    )

    remote = laptop.run(*plain, "--execute", "--server", "unused")
    assert remote.returncode == 2 and "operator sets COROTRIAGE_EXECUTE" in remote.stderr


def test_a_toolchain_without_a_clang_runs_its_output_of_anothers_ir(executing):
    result = shown(executing.run(GREETING, name="greeting.cpp", on=["opt-18"]))["results"]["opt-18"]
    assert (result["borrowed"], result["native"]) == (True, "same")
