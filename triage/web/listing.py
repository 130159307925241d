"""Shows a window of lines from a stored text of any size.

The text is unpacked a piece at a time and only around the window, so any line of a 95 MB module opens quickly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from django.urls import reverse
from django.utils.safestring import SafeString

from triage.cases.models import Blob, Case
from triage.web.highlighting import highlight

WINDOW = 200  # lines
LEAD = 60  # of them stand above the line that was asked for
LONGEST_SHOWN = 4000  # bytes of one line


class Remark(NamedTuple):
    """Something to say below a line."""

    line: int
    text: str
    tone: str = "bad"


class Line(NamedTuple):
    number: int
    html: SafeString
    left_out: int  # bytes
    remarks: Sequence[Remark]


@dataclass(frozen=True)
class Window:
    lines: list[Line]
    above: range  # the numbers of the window before this one; empty at the top
    below: range


def line_url(name: str, pk: int, line: int) -> str:
    return at_line(reverse(name, args=[pk]), line)


def at_line(page: str, line: int) -> str:
    """The address of one line in a listing. The query picks the window, and the fragment scrolls to the line."""
    return f"{page}?line={line}#L{line}" if line else page


def source_pages(case: Case) -> dict[str, str]:
    """The listing of each of its files, by path. Preprocessed source has none of the files that its lines are of."""
    if case.is_preprocessed:
        return {}
    pages = {path: reverse("case-header", args=[case.pk, pk]) for path, pk in case.headers.values_list("path", "pk")}
    return {**pages, case.source_path: reverse("case-source", args=[case.pk])}


def _stretches(blob: Blob, first: int) -> Iterator[tuple[int, bytes]]:
    """The text from line `first` on, as runs of whole lines without the last newline, each with its line number."""
    number, offset = blob.section_of(first)
    unfinished: list[bytes] = []
    for piece in blob.pieces(offset):
        whole, newline, rest = piece.rpartition(b"\n")
        if newline:
            following = number + whole.count(b"\n") + 1
            if following > first:
                skipped = max(first - number, 0)
                yield number + skipped, b"".join([*unfinished, whole]).split(b"\n", skipped)[-1]
            number, unfinished = following, []
        unfinished.append(rest)
    if any(unfinished) and number >= first:
        yield number, b"".join(unfinished)


def raw_lines(blob: Blob, numbers: range) -> list[bytes]:
    lines = (line for _, stretch in _stretches(blob, numbers.start) for line in stretch.split(b"\n"))
    return list(islice(lines, len(numbers)))


def code_on(blob: Blob, line: int) -> str:
    """Empty for line 0, which stands for none."""
    return b"".join(raw_lines(blob, range(line, line + 1))).decode(errors="replace").strip() if line else ""


def find(blob: Blob, text: str, after: int) -> int | None:
    """The number of the next line that holds the text, going round at the end."""
    needle = text.encode()
    for first in (after + 1, 1) if after else (1,):
        for number, stretch in _stretches(blob, first):
            if (position := stretch.find(needle)) >= 0:
                return number + stretch.count(b"\n", 0, position)
    return None


def around(line: int) -> range:
    first = max(line - LEAD, 1)
    return range(first, first + WINDOW)


def window(blob: Blob, numbers: range, language: str, remarks: Sequence[Remark] = ()) -> Window:
    in_sight = [remark for remark in remarks if remark.line in numbers]
    lines = [
        Line(
            number,
            highlight(raw[:LONGEST_SHOWN].decode(errors="replace"), language),
            max(len(raw) - LONGEST_SHOWN, 0),
            [remark for remark in in_sight if remark.line == number],
        )
        for number, raw in zip(numbers, raw_lines(blob, numbers), strict=False)
    ]
    above = range(max(numbers.start - WINDOW, 1), numbers.start)
    below = range(numbers.stop, min(numbers.stop + WINDOW, blob.lines + 1))
    return Window(lines, above, below)
