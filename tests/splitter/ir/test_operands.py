import pytest

from splitter.ir.calls import Call
from splitter.ir.module import Module
from splitter.ir.printing import instruction_text


def instruction(text):
    module = Module(f"define void @f(ptr %p, ptr %q, i32 %n, i1 %c) {{\n  {text}\n  unreachable\nnext:\n  ret void\n}}")
    return next(module.definitions[0].instructions())


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("store ptr %q, ptr %p", {"value": "%q", "pointer": "%p"}),
        ("cmpxchg ptr %p, i32 0, i32 %n seq_cst seq_cst", {"pointer": "%p", "value": "%n"}),
        ("select i1 %c, ptr %p, ptr %q", {"condition": "%c", "if_true": "%p", "if_false": "%q"}),
        ("call token @llvm.coro.id(i32 8, ptr %p, ptr @f, ptr %q)", {"promise": "%p", "resumers": "%q"}),
        ("call void @llvm.memmove.p0.p0.i32(ptr %p, ptr %q, i32 %n, i1 false)", {"source": "%q", "length": "%n"}),
    ],
)
def test_operands_have_names(text, named):
    assert {name: getattr(instruction(text), name).ref for name in named} == named


@pytest.mark.parametrize(
    "text",
    [
        '%x = tail call nnan fastcc noundef float @g(ptr nonnull %p) nounwind [ "a"(i32 %n), "a"(i1 %c) ]',
        "%x = invoke i32 (ptr, ...) @g(ptr %p, i32 %n)\n          to label %next unwind label %next",
        'callbr void asm "", "!i"()\n          to label %next [label %next]',
    ],
)
def test_a_call_is_put_together_as_it_was(text):
    call = instruction(text)
    Call(call).write(Module(""))
    assert instruction_text(call) == text


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('call token @"llvm.coro.id"(i32 0, ptr null, ptr null, ptr null)', True),
        ("call token @llvm.coro.id.async(i32 0, i32 0, i32 0, ptr null)", True),
        ("; no call of @llvm.coro.id", False),
        ('call void asm "@llvm.coro.id", ""()', False),
    ],
)
def test_a_coroutine_is_known_without_parsing(body, expected):
    (function,) = Module(f"define void @f() {{\n  {body}\n  ret void\n}}").definitions
    assert function.is_coroutine is expected and not function.is_parsed
