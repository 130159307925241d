"""What the candidates look like. No compiler runs here."""

import pytest

from triage.reduce.cpp import layout, needs, steps
from triage.reduce.cpp.edits import Splice, spliced
from triage.reduce.cpp.outline import outline

HEADER = """
extern "C" { typedef struct tag { int field; } alias_t; void (*hook)(int); }
namespace std __attribute__((visibility("default"))) {
template <class T, bool = (1 > 0)> requires requires(T t) { t + 1; } struct box : base<T> {
  box() : a{1}, b(2) {}
  T get() const noexcept(true) { return helper("}"); }
  void unused() { stray(); }
  int a, b;
};
template <class T> bool operator==(box<T>, box<T>) { return true; }
bool operator<(other, other);
struct other {};
enum colour { red, green };
int helper(const char *);
void stray();
}
int main() { return std::box<int>().get() + std::red; }
"""


def test_the_outline_names_each_declaration():
    names = [" ".join(sorted(each.names)) for each in outline(HEADER) if each.names]
    assert names == [
        *("alias_t tag", "field", "hook", "std", "box", "box", "get", "unused", "a b", "other", "colour green red"),
        *("helper", "stray", "main"),
    ]


def test_one_root_brings_what_it_needs_and_no_more():
    declarations = outline(HEADER)
    kept = needs.needed(declarations, [len(declarations) - 1])
    text = spliced(HEADER, (Splice(each.start, each.end) for at, each in enumerate(declarations) if at not in kept))
    assert all(word in text for word in ("struct box", "T get()", "int a, b;", "operator==", "green", "int helper"))
    assert not any(word in text for word in ("unused", "stray", "other", "extern"))


@pytest.mark.parametrize("text", ["", "}", "{", "struct", "int f(", "namespace a { int", "operator", "a (*", "x<"])
def test_a_broken_source_has_an_outline_too(text):
    assert all(0 <= each.start < each.end <= len(text) for each in outline(text))


@pytest.mark.parametrize(
    ("step", "before", "after"),
    [
        ("bodies", "int f() { return g(); }", "int f();"),
        ("statements", "void f() { int a = 1; g(); h(a); }", "void f() { g(); }"),
        ("statements", "int f() { return g(); }", "int f() { return {}; }"),
        ("names", "int n; struct A { A() { ++n; g(); } };", "struct A { A() { g(); } };"),
        ("nesting", "void f() { if (a) g(); else h(); }", "void f() { h(); }"),
        ("nesting", "namespace n { int a; } int b = n::a;", "int a; int b = a;"),
        ("expressions", 'T f() { g("é", 1 + (co_yield 2)); }', "T f() { co_yield 2; }"),
        ("parameters", "void f(int a, int b) { g(b); } int c = f(1, 2);", "void f(int b) { g(b); } int c = f(2);"),
        ("declarations", "namespace n {} namespace n { int a; }", "namespace n { int a; }"),
        ("trimmings", "struct [[clang::trivial_abi]] A {};", "struct A {};"),
    ],
)
def test_a_step_offers(step, before, after):
    offered = [layout.tidied(spliced(before, edit.splices)) for edit in steps.edits_of(before, step)]
    assert f"{after}\n" in offered


def test_what_a_coroutine_needs_is_never_offered():
    promise = "struct promise_type { void return_void() {} void unhandled_exception() {} };"
    for step in ("names", "declarations"):
        assert steps.edits_of(promise, step) == []


def test_the_layout_closes_gaps_and_leaves_literals():
    text = '# 1 "a.h"\nvoid f() { // why\n\n      g("//  x" );\n\n}\n#pragma once\n'
    assert layout.tidied(layout.without_comments(text)) == 'void f() { g("//  x"); }\n#pragma once\n'


def test_no_keyword_is_taken_for_a_name():
    (declaration,) = outline("struct tag {} inline constexpr value __attribute__((unused));")
    assert declaration.names == {"tag", "value"}
