import re

import pytest

from splitter.versions import name_values, translate
from tests.llvm import CORPUS, opt

ID = "%id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)"


def without_names(text, version=22):
    done = opt(text, "-passes=strip", version=version)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_only_coroutines_are_named():
    plain = "define i8 @plain(i8 %0) {\n  ret i8 %0\n}\n"
    text = (
        f"define i8 @f(i8 %0) {{\n  {ID}\n  br label %2\n2: ; preds = %1\n  %3 = phi i8 [ %0, %1 ]\n  ret i8 %3\n}}\n"
    )
    assert name_values(plain + text) == plain + (
        f"define i8 @f(i8 %v0) {{ bb1: \n  {ID}\n  br label %bb2\nbb2: ; preds = %1\n"
        "  %v3 = phi i8 [ %v0, %bb1 ]\n  ret i8 %v3\n}\n"
    )


def test_a_real_report_keeps_its_code_and_its_lines():
    text = (CORPUS / "reports" / "async_exceptions_large.llvm22.ll").read_text()
    named = name_values(text)
    assert without_names(named) == without_names(text)
    assert named.count("\n") == text.count("\n")


TRICKY = {
    "implied numbers": f"""
        declare i8 @byte()
        declare void @nothing()
        define i8 @f(ptr, i8) {{
          {ID}
          call void @nothing()
          call i8 @byte()
          atomicrmw add ptr %0, i8 ptrtoint (ptr getelementptr (i8, ptr @f, i8 1) to i8) seq_cst
          br label %5
          phi i8 [ %4, %2 ]
          %7 = add i8 %6, %1
          br label %8
        8: add i8 %7, %3
          ret i8 %9
        }}""",
    "names that are taken": f"""
        define i8 @f(i8 %0, i8 %v0) {{
          {ID}
          br label %2
        bb2:
          unreachable
        2:
          %3 = add i8 %0, %v0
          ret i8 %3
        }}""",
    "block addresses": f"""
        @target = global ptr blockaddress(@f, %1)
        define ptr @f() {{
          {ID}
          indirectbr ptr blockaddress(@f, %1), [label %1]
        1:
          ret ptr blockaddress(@g, %1)
        }}
        define void @g() {{
          br label %1
        1:
          ret void
        }}""",
    "unnamed types": f"""
        %0 = type {{ i8 }}
        %1 = type {{ %0, %0 }}
        declare %0 @take(%0, ptr)
        define %0 @f(%0 %0, ptr byval(%1) %1) {{
        entry:
          {ID}
          %x = alloca %1, align 1
          %y = alloca {{ %0, %1, [2 x %0] }}
          %z = getelementptr inbounds %1, ptr %1, i32 0, i32 1
          %r = call noundef %0 @take(%0 noundef %0, ptr byval(%0) %1)
          %same = icmp eq ptr %z, %1
          %s = select i1 %same, %0 %0, %0 zeroinitializer
          store %0 %s, ptr %1
          br label %next
        next:
          %p = phi %0 [ %0, %entry ]
          ret %0 %0
        }}""",
}


@pytest.mark.parametrize("name", TRICKY)
def test_naming_changes_nothing_but_names(name):
    named = name_values(TRICKY[name])
    assert without_names(named) == without_names(TRICKY[name])
    assert not re.search(r"%\d+ = (?!type)", named)


def test_gaps_are_closed_for_the_versions_that_reject_them():
    text = "define i8 @f(i8 %3) {\n  %7 = add i8 %3, 1\n  br label %9\n9:\n  ret i8 %7\n}\n"
    assert translate(text, 18).text == text
    assert without_names(translate(text, 17).text, 17) == without_names(text, 18)


def test_implied_numbers_are_no_gaps():
    text = "define i8 @f(i8) {\n  add i8 %0, 1\n  %3 = add i8 %2, 1\n  ret i8 %3\n}\n"
    assert translate(text, 15).text == text
