"""`corotriage bisect-step`: one step of `git bisect run` over LLVM."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import click

from . import _machine
from ._bisect_behaviour import Known, step
from ._files import intake_options, read_report
from ._programs import expect_option
from ._store import stored_case

if TYPE_CHECKING:
    from triage.intake import Options
    from triage.judging import Subject
    from triage.running.source import CppSource

GOOD, BAD, SKIP = 0, 1, 125


class Sought(NamedTuple):
    """The faults to look for, by the keys of their signatures, as a toolchain showed them."""

    keys: tuple[str, ...] = ()
    stage: str = ""
    emitted: str = ""  # by its clang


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

    registry = _machine.registry()
    if case.isdecimal():
        text, passes, source, sought, known = _stored(int(case), options)
    else:
        report = read_report(Path(case), options)
        text, passes, source, sought = report.text, report.passes, report.source, Sought()
        known = None
    try:
        peers = tuple(registry.toolchains())
        subject = Subject(registry.inspect("opt", path), passes, None, _machine.limits(), peers, source, True)
        sought = sought._replace(keys=tuple(wording.matching(list(sought.keys), signature)))
        if not sought.keys and (signature or not (known and known.has_news)):
            sought = _known_faults(text, subject, signature)
        is_asked_for = bool(group) or expected is not None
        if is_asked_for and not source:
            raise click.UsageError("--expect and --group compare front ends, so they need C++")
        if source and (is_asked_for or not (sought.keys or signature)):
            known = known or Known.of_peers(subject)
            known = known if expected is None else Known(known.behaviours, expected)
            if is_asked_for or known.has_news:
                _end(*_behaviour_step(subject, known, group.upper()), find_fix)
        subject = replace(subject, generates_code=sought.stage == Stage.BACK_END or not sought.keys)
        if lack := _lack(subject, sought):
            raise ToolchainError(f"{lack} beside {path}, or it is older than the rest of the build")
        if source and not subject.implementation.compiler:
            subject, text = _on_borrowed_ir(subject, source, text, sought)
        status, reason = _step(text, subject, sought, signature)
    except (ToolchainError, InfrastructureError) as error:
        status, reason = SKIP, f"skipped: {error}"
    _end(status, reason, find_fix)


def _end(status: int, reason: str, find_fix: bool) -> NoReturn:
    click.echo(reason)
    raise SystemExit(BAD - status if find_fix and status != SKIP else status)


def _behaviour_step(subject: "Subject", known: Known, letter: str) -> tuple[int, str]:
    if not subject.implementation.compiler:
        return SKIP, f"skipped: front ends are compared, and there is no clang beside {subject.implementation.path}"
    has_it, reason = step(subject, known, letter)
    return {True: BAD, False: GOOD, None: SKIP}[has_it], reason


def _stored(case_id: int, options: "Options") -> tuple[str, str, "CppSource | None", Sought, Known | None]:
    """A case's text, pipeline and source, and the faults that its newest failing toolchain shows."""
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


def _lack(subject: "Subject", sought: Sought) -> str:
    """A build that lacks the part in which the fault lies must not pass for one that is right."""
    from triage.running.results import Stage
    from triage.toolchains import launching

    build = subject.implementation
    if subject.source and build.compiler:
        return ""
    if sought.stage == Stage.FRONT_END:
        return "the fault lies in the front end, and there is no clang"
    if sought.stage == Stage.BACK_END and not (build.compiler or launching.back_end_by_hand(build, "2")):
        return "the fault lies in the back end, and there is no llc"
    return ""


def _on_borrowed_ir(subject: "Subject", source: "CppSource", text: str, sought: Sought) -> tuple["Subject", str]:
    """Without a clang of its own, it gets the IR that is known to show the fault."""
    from triage.clang.emitted import for_judging

    click.echo("This build has no clang of its own, so it is given the IR of another.", err=True)
    if sought.emitted:
        return replace(subject, source=None), for_judging(sought.emitted)
    return replace(subject, source=None if source.emitted else source), text


def _step(text: str, subject: "Subject", sought: Sought, signature: str) -> tuple[int, str]:
    """With no fault known, any whose signature has the given text counts."""
    from triage.judging import wording
    from triage.running.results import Outcome, Stage

    wanted = list(sought.keys)
    after_miscompile = any(key.startswith(Outcome.MISCOMPILE) for key in wanted)
    for reader in _in_each_spelling(subject):
        result = reader.run(text, with_oracle=after_miscompile or not wanted)
        if result.outcome is not Outcome.UNREADABLE:
            break
    faults = [fault.key for fault in result.signatures]
    if found := [key for key in faults if key in wanted] if wanted else wording.matching(faults, signature):
        return BAD, f"has the fault: {wording.in_words(found[0])}"
    # Either would hide any fault, so neither may pass for a fix. Whoever names a fault is asking about no other.
    if not signature and any(fault.kind == "unsplit" for fault in result.signatures):
        return BAD, f"does not split the case: {result.message}"
    if not signature and result.outcome is Outcome.UNREADABLE and (peer := _release_that_reads(text, subject)):
        return BAD, f"rejects the case, which {peer} reads: {result.message}"
    if faults:
        name = signature or wording.in_words(wanted[0])
        return SKIP, f"skipped: it fails in another way: {wording.in_words(faults[0])} (looking for: {name})"
    if result.outcome is Outcome.UNSUPPORTED:
        return SKIP, f"skipped: {result.message}"
    if result.outcome is not Outcome.OK:
        return SKIP, f"skipped: it cannot read the case: {result.message}"
    if sought.stage == Stage.BACK_END and not result.generated_code:
        return SKIP, "skipped: the fault lies in the back end, and this build generates no code for the case's target"
    if after_miscompile and result.reason:
        return SKIP, f"skipped: the oracle cannot tell whether it is right: {result.reason}"
    return GOOD, "does not have the fault"


def _is_of_main_branch(subject: "Subject") -> bool:
    """That calls itself N.0.0 from the day that N - 1 branches, long before it reads the IR of N."""
    return subject.implementation.version.startswith(f"{subject.implementation.major}.0.0")


def _in_each_spelling(subject: "Subject") -> Iterator["Subject"]:
    from splitter.releases import OLDEST

    yield subject
    build = subject.implementation
    if _is_of_main_branch(subject) and build.major > OLDEST:
        yield replace(subject, implementation=replace(build, version=str(build.major - 1)))


def _release_that_reads(text: str, subject: "Subject") -> str:
    """A toolchain of the same release gets the same text. The main branch may be half way between two spellings."""
    from triage.running.results import Outcome

    for peer in () if _is_of_main_branch(subject) else subject.peers:
        if peer.major != subject.implementation.major:
            continue
        if replace(subject, implementation=peer).run(text, with_oracle=False).outcome is not Outcome.UNREADABLE:
            return peer.name
    return ""


def _known_faults(text: str, subject: "Subject", signature: str) -> Sought:
    """Those of the newest toolchain that has any. The build under test has no say: it changes with each step."""
    from triage.judging import wording

    own_clang_last = sorted(subject.peers, key=lambda peer: bool(subject.source and peer.compiler))
    for toolchain in reversed(own_clang_last):
        if toolchain.path != subject.implementation.path:
            result = replace(subject, implementation=toolchain).run(text, with_oracle=True)
            if wanted := wording.matching([fault.key for fault in result.signatures], signature):
                return Sought(tuple(wanted), result.stage or "", result.emitted)
    return Sought()
