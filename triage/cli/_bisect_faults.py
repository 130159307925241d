"""A step of `git bisect run` that looks for a fault by its signature."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import click

from splitter.releases import OLDEST
from triage.clang.emitted import for_judging
from triage.judging import Subject, wording
from triage.running.results import LEFT_UNSPLIT, Outcome, Stage
from triage.running.source import CppSource
from triage.toolchains import launching


class Sought(NamedTuple):
    """The faults to look for, by the keys of their signatures, as a toolchain showed them."""

    keys: tuple[str, ...] = ()
    stage: str = ""
    emitted: str = ""  # by its clang


def lack(subject: Subject, sought: Sought) -> str:
    """A build that lacks the part in which the fault lies must not pass for one that is right."""
    build = subject.implementation
    if subject.source and build.compiler:
        return ""
    if sought.stage == Stage.FRONT_END:
        return "the fault lies in the front end, and there is no clang"
    if sought.stage == Stage.BACK_END and not (build.compiler or launching.back_end_by_hand(build, "2")):
        return "the fault lies in the back end, and there is no llc"
    return ""


def on_borrowed_ir(subject: Subject, source: CppSource, text: str, sought: Sought) -> tuple[Subject, str]:
    """Without a clang of its own, it gets the IR that is known to show the fault."""
    click.echo("This build has no clang of its own, so it is given the IR of another.", err=True)
    if sought.emitted:
        return replace(subject, source=None), for_judging(sought.emitted)
    return replace(subject, source=None if source.emitted else source), text


def step(text: str, subject: Subject, sought: Sought, signature: str) -> tuple[bool | None, str]:
    """Whether the build has the fault, or None if it cannot be told; and why.

    With no fault known, any whose signature has the given text counts.
    """
    wanted = list(sought.keys)
    after_miscompile = any(key.startswith(Outcome.MISCOMPILE) for key in wanted)
    for reader in _in_each_spelling(subject):
        result = reader.run(text, with_oracle=after_miscompile or not wanted)
        if result.outcome is not Outcome.UNREADABLE:
            break
    faults = [fault.key for fault in result.signatures]
    if found := [key for key in faults if key in wanted] if wanted else wording.matching(faults, signature):
        return True, f"has the fault: {wording.in_words(found[0])}"
    # Either would hide any fault, so neither may pass for a fix. Whoever names a fault is asking about no other.
    if not signature and LEFT_UNSPLIT.key in faults:
        return True, f"does not split the case: {result.message}"
    if not signature and result.outcome is Outcome.UNREADABLE and (peer := _release_that_reads(text, subject)):
        return True, f"rejects the case, which {peer} reads: {result.message}"
    if faults:
        name = signature or wording.in_words(wanted[0])
        return None, f"skipped: it fails in another way: {wording.in_words(faults[0])} (looking for: {name})"
    if result.outcome is Outcome.UNSUPPORTED:
        return None, f"skipped: {result.message}"
    if result.outcome is not Outcome.OK:
        return None, f"skipped: it cannot read the case: {result.message}"
    if sought.stage == Stage.BACK_END and not result.generated_code:
        return None, "skipped: the fault lies in the back end, and this build generates no code for the case's target"
    if after_miscompile and result.reason:
        return None, f"skipped: the oracle cannot tell whether it is right: {result.reason}"
    return False, "does not have the fault"


def _is_of_main_branch(subject: Subject) -> bool:
    """That calls itself N.0.0 from the day that N - 1 branches, long before it reads the IR of N."""
    return subject.implementation.version.startswith(f"{subject.implementation.major}.0.0")


def _in_each_spelling(subject: Subject) -> Iterator[Subject]:
    yield subject
    build = subject.implementation
    if _is_of_main_branch(subject) and build.major > OLDEST:
        yield replace(subject, implementation=replace(build, version=str(build.major - 1)))


def _release_that_reads(text: str, subject: Subject) -> str:
    """A toolchain of the same release gets the same text. The main branch may be half way between two spellings."""
    for peer in () if _is_of_main_branch(subject) else subject.peers:
        if peer.major != subject.implementation.major:
            continue
        if replace(subject, implementation=peer).run(text, with_oracle=False).outcome is not Outcome.UNREADABLE:
            return peer.name
    return ""


def known_faults(text: str, subject: Subject, signature: str) -> Sought:
    """Those of the newest toolchain that has any. The build under test has no say: it changes with each step."""
    own_clang_last = sorted(subject.peers, key=lambda peer: bool(subject.source and peer.compiler))
    for toolchain in reversed(own_clang_last):
        if toolchain.path != subject.implementation.path:
            result = replace(subject, implementation=toolchain).run(text, with_oracle=True)
            if wanted := wording.matching([fault.key for fault in result.signatures], signature):
                return Sought(tuple(wanted), result.stage or "", result.emitted)
    return Sought()
