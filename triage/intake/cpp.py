"""Makes a translation unit of C++ as it comes. Nothing is compiled here."""

import posixpath
import re
from dataclasses import replace

from splitter import input
from splitter.input import Content
from splitter.ir.errors import IRError
from triage.clang.flags import LEVEL, SEARCH, Flags
from triage.clang.unit import Unit, source_path, source_text

from . import choices, crash_scripts, run_lines
from .commands import Reported
from .names import CPP_ENDINGS, ends_in, stem_of
from .neighbours import Neighbours
from .other_targets import with_stand_in
from .report import Options, Report

#: A crashing clang leaves either its preprocessor's output, or the source with each #include written out.
WRITTEN_OUT = "/* expanded by -frewrite-includes */"
LINE_MARKER = re.compile(r'\s*+# \d+ "')


def of_source(
    content: Content, name: str, options: Options, neighbours: Neighbours, reported: Reported | None = None
) -> Report:
    """`reported` is the command of the issue that the source was taken from. Its own RUN line comes before that."""
    script = neighbours.file(f"{stem_of(name)}.sh") if LINE_MARKER.match(content.text) else None
    if script and crash_scripts.is_script(script_text := input.decode(script).text):
        return _of_crash(crash_scripts.read(script_text), content, options)

    name = name if ends_in(name, CPP_ENDINGS) else f"{stem_of(name)}.cpp"
    reported = run_lines.compilation(content.text, content.first_line) or reported
    return _report(content, name, options, reported, neighbours, is_preprocessed=ends_in(name, (".ii",)))


def of_script(content: Content, name: str, options: Options, neighbours: Neighbours) -> Report:
    script = crash_scripts.read(content.text)
    for source in (script.source, f"{stem_of(name)}.cpp"):
        if ends_in(source, CPP_ENDINGS) and (data := neighbours.file(source)) is not None:
            return _of_crash(script, input.decode(data), options)
    raise IRError(f"this crash script needs its source, {script.source[:200]}: keep it beside the script, or send both")


def varied(unit: Unit, options: Options) -> Report:
    """Typed flags replace the unit's. It keeps its headers' folders, and its standard and level if none is typed."""
    kept = unit.flags.only(f"{SEARCH.pattern}|{LEVEL.pattern}|-std=.*") if options.flags.strip() else unit.flags
    flags, passes, notes = choices.settle(replace(options, passes=run_lines.checked_pipeline(options.passes)), kept)
    return Report(
        "", passes, notes, with_stand_in(Unit(unit.path, unit.text, flags, unit.headers, unit.is_preprocessed))
    )


def typed_flags(flags: Flags) -> str:
    """What `varied` takes in order to leave them as they are."""
    return str(flags.without(SEARCH))


def _of_crash(script: crash_scripts.Script, source: Content, options: Options) -> Report:
    return _report(
        source, script.original, options, script.reported, None, is_preprocessed=WRITTEN_OUT not in source.text
    )


def _report(
    content: Content,
    name: str,
    options: Options,
    reported: Reported | None,
    neighbours: Neighbours | None,
    *,
    is_preprocessed: bool,
) -> Report:
    if not content.text.strip():
        raise IRError("the file is empty")
    from splitter.input.prose import with_plain_spaces

    flags, passes, notes = choices.settle(options, reported and reported.flags)
    path = source_path(posixpath.basename(name).removesuffix(".txt"))
    unit = Unit(path, source_text(with_plain_spaces(content.text).rstrip() + "\n"), flags, {}, is_preprocessed)
    if neighbours and not is_preprocessed:
        unit = with_stand_in(neighbours.completed(unit))
    return Report("", passes, (*content.notes, *(reported.notes if reported else ()), *notes), unit, content.first_line)
