"""A comparison of two toolchains as JUnit XML, which CI systems show."""

import io
import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

import junitparser

# XML 1.0 has no way at all to write these, and a reader rejects the whole file for one.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Status(Enum):
    PASSED = auto()
    FAILED = auto()
    SKIPPED = auto()
    ERROR = auto()  # the test could not be run


class Entry(NamedTuple):
    name: str
    status: Status
    message: str = ""


_ELEMENTS = {Status.FAILED: junitparser.Failure, Status.SKIPPED: junitparser.Skipped, Status.ERROR: junitparser.Error}


def render(title: str, entries: Iterable[Entry]) -> bytes:
    tests = []
    for entry in entries:
        test = junitparser.TestCase(_text(entry.name), classname=_text(title))
        if entry.status in _ELEMENTS:
            test.result = [_ELEMENTS[entry.status](_text(entry.message))]
        elif entry.message:
            test.system_out = _text(entry.message)
        tests.append(test)

    suite = junitparser.TestSuite(_text(title))
    suite.add_testcases(tests)
    document = junitparser.JUnitXml()
    document.add_testsuite(suite)
    document.update_statistics()  # type: ignore[no-untyped-call]
    written = io.BytesIO()
    document.write(written)
    return written.getvalue()


def _text(text: str) -> str:
    return _NOT_XML.sub(lambda found: repr(found[0])[1:-1], text)
