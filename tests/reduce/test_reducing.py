import re
from dataclasses import replace

import pytest

from splitter import rules
from splitter.versions import translate
from tests.llvm import CORPUS, PIPELINE, assert_valid, opt
from triage import intake, oracle
from triage.reduce import DoesNotFail, Subject, reduce
from triage.reduce.fault import find_fault
from triage.running.results import Outcome

DOMINANCE = "Instruction does not dominate all uses!"
FUNCLETS = "Unwind edges out of a funclet pad must have the same unwind dest"
WHOLE = (
    r"%size = call i\d+ @llvm.coro.size",
    r"%mem = \w+ ptr @malloc\(i\d+ %size\)",
    r"@llvm.coro.begin\(token %id, ptr %mem\)",
    r"(%\w+) = call i8 @llvm.coro.suspend.*\n +switch i8 \1,",
    r"call void @free\(ptr %frame\)",
    r"@llvm.coro.end\(ptr \S+, i1 false",
)


def corpus(name):
    return next(CORPUS.rglob(name)).read_text()


def assert_whole(text, version=22):
    assert_valid(text, version)
    assert [pattern for pattern in WHOLE if not re.search(pattern, text)] == []
    assert not re.search(r"\b(undef|poison)\b", text)
    assert rules.check(text) == []
    assert oracle.undefined_behaviour(text) == []


@pytest.fixture
def on(registry):
    return lambda name, passes=PIPELINE: Subject(registry.get(name), passes, registry.reference())


@pytest.fixture
def crashing_on(registry, scripted_opt):
    """An opt that crashes on a valid module which matches a shell pattern, for faults that no real one has."""

    def make(pattern):
        crash = r'printf "1.\tRunning pass\n" >&2; kill -SEGV $$'
        unspaced = re.sub(r"[ ()]", "?", pattern)
        script = f'text=$($opt -S) || exit 1; case "$text" in *{unspaced}*) {crash};; esac; echo "; fine"'
        return registry.inspect("mine", scripted_opt(script))

    return make


@pytest.mark.parametrize(("kept", "other"), [(DOMINANCE, FUNCLETS), (FUNCLETS, DOMINANCE)])
def test_each_fault_of_the_large_report_is_reduced_by_itself(on, kept, other):
    text = reduce(corpus("async_exceptions_large.llvm22.ll"), on("opt-22"), kept).text

    complaints = opt(text, f"-passes={PIPELINE}").stderr
    assert kept in complaints and other not in complaints
    assert_whole(text)
    assert text.count("\n") <= 60 and text.count("define ") == 1
    assert "personality ptr @__CxxFrameHandler3" in text
    assert not re.search(r'[%@]"|[%@](v|bb)?\d|[#!]\d|comdat|struct|noundef', text)
    assert all(text.count(f"{name}(") > 1 for name in re.findall(r"declare .*(@[\w.]+)\((?!\.)", text))


def test_the_result_is_in_the_spelling_of_the_version_that_fails(on):
    newest = translate(corpus("dynamic-alloca-between-suspends.ll"), 22).text
    text = reduce(newest, on("opt-15"), "LLVM ERROR: Coroutines cannot handle non static allocas yet").text
    assert "non static allocas" in opt(text, f"-passes={PIPELINE}", version=15).stderr
    assert_whole(text, 15)


def test_typed_pointers_and_numbered_globals_do_not_stand_in_the_way(on):
    text = (
        corpus("dynamic-alloca-between-suspends.ll").replace("@fmt =", "@0 = global i8 0\n@1 =").replace("@fmt", "@1")
    )
    reduced = reduce(re.sub(r"\bptr\b", "i8*", text), on("opt-16")).text
    assert "i8*" not in reduced and reduced.count("define ") == 1


def test_a_candidate_whose_main_never_ends_gets_few_steps(on):
    fault = find_fault(on("opt-22"), corpus("lifetime-restarted-in-one-block.ll"), "")
    assert fault.subject.limits.steps_for_main == 400_000


def test_a_miscompile_stays_the_same_miscompile_and_a_regression(on, registry):
    subject = replace(on("opt-22"), peers=(registry.get("opt-18"), registry.get("opt-19")))
    original = corpus("lifetime-restarted-in-one-block.ll")
    result = reduce(original, subject)

    assert result.signature.kind == "miscompile"
    assert subject.run(result.text, with_oracle=True).signatures == (result.signature,)
    assert on("opt-18").run(result.text, with_oracle=True).outcome is Outcome.OK
    assert re.findall(r"call void @llvm.lifetime.(\w+)", result.text)[:3] == ["start", "end", "start"]
    assert result.lines <= 60
    assert_whole(result.text)


def test_a_fault_that_needs_o2_is_reduced_under_o2(on, registry):
    path = CORPUS / "reports" / "lifetime_restarted.cpp"
    report = intake.read(path.read_bytes(), path.name, intake.Options("default<O2>"), registry=registry)
    report = intake.admitted(report, registry)
    subject = on("opt-22", report.passes)
    result = reduce(report.text, subject)
    assert subject.run(result.text, with_oracle=True).outcome is Outcome.MISCOMPILE
    assert result.lines <= 70


def test_every_step_shows_the_fault_and_the_result_does_not_depend_on_the_jobs(on):
    original, subject, seen = corpus("array-alloca-written-before-begin.ll"), on("llvmlite"), []
    alone = reduce(original, subject, jobs=1, report=seen.append)
    assert reduce(original, subject, jobs=3).text == alone.text
    texts = dict.fromkeys(progress.text for progress in seen)
    assert len(texts) > 3
    assert all(subject.run(text, with_oracle=False).signatures == (alone.signature,) for text in texts)


def test_a_fault_outside_any_coroutine_is_reduced_too(crashing_on):
    text = "define i32 @a(i32 %x) {\n %y = add i32 %x, 1\n %z = udiv i32 %y, 3\n ret i32 %z\n}\n"
    text += "define void @b() {\n ret void\n}\n"
    reduced = reduce(text, Subject(crashing_on("udiv"), "instcombine")).text
    assert "udiv" in reduced and "add" not in reduced and "@b" not in reduced


def test_what_the_oracle_finds_undefined_is_not_taken(crashing_on):
    """The crash does not need the second store, and only the oracle can tell that the load does."""
    body = """
      %both = alloca [2 x i32]
      store i32 1111, ptr %both
      %upper = getelementptr i8, ptr %both, i64 4
      store i32 2222, ptr %upper
      %read = load i32, ptr %upper
      call void @show(i32 %read)
    """
    text = corpus("alias-gep-before-begin.ll").replace("\nbody:\n", f"\nbody:{body}\n")
    needed = "%both = alloca*1111, ptr %both*%upper = getelementptr i8, ptr %both*load i32, ptr %upper*(i32 %read)"
    subject = Subject(crashing_on(needed), PIPELINE)
    assert "store i32 2222" in reduce(text, subject).text


def test_a_fault_that_needs_debug_info_keeps_little_of_it(crashing_on):
    text = opt(corpus("alias-gep-before-begin.ll"), "-passes=debugify").stdout
    reduced = reduce(text, Subject(crashing_on("dbg_value"), PIPELINE)).text
    assert_valid(reduced)
    assert reduced.count("#dbg_value") == reduced.count("!DILocalVariable") == reduced.count("!DISubprogram") == 1


@pytest.mark.parametrize("wanted", ["funclet PAD", f"verifier: {FUNCLETS}", FUNCLETS + "\n"])
def test_a_fault_is_chosen_by_any_part_of_its_message(on, wanted):
    class Stop(Exception):
        pass

    def stop(progress):
        raise Stop(progress.signature.text)

    with pytest.raises(Stop, match=FUNCLETS):
        reduce(corpus("async_exceptions.llvm19.ll"), on("opt-19"), wanted, report=stop)


def test_says_what_happened_instead(on):
    with pytest.raises(DoesNotFail, match="does not fail on opt-22: ok"):
        reduce(corpus("alias-gep-before-begin.ll"), on("opt-22"))
    with pytest.raises(DoesNotFail, match=f"with 'nonsense', but with: verifier: {DOMINANCE}"):
        reduce(corpus("funclet-cleanup-shared-across-begin.ll"), on("opt-22"), "nonsense")
