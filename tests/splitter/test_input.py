import pytest

from splitter.input import read_ir
from splitter.ir.errors import IRError


def test_lines_keep_the_numbers_that_they_have_in_the_file():
    assert read_ir("See:\r\n```\r\n@g = global i8 1\r\n```".encode("utf-16")) == "\n\n@g = global i8 1\n"


@pytest.mark.parametrize(("data", "cause"), [(b"BC\xc0\xde", "bitcode"), (b"#include <coroutine>", r"C\+\+")])
def test_what_needs_a_toolchain_is_refused_by_name(data, cause):
    with pytest.raises(IRError, match=f"this is {cause}"):
        read_ir(data)
