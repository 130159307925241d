"""Takes the pipeline and the target from a lit test's RUN line. Nothing in it is ever run."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, groupby, islice

from splitter.ir.errors import IRError
from splitter.pipeline import PipelineError, parse
from triage.running import pipelines

RUN = re.compile(r"^[ \t]*+;[; \t]*+RUN:(.*)", re.MULTILINE)
OPT = re.compile(r"(?:\S*/)?%?(?:opt(?:-\d+)?(?:\.exe)?|corosplit)")
LEVEL = re.compile(r"-?O([0-3sz])")
PIPELINE = re.compile(r"[\w<>(),;=.:+-]+", re.ASCII)
TARGET = re.compile(r"[\w.:+-]*", re.ASCII)
TAKEN = {"passes": "passes", "p": "passes", "mtriple": "triple", "data-layout": "datalayout"}
WITHOUT_EFFECT = ("S", "o", "disable-output", "verify-each", "")
LONGEST_PIPELINE = 20_000
MOST_RUN_LINES = 100


@dataclass(frozen=True)
class RunLine:
    passes: str
    target: dict[str, str]  # "triple" and "datalayout", where the line gives them
    notes: tuple[str, ...]

    def applied_to(self, text: str) -> str:
        """The module with the line's target in it, and every line where it was."""
        for key, value in self.target.items():
            setting = f'target {key} = "{value}"'
            text, replaced = re.subn(rf'(?m)^[ \t]*+target {key}\s*=\s*"[^"\n]*"', setting, text, count=1)
            if not replaced:
                # It has to come before everything else in the module.
                blank = re.match(r"(?>(?:[ \t]*+;.*\n)*)(?=\n)", text)
                text = f"{blank[0]}{setting}{text[blank.end() :]}" if blank else f"{setting} {text}"
        return text


def checked_pipeline(passes: str, line: int = 0) -> str:
    """A pipeline as someone typed or pasted it, as opt takes it. `-O2` stands for `default<O2>`."""
    passes = re.sub(r"^--?passes=", "", "".join(passes.split()).strip("'\"")).strip("'\"")
    if not passes:
        return ""
    if level := LEVEL.fullmatch(passes):
        return f"default<O{level[1]}>"
    if len(passes) > LONGEST_PIPELINE:
        raise IRError(f"the pipeline is longer than {LONGEST_PIPELINE:,} characters", line)
    if not PIPELINE.fullmatch(passes):
        raise IRError(f"the pipeline cannot hold {PIPELINE.sub('', passes)[0]!r}: {passes[:200]!r}", line)
    try:
        parse(passes)
    except PipelineError as error:
        raise IRError(str(error), line) from None
    return passes


def find(text: str, first_line: int, *, wants_pipeline: bool) -> RunLine | None:
    """The first call of opt that splits coroutines, or else the first that has a pipeline, or else the first."""
    if "RUN:" not in text:
        return None
    calls = [(line, _flags(words)) for line, command in _commands(text, first_line) for words in _opt_calls(command)]
    if not calls:
        return None
    line, flags = max(calls, key=lambda call: (pipelines.splits(call[1].get("passes", "")), "passes" in call[1]))

    target = {key: flags[key] for key in ("triple", "datalayout") if flags.get(key)}
    for key, value in target.items():
        if not TARGET.fullmatch(value):
            raise IRError(f"the RUN line's {key} is not one: {value[:200]!r}", line)
    passes = checked_pipeline(flags.get("passes", ""), line) if wants_pipeline else ""
    notes = []
    if taken := ["pipeline"] * bool(passes) + list(target):
        notes.append(f"Taken from the RUN line on line {line}: the {' and the '.join(taken)}.")
    if wants_pipeline and (ignored := [flag for flag in flags if flag.startswith("-")]):
        notes.append(f"Not taken from the RUN line: {' '.join(ignored)[:300]}")
    return RunLine(passes, target, tuple(notes))


def _commands(text: str, first_line: int) -> Iterator[tuple[int, str]]:
    """Each command with the line on which it starts. A backslash continues one on the next RUN line."""
    command, start = "", 0
    for run in islice(RUN.finditer(text), MOST_RUN_LINES):
        start = start if command else run.start()
        command += run[1].rstrip()[: 2 * LONGEST_PIPELINE]
        if command.endswith("\\"):
            command = command[:-1]
        else:
            yield first_line + text.count("\n", 0, start), command
            command = ""


def _opt_calls(command: str) -> Iterator[list[str]]:
    """The arguments of each opt in a shell command."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars="|&;")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:  # an unclosed quote: lit could not run it either
        return
    for is_separator, group in groupby(words, key=lambda word: not word.strip("|&;")):
        arguments = list(dropwhile(lambda word: not OPT.fullmatch(word), group))
        if arguments and not is_separator:
            yield arguments[1:]


def _flags(words: list[str]) -> dict[str, str]:
    """The values that we take, by our names for them; the flags that we do not, by their own."""
    flags = {}
    for word, following in zip(words, [*words[1:], ""], strict=False):
        name, equals, value = word.lstrip("-").partition("=")
        if not word.startswith("-") or name in WITHOUT_EFFECT:
            continue
        if name in TAKEN:
            flags[TAKEN[name]] = value if equals else following
        elif level := LEVEL.fullmatch(name):
            flags["passes"] = f"default<O{level[1]}>"
        else:
            flags[word] = ""
    return flags
