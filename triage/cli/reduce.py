"""`corotriage reduce`: shrinks a failing case, without the store."""

import os
import shlex
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from triage.report.printable import printable
from triage.running.pipelines import back_end_level
from triage.running.results import Outcome, Stage
from triage.sandbox.errors import InfrastructureError, ToolchainError
from triage.sentences import counted

from . import _machine
from ._exits import INTERRUPTED
from ._files import FILE, UnusableFile, blaming, intake_options, name_of, read_report
from ._programs import expect_option
from ._terminal import status_line

if TYPE_CHECKING:
    from triage.clang.unit import Unit
    from triage.intake import Options, Report
    from triage.reduce import Progress, Subject
    from triage.reduce.cpp import Wanted
    from triage.toolchains.implementations import Implementation

LINE_CONTINUATION = "\\ "  # it would make the next line a comment too


@click.command()
@click.argument("file", type=FILE)
@click.option("--impl", "name", default="", metavar="NAME", help="What it fails on. Default: the newest opt.")
@click.option("--signature", default="", metavar="TEXT", help="Keep the fault that has this text. Default: the first.")
@click.option("--as", "language", type=click.Choice(["cpp", "ir"]), help="What to shrink of C++. Default: as -o ends.")
@expect_option
@click.option("--against", default="", metavar="NAME", help="For C++: keep a behaviour that differs from this one's.")
@click.option("-o", "--output", default="-", type=click.Path(dir_okay=False, writable=True, readable=False))
@click.option(
    "-j", "--jobs", type=click.IntRange(1, 256), help="Candidates to try at once. Default: one for each core."
)
@intake_options
def command(
    file: Path,
    name: str,
    signature: str,
    language: str | None,
    expected: str | None,
    against: str,
    output: str,
    jobs: int | None,
    options: "Options",
) -> None:
    """Shrink a failing case, and keep it a coroutine.

    FILE is IR, bitcode or C++. The result shows the same fault under the same pipeline. It is C++ if -o names
    such a file or no IR would keep the fault, and otherwise the IR of the version that fails. Ctrl-C writes the best
    so far. Exits 1 if FILE does not fail, or not with that fault.
    """
    from triage.sandbox import children

    children.warm_up()

    from triage.intake import admitted
    from triage.judging.wording import in_words
    from triage.reduce import DoesNotFail, Subject, cpp

    _check_output(file, output)
    is_about_behaviour = expected is not None or bool(against)
    language = language or ("cpp" if is_about_behaviour else _language_of(output))
    case = read_report(file, options, with_ir=language != "cpp")
    if language == "cpp" and case.unit is None:
        raise click.UsageError(f"{name_of(file)} is IR, so it cannot be reduced as C++.")
    if language == "ir" and is_about_behaviour:
        raise click.UsageError("--expect and --against are about the C++, so they do not go with --as ir.")
    wanted = cpp.Wanted(signature, expected, against=against)

    registry = _machine.registry()
    started = time.perf_counter()
    best: Progress | None = None

    def report(progress: "Progress") -> None:
        nonlocal best
        best = progress
        show(f"{progress.lines:,} lines after {progress.trials:,} candidates; now: {progress.step}")

    try:
        reference = registry.reference()
        implementation = registry.get(name) if name else reference or registry.get("llvmlite")
        with status_line("Running the original") as show:
            peers = tuple(registry.toolchains())
            subject = Subject(implementation, case.passes, reference, _machine.limits(), peers, case.source)
            if against and not registry.get(against).compiler:
                raise UnusableFile(f"error: {against} has no clang")
            best = _reduce(case, subject, wanted, language, jobs=jobs, report=report)
    except (ToolchainError, InfrastructureError) as error:
        raise UnusableFile(f"error: {error}") from None
    except DoesNotFail as refusal:
        if refusal.outcome is Outcome.UNREADABLE and not case.source:
            with blaming(file):  # a file that no version can read is unusable
                admitted(case, registry, subject.limits)
        raise click.ClickException(f"{name_of(file)}: {printable(str(refusal))}") from None
    except KeyboardInterrupt:
        click.echo("Interrupted." if best is None else "Interrupted: this is the best so far.", err=True)
        raise SystemExit(INTERRUPTED) from None
    finally:
        if best is not None:
            _write(output, _heading(case.passes, implementation, best) + best.text)

    original = "".join(case.unit.files.values()) if case.unit and best.unit else case.text
    before, seconds = original.count("\n"), time.perf_counter() - started
    click.echo(f"{implementation.name}: {printable(in_words(best.signature.key))}", err=True)
    result = f"{before:,} lines became {best.lines:,}" if best.lines < before else "The result is no shorter"
    click.echo(f"{result}, after {counted(best.trials, 'candidate')} and {seconds:.1f} s.", err=True)


def _reduce(case: "Report", subject: "Subject", wanted: "Wanted", language: str, **how: Any) -> "Progress":
    """Where no language is asked for, the source is reduced only if the IR shows no such fault."""
    from triage.reduce import DoesNotFail, cpp, reduce

    if language != "cpp":
        try:
            return reduce(case.text, subject, wanted.signature, **how)
        except DoesNotFail:
            if language or not (case.unit and subject.implementation.compiler):
                raise
    assert case.unit
    return cpp.reduce(case.unit, subject, wanted, **how)


def _language_of(output: str) -> str:
    """Empty if the name does not say."""
    from triage.intake.names import CPP_ENDINGS, ends_in

    return "cpp" if ends_in(output, CPP_ENDINGS) else "ir" if output.endswith(".ll") else ""


def _check_output(file: Path, output: str) -> None:
    """Now, and not when the work is done."""
    if output == "-":
        return
    if os.path.exists(output) and file.exists() and file.samefile(output):
        raise click.BadParameter("that is the input, which would be lost.", param_hint="--output")
    if not os.path.exists(output) and not os.access(Path(output).parent, os.W_OK):
        raise click.BadParameter(
            f"cannot write in {click.format_filename(Path(output).parent)}.", param_hint="--output"
        )


def _heading(passes: str, implementation: "Implementation", best: "Progress") -> str:
    """With a RUN line, the other commands take the result under the same pipeline."""
    from triage.judging.wording import in_words

    tool = "corosplit" if implementation.traits.is_ours else "opt"
    fault = printable(f"On {implementation.name}: {in_words(best.signature.key)}")
    if best.unit:
        return _heading_of_cpp(best.unit, fault, best)
    then = f" | llc -O{back_end_level(passes)}" if best.stage is Stage.BACK_END else ""
    return f"; {fault}\n; RUN: {tool} -S -passes={shlex.quote(passes)} %s{then}\n\n"


def _heading_of_cpp(unit: "Unit", fault: str, best: "Progress") -> str:
    from triage.intake import typed_flags

    lines = [fault, f"RUN: %clangxx {typed_flags(unit.flags).replace('%', '%%')} -c %s -o %t"]
    if best.witness:
        lines.insert(1, f"Not on {best.witness}.")
    if best.expected is not None:
        lines += [f"{best.witness} prints: {printable(line)}" for line in best.expected.splitlines()]
    return "".join(f"// {line.rstrip(LINE_CONTINUATION)}\n" for line in lines) + "\n"


def _write(output: str, text: str) -> None:
    try:
        with click.open_file(output, "wb") as file:
            file.write(text.encode())
    except OSError as error:
        raise UnusableFile(f"{click.format_filename(output)}: error: {error.strerror}") from None
