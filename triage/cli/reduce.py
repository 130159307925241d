"""`corotriage reduce`: shrinks a failing case, without the store."""

import os
import shlex
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from triage.report.printable import printable

from . import _machine
from ._exits import INTERRUPTED
from ._files import FILE, UnusableFile, blaming, intake_options, name_of, read_report
from ._terminal import status_line

if TYPE_CHECKING:
    from triage.intake import Options
    from triage.reduce import Progress


@click.command()
@click.argument("file", type=FILE)
@click.option("--impl", "name", default="", metavar="NAME", help="What it fails on. Default: the newest opt.")
@click.option("--signature", default="", metavar="TEXT", help="Keep the fault that has this text. Default: the first.")
@click.option("-o", "--output", default="-", type=click.Path(dir_okay=False, writable=True, readable=False))
@click.option(
    "-j", "--jobs", type=click.IntRange(1, 256), help="Candidates to try at once. Default: one for each core."
)
@intake_options
def command(file: Path, name: str, signature: str, output: str, jobs: int | None, options: "Options") -> None:
    """Shrink a failing case, and keep it a coroutine.

    FILE is IR, bitcode or C++. The result shows the same fault under the same pipeline, and is in the IR of the
    version that fails. Ctrl-C writes the best so far. Exits 1 if FILE does not fail, or not with that fault.
    """
    from triage.sandbox import children

    children.warm_up()

    from triage.intake import check_syntax
    from triage.judging.wording import in_words
    from triage.reduce import DoesNotFail, Subject, reduce
    from triage.running.results import Outcome
    from triage.sandbox.errors import InfrastructureError, ToolchainError

    _check_output(file, output)
    case = read_report(file, options)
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
            best = reduce(case.text, subject, signature, jobs=jobs, report=report)
    except (ToolchainError, InfrastructureError) as error:
        raise UnusableFile(f"error: {error}") from None
    except DoesNotFail as refusal:
        if refusal.outcome is Outcome.UNREADABLE and not case.source:
            with blaming(file):  # a file that no version can read is unusable
                check_syntax(case.text, registry, subject.limits, case.first_line)
        raise click.ClickException(f"{name_of(file)}: {printable(str(refusal))}") from None
    except KeyboardInterrupt:
        click.echo("Interrupted." if best is None else "Interrupted: this is the best so far.", err=True)
        raise SystemExit(INTERRUPTED) from None
    finally:
        if best is not None:
            _write(output, _heading(case.passes, implementation.name, best) + best.text)

    before, seconds = case.text.count("\n"), time.perf_counter() - started
    click.echo(f"{implementation.name}: {printable(in_words(best.signature.key))}", err=True)
    click.echo(
        f"{before:,} lines became {best.lines:,}, after {best.trials:,} candidates and {seconds:.1f} s.", err=True
    )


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


def _heading(passes: str, name: str, best: "Progress") -> str:
    """With a RUN line, the other commands take the result under the same pipeline."""
    from triage.judging.wording import in_words
    from triage.running.pipelines import back_end_level
    from triage.running.results import Stage

    tool = "corosplit" if name == "splitter" else "opt"
    fault = printable(f"On {name}: {in_words(best.signature.key)}")
    then = f" | llc -O{back_end_level(passes)}" if best.stage is Stage.BACK_END else ""
    return f"; {fault}\n; RUN: {tool} -S -passes={shlex.quote(passes)} %s{then}\n\n"


def _write(output: str, text: str) -> None:
    try:
        with click.open_file(output, "wb") as file:
            file.write(text.encode())
    except OSError as error:
        raise UnusableFile(f"{click.format_filename(output)}: error: {error.strerror}") from None
