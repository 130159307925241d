"""Turns a report as it comes into IR or a C++ translation unit, and a pipeline.

Commands that only read IR text start often, so what needs a child process is imported when it is needed.
"""

import sys
from dataclasses import replace
from pathlib import Path

from splitter import input
from splitter.ir.errors import IRError
from splitter.size_limit import in_megabytes, read_limited, require_size
from triage.running.pipelines import STANDARD_PIPELINE
from triage.sandbox.limits import DEFAULT_LIMITS, Limits
from triage.toolchains.registry import Registry

from . import parcels, texts
from .cpp import typed_flags, varied
from .disk import Disk, read_bytes
from .names import ENDINGS, companions, ends_in, is_header, name_of, stem_of
from .neighbours import Neighbours, Uploaded
from .nesting import check_nesting
from .report import Options, Report
from .run_lines import checked_pipeline

__all__ = [
    "ENDINGS",
    "Neighbours",
    "Options",
    "Report",
    "Uploaded",
    "admitted",
    "checked_pipeline",
    "companions",
    "ends_in",
    "is_header",
    "name_of",
    "read",
    "read_file",
    "stem_of",
    "typed_flags",
    "varied",
]


def read(
    data: bytes,
    name: str,
    options: Options | None = None,
    *,
    registry: Registry,
    limits: Limits = DEFAULT_LIMITS,
    neighbours: Neighbours | None = None,
) -> Report:
    """Raises IRError, with the cause and the line, for a file that cannot be a case.

    Nothing is parsed or compiled here, which keeps this quick for a file that is known already: see `admitted`.
    """
    options = options or Options()
    require_size(len(data), limits.file_size)
    passes = checked_pipeline(options.passes)
    if input.is_bitcode(data):
        from . import bitcode

        text, note = bitcode.disassemble(data, registry, limits)
        return _checked(Report(text, passes or STANDARD_PIPELINE, (note,)), limits)

    if data.startswith(parcels.START):
        return parcels.unpack(data, passes)
    report = texts.report_of(input.decode(data), name, replace(options, passes=passes), neighbours or Uploaded())
    return _checked(report, limits)


def read_file(
    path: Path,
    options: Options | None = None,
    *,
    registry: Registry,
    limits: Limits = DEFAULT_LIMITS,
    start: Path = Path(),
) -> Report:
    """`read`, for a file or for `-`, the standard input. C++ takes its own headers along; -I counts from `start`."""
    most = limits.file_size
    data = read_limited(sys.stdin.buffer, most) if str(path) == "-" else read_bytes(path, most)
    neighbours = Disk(path, start, registry, limits)
    return read(data, name_of(path), options, registry=registry, limits=limits, neighbours=neighbours)


def admitted(report: Report, registry: Registry, limits: Limits = DEFAULT_LIMITS) -> Report:
    """The report with its IR. Raises IRError if no LLVM here parses that, or if every clang rejects the C++."""
    if report.unit is None:
        from . import syntax

        syntax.check(report.text, registry, limits, report.first_line)
        return report
    from triage.clang import emitted

    from . import admission

    source = admission.admit(report.unit, report.first_line, registry, limits)
    notes = report.notes
    if source.emitted:
        notes += (
            f"Each toolchain's own clang compiles it with {report.unit.flags}. "
            f"The splitter and any toolchain without a clang get the IR of clang {source.version}.",
        )
    text = emitted.for_judging(source.emitted)
    return _checked(replace(report, text=text, notes=notes, first_line=1, source=source), limits)


def _checked(report: Report, limits: Limits) -> Report:
    if len(report.text) > limits.file_size + 1:  # a last newline may have been added
        raise IRError(f"as IR text, the file is larger than the limit of {in_megabytes(limits.file_size)}")
    check_nesting(report.text, limits.nesting, report.first_line)
    return report
