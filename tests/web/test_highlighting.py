import html
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from triage.web.highlighting import LONGEST_COLOURED, highlight, tokens


def test_colours_the_parts_of_an_instruction():
    classes = {text: css_class for css_class, text in tokens("  %x = call i32 @f(ptr null) ; why")}
    assert classes["%x"] == "t-local"
    assert classes["call"] == "t-keyword"
    assert classes["i32"] == "t-type"
    assert classes["@f"] == "t-global"
    assert classes["; why"] == "t-comment"


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.text(st.sampled_from('%@!#;"<>&/*:x1 \t\ré'), max_size=30), st.sampled_from(["llvm", "cpp"]))
def test_any_line_comes_out_as_the_same_text(line, language):
    assert html.unescape(re.sub(r'<span class="t-\w+">|</span>', "", highlight(line, language))) == line
    assert "<" not in re.sub(r'<span class="t-\w+">|</span>', "", highlight(line, language))


def test_the_rest_of_a_long_line_is_plain():
    line = "i32 1, " * 1000
    assert tokens(line)[-1] == ("", line[LONGEST_COLOURED:])
