"""Takes the pipeline and the target, or clang's flags, from a lit test's RUN line. Nothing in it is ever run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from splitter.ir.errors import IRError
from splitter.pipeline import PipelineError, parse
from triage.running import pipelines

from . import commands

DIRECTIVE = re.compile(r"^[ \t]*+(?:;|//)[;/ \t]*+(RUN|(?:RE)?DEFINE):(.*)", re.MULTILINE)
OPT = re.compile(r"(?:\S*/)?%?(?:opt(?:-\d+)?(?:\.exe)?|corosplit)")
LEVEL = re.compile(r"-?O([0-3sz])")
PIPELINE = re.compile(r"[\w<>(),;=.:+-]+", re.ASCII)
TARGET = re.compile(r"[\w.:+-]*", re.ASCII)
TAKEN = {"passes": "passes", "p": "passes", "mtriple": "triple", "data-layout": "datalayout"}
WITHOUT_EFFECT = ("S", "o", "disable-output", "verify-each", "")
LONGEST_PIPELINE = 20_000
LONGEST_COMMAND = 2 * LONGEST_PIPELINE
MOST_DIRECTIVES = 200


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
    calls = _calls(text, first_line, OPT)
    if not calls:
        return None
    line, call = max(
        calls, key=lambda each: (pipelines.splits(_flags(each[1]).get("passes", "")), has_pipeline(each[1]))
    )
    return of_call(line, call, "the RUN line", wants_pipeline=wants_pipeline)


def compilation(source: str, first_line: int) -> commands.Reported | None:
    """The flags of the first call of clang in the RUN lines of C++."""
    for line, call in _calls(source, first_line, commands.COMPILER):
        return commands.reported(commands.driver_flags(call), f"the RUN line on line {line}", line)
    return None


def has_pipeline(call: list[str]) -> bool:
    return "passes" in _flags(call)


def of_call(line: int, call: list[str], place: str, *, wants_pipeline: bool) -> RunLine:
    flags = _flags(call)
    target = {key: flags[key] for key in ("triple", "datalayout") if flags.get(key)}
    for key, value in target.items():
        if not TARGET.fullmatch(value):
            raise IRError(f"{place}'s {key} is not one: {value[:200]!r}", line)
    passes = checked_pipeline(flags.get("passes", ""), line) if wants_pipeline else ""
    notes = []
    if taken := ["pipeline"] * bool(passes) + list(target):
        notes.append(f"Taken from {place} on line {line}: the {' and the '.join(taken)}.")
    if wants_pipeline and (ignored := [flag for flag in flags if flag.startswith("-")]):
        notes.append(f"Not taken from {place}: {' '.join(ignored)[:300]}")
    return RunLine(passes, target, tuple(notes))


def _calls(text: str, first_line: int, program: re.Pattern[str]) -> list[tuple[int, list[str]]]:
    if "RUN:" not in text:
        return []
    return [(line, call) for line, command in _commands(text, first_line) for call in commands.calls(command, program)]


def _commands(text: str, first_line: int) -> Iterator[tuple[int, str]]:
    """Each command with the line on which it starts, and with what DEFINE and REDEFINE have said by then put in."""
    definitions: dict[str, str] = {}
    words, start = "", 0
    for directive in islice(DIRECTIVE.finditer(text), MOST_DIRECTIVES):
        start = start if words else directive.start()
        words += directive[2].rstrip()[:LONGEST_COMMAND]
        if words.endswith("\\"):  # it goes on in the next directive
            words = words[:-1]
            continue
        if directive[1] == "RUN":
            yield first_line + text.count("\n", 0, start), _expanded(words, definitions)
        else:
            name, _, value = words.partition("=")
            definitions[name.strip()] = value.strip()
        words = ""


def _expanded(command: str, definitions: dict[str, str]) -> str:
    """As in lit, the newest definition is put in first, so that it can use earlier ones."""
    for name, value in reversed(definitions.items()):
        if name.startswith("%{") and len(command) + command.count(name) * len(value) <= LONGEST_COMMAND:
            command = command.replace(name, value)
    return command


def _flags(words: list[str]) -> dict[str, str]:
    """The values that we take, by our names for them; the flags that we do not, by their own."""
    flags = {}
    for word, following in zip(words, [*words[1:], ""], strict=False):
        name, equals, value = word.lstrip("-").partition("=")
        if not word.startswith("-") or name in WITHOUT_EFFECT:
            continue
        if name in TAKEN:
            flags[TAKEN[name]] = value if equals else following
        elif LEVEL.fullmatch(name):
            flags["passes"] = checked_pipeline(name)
        else:
            flags[word] = ""
    return flags
