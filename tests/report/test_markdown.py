import pytest
from markdown_it import MarkdownIt

from triage.oracle.verdicts import Counterexample
from triage.report import markdown
from triage.running.results import Outcome, Stage

HOSTILE = "@someone #12 GH-3 [a](http://b.c) <img src=x> **b** _i_ `` ``` www.d.e :tada: $x$ a|b \x1b[0m\n# h\n---"


def report(**facts):
    plain = {"version": "LLVM 22.1.8", "outcome": Outcome.CRASH, "message": "SIGSEGV", "ir": "ir", "passes": "a,b(c)"}
    return markdown.render(markdown.IssueReport(**{**plain, **facts})).text


def test_has_the_fault_the_versions_the_command_and_the_ir():
    text = report(stage=Stage.IN, timeline="regressed in 19", versions=(markdown.Seen("LLVM 18", "right"),))
    assert text.startswith("# [Coroutines] coro-split crashes: SIGSEGV\n")
    for part in ["LLVM 22.1.8 crashes", "regressed in 19", "- **LLVM 18**: right", "```llvm\nir\n```"]:
        assert part in text
    assert "opt -S '-passes=a,b(c)' input.ll" in text


def test_users_text_stays_text():
    def tokens(text):
        words = dict.fromkeys(("version", "message", "ir", "passes", "failing_pass", "second_opinion"), text)
        rendered = report(
            **words,
            versions=(markdown.Seen(text, text),),
            counterexample=Counterexample(text, (text,), (), text, text, text, ()),
            passages=(markdown.Passage(text, text),),
            broken_rules=(text,),
        )
        return MarkdownIt().enable(["table", "strikethrough"]).parse(rendered)

    hostile, harmless = tokens(HOSTILE), tokens("word")
    assert [token.type for token in hostile] == [token.type for token in harmless]
    inline = [child for token in hostile for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "code_inline", "strong_open", "strong_close"}
    prose = "".join(child.content for child in inline if child.type == "text")
    assert not any(mark in prose for mark in ["@", "#", "GH-", "www.", ":tada:", "$", "<", "\x1b"])
    assert f"{HOSTILE}\n" in [token.content for token in hostile if token.info == "llvm"]


def test_only_a_report_that_leaves_its_input_out_says_so():
    def issue(ir):
        return markdown.render(markdown.IssueReport("LLVM 22.1.8", Outcome.CRASH, "SIGSEGV", ir, "a"))

    assert issue('@s = constant [24 x i8] c"is too long for an issue"').is_whole
    assert not issue("a line of IR\n" * 7000).is_whole


def test_ir_that_an_issue_cannot_hold_is_left_out():
    text = report(ir="a line of IR\n" * 7000)
    assert "too long for an issue (7,000 lines)" in text and len(text) < 1000


def test_a_stretch_of_code_in_a_sentence_is_one_span():
    assert "crashes: Assertion failed: `I->isValid() && !Done` in split" in report(
        message="Assertion failed: I->isValid() && !Done in split"
    )


@pytest.mark.parametrize(
    "marked",
    [
        "the call of `@put(ptr %slot, i32 1)` is lost",
        'Assertion failed: `Offset == 0 && "no room for it"` in split',
        "bad use: `%x = getelementptr inbounds %T, ptr %p, i32 0`. It is so",
        "it passes `i32 7`, not `[3 x i8]` (see `%slot`), and (`%y` too)",
    ],
)
def test_a_span_does_not_end_in_the_middle_of_an_expression(marked):
    assert markdown.words(marked.replace("`", "")) == marked
