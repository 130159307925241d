"""`corotriage bisect-step`: one step of `git bisect run` over LLVM."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import _machine
from ._files import intake_options, read_report
from ._store import stored_case

if TYPE_CHECKING:
    from triage.intake import Options
    from triage.judging import Subject
    from triage.toolchains.registry import Registry

GOOD, BAD, SKIP = 0, 1, 125


@contextmanager
def _skipping_on_errors() -> Iterator[None]:
    """git takes the usual statuses of an error, 1 and 2, for "bad", and would blame an innocent commit."""
    try:
        yield
    except click.exceptions.Exit:
        raise
    except click.ClickException as error:
        error.show()
        raise SystemExit(SKIP) from None
    except Exception:
        traceback.print_exc()
        raise SystemExit(SKIP) from None


class Step(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _skipping_on_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _skipping_on_errors():
            return super().invoke(ctx)


@click.command(cls=Step)
@click.argument("case")
@click.option("--opt", "path", required=True, type=click.Path(path_type=Path), help="The opt that was just built.")
@click.option("--signature", default="", metavar="TEXT", help="Look for the fault whose signature has this text.")
@click.option("--find-fix", is_flag=True, help="Swap 0 and 1, to find the commit that fixed the fault.")
@intake_options
def command(case: str, path: Path, signature: str, find_fix: bool, options: "Options") -> None:
    """Tell `git bisect run` whether an opt has a case's fault.

    CASE is a stored case's id, or a file. Its fault is the one that its newest failing toolchain shows.
    Exits 1 if the opt has that fault and 0 if it handles the case. If the opt is missing, cannot read the
    case or fails in another way, and on any error, exits 125, and git skips the commit.
    """
    from triage.judging import Subject
    from triage.sandbox.errors import InfrastructureError, ToolchainError

    registry = _machine.registry()
    if case.isdecimal():
        text, passes, wanted = _stored(int(case), options)
    else:
        report = read_report(Path(case), options)
        text, passes, wanted = report.text, report.passes, []
    try:
        subject = Subject(registry.inspect("opt", path), passes, limits=_machine.limits())
        wanted = [key for key in wanted if signature in key] or _known_faults(text, subject, registry, signature)
        status, reason = _step(text, subject, wanted, signature)
    except (ToolchainError, InfrastructureError) as error:
        status, reason = SKIP, f"skipped: {error}"
    click.echo(reason)
    raise SystemExit(BAD - status if find_fix and status != SKIP else status)


def _stored(case_id: int, options: "Options") -> tuple[str, str, list[str]]:
    """A case's text and pipeline, and the keys of the signatures that its newest failing opt shows."""
    if any(astuple(options)):
        raise click.UsageError("a stored case has its IR and its pipeline: --passes and the C++ options are for a file")
    case = stored_case(case_id)
    from triage.cases import overview
    from triage.toolchains.implementations import Kind

    (row,) = overview.rows([case])
    failing = [run for run in row.runs.values() if run.is_explained_failure and run.implementation.kind == Kind.OPT]
    if not failing:
        raise click.UsageError(f"case {case_id} fails on no opt, so there is no fault to look for")
    return case.input.text, case.passes, failing[-1].signature_keys()


def _step(text: str, subject: "Subject", wanted: list[str], signature: str) -> tuple[int, str]:
    """With no fault known, any whose signature has the given text counts."""
    from triage.running.results import Outcome

    after_miscompile = any(key.startswith(Outcome.MISCOMPILE) for key in wanted)
    for reader in _in_each_spelling(subject):
        result = reader.run(text, with_oracle=after_miscompile or not wanted)
        if result.outcome is not Outcome.UNREADABLE:
            break
    faults = [fault.key for fault in result.signatures]
    if found := [key for key in faults if (key in wanted if wanted else signature in key)]:
        return BAD, f"has the fault: {found[0]}"
    if faults:
        return SKIP, f"skipped: it fails in another way: {faults[0]} (looking for: {signature or wanted[0]})"
    if result.outcome is not Outcome.OK:
        return SKIP, f"skipped: it cannot read the case: {result.message}"
    if after_miscompile and result.reason:
        return SKIP, f"skipped: the oracle cannot tell whether it is right: {result.reason}"
    return GOOD, "does not have the fault"


def _in_each_spelling(subject: "Subject") -> Iterator["Subject"]:
    """LLVM's main branch calls itself N.0.0 from the day that N - 1 branches, long before it reads the IR of N."""
    from triage.toolchains.implementations import OLDEST

    yield subject
    build = subject.implementation
    if build.version.startswith(f"{build.major}.0.0") and build.major > OLDEST:
        yield replace(subject, implementation=replace(build, version=str(build.major - 1)))


def _known_faults(text: str, subject: "Subject", registry: "Registry", signature: str) -> list[str]:
    """Those of the newest toolchain that has any. The build under test has no say: it changes with each step."""
    for toolchain in reversed(registry.toolchains()):
        if toolchain.path != subject.implementation.path:
            result = replace(subject, implementation=toolchain).run(text, with_oracle=True)
            if wanted := [fault.key for fault in result.signatures if signature in fault.key]:
                return wanted
    return []
