import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from splitter.ir.errors import IRError
from splitter.ir.module import Module
from tests.llvm import CORPUS, opt
from triage.generate import Variant, generate

EVERYTHING = Path(__file__).with_name("every_instruction.ll").read_text()
SEEDED = settings(max_examples=25, derandomize=True, database=None, deadline=None)


def reprinted(text):
    module = Module(text)
    for function in module.definitions:
        assert function.blocks
    return module.text()


def as_opt_reads(text):
    done = opt(text)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_what_is_not_parsed_is_printed_as_it_was_written():
    assert Module(EVERYTHING).text() == EVERYTHING


@pytest.mark.parametrize(
    "text",
    [EVERYTHING, (CORPUS / "reports" / "async_exceptions_large.llvm22.ll").read_text()],
    ids=["everything", "report"],
)
def test_parsing_and_printing_changes_nothing(text):
    assert as_opt_reads(reprinted(text)) == as_opt_reads(text)


@SEEDED
@given(st.integers(0, 10**6), st.sampled_from(Variant))
def test_generated_programs_survive_parsing_and_printing(seed, variant):
    text = generate(seed, variant).text
    assert as_opt_reads(reprinted(text)) == as_opt_reads(text)


@SEEDED
@given(st.randoms(use_true_random=False))
def test_layout_inside_a_body_does_not_matter(random):
    def respace(body):
        spaces = [" ", " ", "\t", "\n", ' ; a comment, with a } and a "\n']
        return re.sub(r'("[^"]*")|\s+', lambda found: found[1] or random.choice(spaces), body[0])

    text = re.sub(r"(?ms)(?<= \{\n).*?(?=^\})", respace, EVERYTHING)
    assert as_opt_reads(reprinted(text)) == as_opt_reads(EVERYTHING)


def test_instructions_know_their_types_operands_and_lines():
    module = Module(EVERYTHING)
    values = {each.ref: each for function in module.definitions[:2] for each in function.instructions()}
    assert [values[ref].type.text for ref in ("%lanes", "%mixed", "%deep", "%old")] == [
        "<4 x i1>",
        "<2 x i32>",
        "ptr",
        "{ i64, i1 }",
    ]
    call = values["%result"]
    assert (call.callee.ref, [each.ref for each in call.arguments], call.line) == ("@callee", ["%p", "%next"], 57)
    assert [each.ref for each in call.bundle("deopt")] == ["1"]
    assert module.expand(call.form.attributes) == ["memory(argmem: read)", '"key"="}"', "alignstack=16"]
    assert module.variable("@text").initializer.content == b'a;b"{\0'
    assert module.line_of("@far") == 11


def test_a_form_with_a_named_type_is_not_shared_between_modules():
    body = "define void @f() {\n  %x = alloca %struct.s\n  ret void\n}"
    modules = [Module(f"%struct.s = type {{ {field} }}\n{body}") for field in ("i8", "i64")]
    allocas = [module.definitions[0].blocks[0].instructions[0] for module in modules]
    assert [module.layout.size(alloca.form.element_type) for module, alloca in zip(modules, allocas, strict=True)] == [
        1,
        8,
    ]


@pytest.mark.parametrize(
    ("body", "place", "message"),
    [
        ("%a = add i32 %b, 1\n  ret void", (2, 16), "%b is not defined"),
        ("%a = add i32 1, 1\n  %a = add i32 1, 1\n  ret void", (3, 3), "%a is defined twice"),
        ("%a = add i32 1, 1\n  store i64 %a, ptr null\n  ret void", (3, 13), "%a has type i32, not i64"),
        ("%a = load i32 ptr null\n  ret void", (2, 17), "expected ',', found 'ptr'"),
        ("%a = alloca %missing\n  ret void", (2, 15), "the type %missing is not defined"),
        ("fence seq_cst\nnext:\n  ret void", (3, 1), "the block %0 does not end with a terminator"),
        (f"%a = alloca {'[1 x ' * 300}i8{']' * 300}\n  ret void", (2, 1020), "nested more than 200 deep"),
    ],
)
def test_an_error_has_its_line_and_column(body, place, message):
    with pytest.raises(IRError) as error:
        reprinted(f"define void @f() {{\n  {body}\n}}\n")
    assert ((error.value.line, error.value.column), error.value.message) == (place, message)


@pytest.mark.parametrize(
    "statement",
    [
        "%pair = insertvalue { i32, { i8, i8 } } poison, i32 1, 0",
        "%pair = extractvalue { i32 } {\n i32 1\n}, 0",
        'call void asm "{\n}\n", ""()',
        'call void asm "\n}\n", ""()',
        'call void asm "}", ""() ; {',
        'call void @f() ; "\n  call void asm "\n}\n", ""()',
        "call void @f() ; { }",
    ],
)
@pytest.mark.parametrize("ending", ["\n}", " }", " ; {\n}"])
def test_a_body_ends_at_its_own_brace(statement, ending):
    first = f"define void @f() {{\n  {statement}\n  ret void{ending}"
    module = Module(f"{first}\n%T = type {{\n  i32\n}}\ndefine void @g() {{\n  ret void\n}}\n")
    assert module.definitions[0].source == first
    assert [function.blocks[0].terminator.opcode for function in module.definitions] == ["ret", "ret"]


def test_a_settled_function_reads_its_changes_back():
    module = Module("define i32 @f(i32 %x) {\nentry:\n  %y = add i32 %x, 1\n  ret i32 %y\n}\n")
    (function,) = module.definitions
    function.replace({function.blocks[0].instructions[0]: function.header.arguments[0]})
    changed = module.text()
    function.settle()
    assert not function.is_parsed
    assert module.text() == changed
    assert function.blocks[0].terminator.value is function.header.arguments[0]


def test_instructions_that_differ_in_a_named_type_each_have_their_own():
    def module_with(*names):
        types = "".join(f"{name} = type {{ i32, i64 }}\n" for name in ("%struct.a", '%"class.b c"'))
        allocas = "".join(f"  %x{n} = alloca {name}, align 8\n" for n, name in enumerate(names))
        fields = "".join(f"  %y{n} = getelementptr {name}, ptr %x{n}, i32 0, i32 1\n" for n, name in enumerate(names))
        return f"{types}define void @f() {{\nentry:\n{allocas}{fields}  ret void\n}}\n"

    names = ["%struct.a", '%"class.b c"']
    text = module_with(*names)
    instructions = Module(text).definitions[0].blocks[0].instructions[:-1]
    assert [each.form.element_type.text for each in instructions] == names * 2
    assert reprinted(text).strip() == text.strip()
    with pytest.raises(IRError, match=r"the type %struct\.missing is not defined"):
        reprinted(module_with("%struct.a", "%struct.missing"))
