"""`corotriage bisect-step`: one step of `git bisect run` over LLVM."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from ._files import intake_options, read_report

if TYPE_CHECKING:
    from triage.intake import Options
    from triage.toolchains.implementations import Implementation
    from triage.toolchains.registry import Registry

GOOD, BAD, SKIP = 0, 1, 125
MISCOMPILE = "miscompile: "


class Observation(NamedTuple):
    faults: list[str]  # the keys of the signatures that a build shows
    unreadable: str = ""
    doubt: str = ""  # why the oracle could not confirm a valid output


@click.command()
@click.argument("case")
@click.option("--opt", "path", required=True, type=click.Path(path_type=Path), help="The opt that was just built.")
@click.option("--signature", default="", metavar="TEXT", help="Look for the fault whose signature has this text.")
@click.option("--find-fix", is_flag=True, help="Swap 0 and 1, to find the commit that fixed the fault.")
@intake_options
def command(case: str, path: Path, signature: str, find_fix: bool, options: "Options") -> None:
    """Tell `git bisect run` whether an opt has a case's fault.

    CASE is a stored case's id, or a file. Its fault is the one that its newest failing toolchain shows.
    Exits 1 if the opt has that fault and 0 if it handles the case. If the opt is missing, cannot read the
    case or fails in another way, exits 125, and git skips the commit.
    """
    from triage.toolchains.errors import InfrastructureError, ToolchainError
    from triage.toolchains.registry import Registry, default_folder

    registry = Registry(default_folder())
    if case.isdecimal():
        from ._store import stored_case

        text, passes, wanted = stored_case(int(case))
    else:
        report = read_report(Path(case), options)
        text, passes, wanted = report.text, report.passes, []
    try:
        candidate = registry.inspect("opt", path)
        wanted = [key for key in wanted if signature in key] or _known_faults(
            text, passes, registry, candidate, signature
        )
        status, reason = _step(text, passes, candidate, wanted, signature)
    except (ToolchainError, InfrastructureError) as error:
        status, reason = SKIP, f"skipped: {error}"
    click.echo(reason)
    raise SystemExit(BAD - status if find_fix and status != SKIP else status)


def _step(text: str, passes: str, candidate: "Implementation", wanted: list[str], signature: str) -> tuple[int, str]:
    """With no fault known and no text given, any fault counts."""
    after_miscompile = any(key.startswith(MISCOMPILE) for key in wanted)
    seen = _observe(text, passes, candidate, with_oracle=after_miscompile or not wanted)
    if found := [key for key in seen.faults if (key in wanted if wanted else signature in key)]:
        return BAD, f"has the fault: {found[0]}"
    if seen.faults:
        return SKIP, f"skipped: it fails in another way: {seen.faults[0]} (looking for: {signature or wanted[0]})"
    if seen.unreadable:
        return SKIP, f"skipped: it cannot read the case: {seen.unreadable}"
    if seen.doubt and after_miscompile:
        return SKIP, f"skipped: {seen.doubt}"
    return GOOD, "does not have the fault"


def _known_faults(
    text: str, passes: str, registry: "Registry", candidate: "Implementation", signature: str
) -> list[str]:
    """Those of the newest toolchain that has any. The build under test has no say: it changes with each step."""
    for toolchain in reversed(registry.toolchains()):
        if toolchain.path != candidate.path:
            faults = _observe(text, passes, toolchain, with_oracle=True).faults
            if wanted := [key for key in faults if signature in key]:
                return wanted
    return []


def _observe(text: str, passes: str, toolchain: "Implementation", with_oracle: bool) -> Observation:
    from splitter.ir.errors import IRError
    from triage.oracle import check
    from triage.toolchains import children, runner
    from triage.toolchains.errors import ChildError
    from triage.toolchains.limits import from_environment
    from triage.toolchains.results import Outcome

    limits = from_environment()
    result = runner.run(text, passes, toolchain, limits, brief=True)
    if result.outcome is not Outcome.OK:
        return Observation([signature.key for signature in result.signatures], result.message)
    doubt = ""
    for pair in result.pairs if with_oracle else ():
        try:
            verdict = children.call(check, pair.before, pair.after, limits=limits)
        except (ChildError, IRError) as error:
            doubt = f"the oracle gave up: {error}"
            continue
        if verdict.verdict == "different":
            return Observation([MISCOMPILE + verdict.signature])
        if verdict.verdict == "inconclusive":
            doubt = f"the oracle cannot tell: {verdict.message}"
    return Observation([], doubt=doubt)
