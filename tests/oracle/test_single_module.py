import pytest

import splitter
from tests.llvm import CORPUS, compiled, opt_split, run_natively
from tests.oracle.modules import EXPECTED, case, coroutine, own_program
from triage.generate import Variant, generate
from triage.oracle import CannotRunError, printed_by, undefined_behaviour

PROGRAMS = ["await_suspend_kinds", "custom_alloc", "early_destroy", "exceptions", "overaligned", "parameters"]


@pytest.mark.parametrize("name", [name for name in EXPECTED if EXPECTED[name]["runnable"]])
def test_a_case_prints_what_it_should(name):
    text = splitter.split(case(name)) if EXPECTED[name]["abi"] == "async" else case(name)
    assert printed_by(text) == (CORPUS / "cases" / f"{name}.stdout").read_text()


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_prints_what_it_does_natively_before_and_after_splitting(name):
    text, native = compiled(name, "-O2"), (CORPUS / "programs" / f"{name}.stdout").read_text()
    assert printed_by(text) == printed_by(opt_split(text)) == native


def test_library_code_prints_what_it_does_natively():
    text = own_program("containers", "-O2")
    assert printed_by(text) == run_natively(opt_split(text))


@pytest.mark.parametrize("variant", [Variant.SWITCH, Variant.RETCON])
def test_generated_programs_print_what_they_do_natively(variant):
    for seed in range(3):
        text = generate(seed, variant).text
        assert printed_by(text) == run_natively(splitter.split(text)), seed


def test_what_an_unknown_function_would_print_is_not_made_up():
    with pytest.raises(CannotRunError, match="@show"):
        printed_by("declare void @show()\ndefine i32 @main() {\n  call void @show()\n  ret i32 0\n}")


def test_what_a_pure_unknown_function_gives_is_not_made_up():
    with pytest.raises(CannotRunError, match="@ask"):
        printed_by("declare i32 @ask() memory(none)\ndefine i32 @main() {\n  %v = call i32 @ask()\n  ret i32 %v\n}")


@pytest.mark.parametrize(
    ("destroyed", "kinds"),
    [
        ("call void @show(i32 %n)", []),
        ("store i32 1, ptr null", ["use of a null pointer"]),
        ("call void @free(ptr %handle)", ["freeing twice"]),
        ("%q = udiv i32 %n, 0", ["division by zero, or its overflow"]),
        ("call void @show(i32 poison)", ["an undefined value is passed to an unknown function"]),
    ],
)
def test_undefined_behaviour_is_found_on_any_path(destroyed, kinds):
    assert undefined_behaviour(coroutine(destroyed=destroyed)) == kinds
