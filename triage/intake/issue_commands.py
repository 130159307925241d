"""Finds the command with which an issue's author saw the fault."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from splitter.input import Content
from splitter.input.content import listed

from . import commands, run_lines
from .commands import Reported

MOST_COMMANDS = 200
MENTION = re.compile(r"(?m)^(?=[^\n]*?(?:clang|[gc]\+\+|\bopt\b|(?<![\w-])-O[0-3sz]\b))(?:[^\n]*\\\n){0,200}[^\n]*")
CRASHED = "Program arguments:"
GOES_WELL = re.compile(
    r"\b(?:(?<!n't )(?<!not )works?|fine|ok(?:ay)?|(?<!not )correct(?:ly)?|expected|goes away|disappears?|workaround"
    r"|no (?:crash|problem|issue)|(?:not|n't) (?:crash|happen|occur|reproduce))\b",
    re.IGNORECASE,
)
BARE_FLAGS = re.compile(
    r"(?<![\w+-])(?:-(?:O[0-3sz]|g|[fm][\w=,+-]+|std=[\w+]+|D\w+(?:=\w+)?|-target=[\w.-]+)(?![\w-]) ?)+"
)
PLAIN_WORD = re.compile(r"[a-z]+[,.:]?|#.*")
TAKES_A_WORD = ("-x", "-o", "-l", "-D", "-U", "-I", "-include", "-isystem", "-passes", "-p")


class Mention(NamedTuple):
    line: int
    text: str
    goes_well: bool  # the author gives it as the case that does not fail


def compilation(issue: Content, source: range) -> Reported | None:
    """What the text says comes before what the comments say, on the lines of the `source`."""
    mentions = list(_mentions(issue))
    outside = [mention for mention in mentions if mention.line not in source]
    return _command(outside) or _bare_flags(outside) or _command(mentions)


def _command(mentions: list[Mention]) -> Reported | None:
    """The one that a stack dump names, or else the first of clang that is not said to work."""
    found = [(mention, call) for mention in mentions for call in _calls(mention, commands.COMPILER) if _compiles(call)]
    if not found:
        return None
    mention, call = min(
        found, key=lambda each: (CRASHED not in each[0].text, "clang" not in each[1][0], each[0].goes_well)
    )
    if mention.goes_well and (
        bare := _bare_flags([each for each in mentions if not each.goes_well and each != mention])
    ):
        return bare
    taken = commands.reported(commands.driver_flags(call), f"the command on line {mention.line}", mention.line)
    if others := sorted({other.line for other, words in found if words[1:] != call[1:]} - {mention.line}):
        which = "command on line" if len(others) == 1 else "commands on lines"
        return taken._replace(notes=(*taken.notes, f"Left: the {which} {listed(others[:8])}."))
    return taken


def opt_call(issue: Content) -> tuple[int, list[str]] | None:
    """The line and the words of a call of opt that has a pipeline."""
    found = [
        (CRASHED not in mention.text, mention.goes_well, mention.line, call)
        for mention in _mentions(issue)
        for call in _calls(mention, run_lines.OPT)
        if run_lines.has_pipeline(call)
    ]
    return min(found)[2:] if found else None


def _mentions(issue: Content) -> Iterator[Mention]:
    for found in islice(MENTION.finditer(issue.text), MOST_COMMANDS):
        before = issue.text[max(0, found.start() - 300) : found.start()].split("\n")
        lead = next((line for line in reversed(before) if line.strip("`~> \t") and "```" not in line), "")
        text = found[0][:20_000].replace("\\\n", " ").replace("\xa0", " ")
        is_lead = lead.rstrip().endswith(":") or not re.search(r"[.;}]\s*$|(?<!\w)-\w", lead)
        said = f"{lead * is_lead} {text}"
        yield Mention(issue.line_at(found.start()), text, CRASHED not in text and bool(GOES_WELL.search(said)))


def _calls(mention: Mention, program: re.Pattern[str]) -> Iterator[list[str]]:
    """In a sentence, a command ends with its backticks, or where plain words go on."""
    for piece in mention.text.split("`"):
        piece = re.sub(r"(?<=[a-zA-Z])'(?=[a-z])|(?<=\w)[.,:)]+(?=\s|$)", "", piece).replace("\\", "/")
        for call in commands.calls(piece, program):
            pairs = pairwise(call)
            is_whole = CRASHED in mention.text or "-cc1" in call
            kept = takewhile(lambda pair: pair[0] in TAKES_A_WORD or not PLAIN_WORD.fullmatch(pair[1]), pairs)
            yield call if is_whole else [call[0], *(word for _, word in kept)]


def _compiles(call: list[str]) -> bool:
    return any(re.match(r"-cc1$|[-/](?:std[=:]|O[0-3szd]$)|.*\.(?:cpp|cc|cxx)$", word) for word in call[1:])


def _bare_flags(mentions: list[Mention]) -> Reported | None:
    """As in "it crashes at -O0". Only where the text names a single failing level, since nothing is guessed."""
    found = [
        (mention.line, flags.split())
        for mention in mentions
        for flags in BARE_FLAGS.findall(mention.text)
        if not mention.goes_well and "-O" in flags
    ]
    if len({word for _, words in found for word in words if word.startswith("-O")}) != 1:
        return None
    line, words = max(found, key=lambda each: len(each[1]))
    return commands.reported(words, f"line {line}", line)
