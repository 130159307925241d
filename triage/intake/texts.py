"""Tells what kind of report a text is, and makes a Report of it."""

import re

from splitter import input
from splitter.input import Content
from splitter.ir.errors import IRError
from triage.running.pipelines import STANDARD_PIPELINE

from . import cpp, crash_scripts, run_lines
from .names import CPP_ENDINGS, ends_in
from .neighbours import Neighbours, Uploaded
from .report import Options, Report

EXPLORER = re.compile(r"(?:godbolt\.org|compiler-explorer\.com)/z/\w{1,30}")


def report_of(content: Content, name: str, options: Options, neighbours: Neighbours) -> Report:
    if _is_plain_ir(content.text, name):
        return _of_ir(content, options)
    from splitter.input import issues

    from . import issue_commands

    if crash_scripts.is_script(content.text):
        return cpp.of_script(content, name, options, neighbours)
    if ends_in(name, CPP_ENDINGS) and _can_be_cpp(content.text):
        return cpp.of_source(content, name, options, neighbours)

    opt_call = issue_commands.opt_call(content) if len(content.text) <= issues.LONGEST_PROSE else None
    found = issues.reproducer(content, reads_prose=True, prefers_ir=bool(opt_call) or ends_in(name, (".ll",)))
    if not (found.is_cpp or input.is_ir(found.content.text)) and (link := EXPLORER.search(content.text)):
        raise IRError(
            f"there is no code here, only a link: copy the source from {link[0]}", content.line_at(link.start())
        )
    if not found.is_cpp:
        return _of_ir(found.content, options, opt_call if found.lines else None)
    if not found.lines:
        return cpp.of_source(content, name, options, neighbours)
    if found.headers:
        neighbours = Uploaded({header: text.encode(errors="surrogateescape") for header, text in found.headers})
    return cpp.of_source(found.content, name, options, neighbours, issue_commands.compilation(content, found.lines))


def _is_plain_ir(text: str, name: str) -> bool:
    """Nearly every report is, and is spared the search."""
    if input.has_fence(text) or not input.is_ir(text):
        return False
    if ends_in(name, CPP_ENDINGS):
        return _starts_as_ir(text)
    return (ends_in(name, (".ll",)) and _starts_as_ir(text)) or "*** IR Dump " in text


def _starts_as_ir(text: str) -> bool:
    start = text[:2000].lstrip()
    return start.startswith(";") or input.is_ir(start.partition("\n")[0])


def _can_be_cpp(text: str) -> bool:
    """Markdown that is saved under such a name has a fence before any code, and outside any comment."""
    from splitter.input import markdown, prose

    if not input.has_fence(text):
        return True
    code = prose.cpp_code(text)
    fence = markdown.OPENING.search(code)
    return not fence or bool(re.search(r"(?m)^[ \t]*+#(?:if|include)|[;{}][ \t]*+$", code[: fence.start()]))


def _of_ir(content: Content, options: Options, opt_call: tuple[int, list[str]] | None = None) -> Report:
    content = input.as_ir(content)
    text, notes, passes = content.text, content.notes, options.passes
    if options.flags.strip() or options.level.strip():
        notes = (*notes, "This is IR, so the flags and the level have no effect: the pipeline says what is run.")
    run_line = run_lines.find(text, content.first_line, wants_pipeline=not passes)
    if opt_call and not run_line:
        run_line = run_lines.of_call(*opt_call, "the command", wants_pipeline=not passes)
    if run_line:
        text, notes = run_line.applied_to(text), (*notes, *run_line.notes)
        passes = passes or run_line.passes
    return Report(text, passes or STANDARD_PIPELINE, notes, first_line=content.first_line)
