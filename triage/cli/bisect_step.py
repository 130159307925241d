"""`corotriage bisect-step`: one step of `git bisect run` over LLVM."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from . import _machine
from ._files import intake_options, read_report
from ._programs import expect_option
from ._store import stored_case

if TYPE_CHECKING:
    from triage.intake import Options
    from triage.running.source import CppSource

    from ._bisect_behaviour import Known
    from ._bisect_faults import Sought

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


class SkippingCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _skipping_on_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _skipping_on_errors():
            return super().invoke(ctx)


@click.command(cls=SkippingCommand)
@click.argument("case")
@click.option("--opt", "path", required=True, type=click.Path(path_type=Path), help="The opt that was just built.")
@click.option("--signature", default="", metavar="TEXT", help="Look for the fault whose signature has this text.")
@click.option("--find-fix", is_flag=True, help="Swap 0 and 1, to find the commit that fixed the fault.")
@click.option("--group", default="", metavar="LETTER", help="Look for this one of the versions' behaviours.")
@expect_option
@intake_options
def command(
    case: str, path: Path, signature: str, find_fix: bool, group: str, expected: str | None, options: "Options"
) -> None:
    """Tell `git bisect run` whether an opt has a case's fault.

    CASE is a stored case's id, or a file. Its fault is the one that its newest failing toolchain shows.
    C++ is compiled by the clang beside the opt, so build both. Where the versions' programs differ, the fault is a
    wrong behaviour, or until that is decided, any but the oldest.
    Exits 1 if the opt has that fault, leaves the case unsplit, or rejects it though its release does not; and 0 if it
    handles the case. If the opt is missing, cannot read the case or fails in another way, and on any error, exits
    125, and git skips the commit.
    """
    from triage.judging import Subject, wording
    from triage.running.results import Stage
    from triage.sandbox.errors import InfrastructureError, ToolchainError

    from . import _bisect_behaviour as behaviour
    from . import _bisect_faults as faults

    registry = _machine.registry()
    if case.isdecimal():
        text, passes, source, sought, known = _stored(int(case), options)
    else:
        report = read_report(Path(case), options)
        text, passes, source, sought = report.text, report.passes, report.source, faults.Sought()
        known = None
    try:
        peers = tuple(registry.toolchains())
        subject = Subject(registry.inspect("opt", path), passes, None, _machine.limits(), peers, source, True)
        sought = sought._replace(keys=tuple(wording.matching(list(sought.keys), signature)))
        if not sought.keys and (signature or not (known and known.has_news)):
            sought = faults.known_faults(text, subject, signature)
        is_asked_for = bool(group) or expected is not None
        if is_asked_for and not source:
            raise click.UsageError("--expect and --group compare front ends, so they need C++")
        if source and (is_asked_for or not (sought.keys or signature)):
            known = known or behaviour.Known.of_peers(subject)
            known = known if expected is None else behaviour.Known(known.behaviours, expected)
            if is_asked_for or known.has_news:
                _end(*behaviour.step(subject, known, group.upper()), find_fix)
        subject = replace(subject, generates_code=sought.stage == Stage.BACK_END or not sought.keys)
        if lack := faults.lack(subject, sought):
            raise ToolchainError(f"{lack} beside {path}, or it is older than the rest of the build")
        if source and not subject.implementation.compiler:
            subject, text = faults.on_borrowed_ir(subject, source, text, sought)
        has_it, reason = faults.step(text, subject, sought, signature)
    except (ToolchainError, InfrastructureError) as error:
        has_it, reason = None, f"skipped: {error}"
    _end(has_it, reason, find_fix)


def _end(has_it: bool | None, reason: str, find_fix: bool) -> NoReturn:
    click.echo(reason)
    raise SystemExit(SKIP if has_it is None else GOOD if has_it == find_fix else BAD)


def _stored(case_id: int, options: "Options") -> tuple[str, str, "CppSource | None", "Sought", "Known | None"]:
    """A case's text, pipeline and source, and the faults that its newest failing toolchain shows."""
    from ._bisect_behaviour import Known
    from ._bisect_faults import Sought

    if any(astuple(options)):
        raise click.UsageError("a stored case has its IR and its pipeline: --passes and the C++ options are for a file")
    case = stored_case(case_id)
    runs = case.runs.select_related("implementation")
    failing = [run for run in runs if run.is_explained_failure and run.implementation.traits.is_toolchain]
    known = Known.of_case(case)
    failing = [run for run in failing if not run.is_wrong_at_source]
    if known.has_news and (not failing or any(run.is_wrong_at_source for run in runs)):
        return case.input.text, case.passes, case.source_to_run(), Sought(), known
    if not failing:
        raise click.UsageError(f"case {case_id} fails on no opt, so there is no fault to look for")
    failing = [run for run in failing if run.native != run.Native.WRONG]
    if not failing:
        raise click.UsageError(f"only a native run shows the fault of case {case_id}, and a step runs nothing natively")
    # Earlier builds count, or a fault that came and went between two releases could not be looked for.
    newest = max(failing, key=lambda run: (not run.is_borrowed, run.implementation.recency))
    sought = Sought(tuple(newest.signature_keys()), newest.stage, newest.emitted.text if newest.emitted else "")
    return case.input.text, case.passes, case.source_to_run(), sought, known if known.behaviours else None
