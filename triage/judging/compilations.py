"""Judges one clang's compilation of one unit, its front end included, here and now."""

from dataclasses import replace

from triage.clang.unit import Unit
from triage.oracle.behaviour.values import SUCCESS, Behaviour, Print
from triage.oracle.verdicts import Verdict
from triage.running.results import Outcome, Signature, Stage
from triage.running.source import CppSource
from triage.sandbox.limits import Limits
from triage.toolchains.implementations import Implementation

from .behaviours import conclude
from .folding import Judgement
from .studying import study
from .subject import Subject


def subject_of(unit: Unit, implementation: Implementation, limits: Limits) -> Subject:
    """All that `clang++ -c` does with the unit's flags. The implementation must have a clang."""
    return Subject(implementation, unit.flags.pipeline, None, limits, (), CppSource(unit), generates_code=True)


def held_to(expected: str, judgement: Judgement, limits: Limits) -> Judgement:
    """For a program that is known to be well defined and to print this. Any other behaviour is the front end's."""
    if judgement.outcome is not Outcome.OK or judgement.verdict is None:
        return judgement
    right = Behaviour.of([Print(expected)], SUCCESS)
    if judgement.verdict.behaviour == right.label:
        return judgement

    found = study(judgement.emitted, limits)
    if found.label == right.label:
        return judgement
    group = conclude([right, found], expected).group_of(found.label)
    if group is None or group.blame is None:
        doubt = f"the expected output could not be checked: {found.doubt or f'it {found.ending}'}"
        return replace(judgement, verdict=Verdict("inconclusive", doubt))
    signature = Signature("miscompile", group.blame.signature)
    return Judgement(Outcome.MISCOMPILE, group.blame.message, (signature,), Stage.FRONT_END, emitted=judgement.emitted)
