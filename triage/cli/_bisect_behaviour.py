"""A step of `git bisect run` that looks for a change in what a front end makes the program do."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import click

from triage.judging import Subject
from triage.judging.behaviours import conclude, meets
from triage.oracle.behaviour.values import Behaviour

if TYPE_CHECKING:
    from triage.cases.models import Case


@dataclass(frozen=True)
class Known:
    """What the releases' programs do, oldest first, and what someone has said is right."""

    behaviours: tuple[Behaviour, ...] = ()
    expected: str | None = None
    chosen: str = ""

    @classmethod
    def of_case(cls, case: "Case") -> "Known":
        from triage.cases.models import Review

        review = Review.objects.filter(case=case, is_of_front_ends=True).first()
        return cls(tuple(review.behaviours.values()), review.expected, review.chosen) if review else cls()

    @classmethod
    def of_peers(cls, subject: Subject) -> "Known":
        """The build under test has no say: it changes with each step."""
        peers = [peer for peer in subject.peers if peer.compiler and peer.path != subject.implementation.path]
        return cls(tuple(replace(subject, implementation=peer).behaviour() for peer in peers))

    @property
    def has_news(self) -> bool:
        groups = conclude(self.behaviours, self.expected, self.chosen).groups
        return len(groups) > 1 or any(group.blame for group in groups)


def step(subject: Subject, known: Known, letter: str) -> tuple[bool | None, str]:
    """Whether the build has the behaviour that is sought, or None if it cannot be told; and why.

    That is the group with this letter, or else any that is wrong, or else any but the oldest.
    """
    if not subject.implementation.compiler:
        return None, f"skipped: front ends are compared, and there is no clang beside {subject.implementation.path}"
    groups = conclude(known.behaviours, known.expected, known.chosen).groups
    if letter and letter not in (group.letter for group in groups):
        raise click.UsageError(f"the versions' programs have no behaviour {letter}")
    found = subject.behaviour()
    if not found.label:
        return None, f"skipped: what its program does is not known: {found.doubt}"

    own = conclude([*known.behaviours, found], known.expected, known.chosen).group_of(found.label)
    is_new = all(group.behaviour.label != found.label for group in groups)
    if own and own.blame and not letter and (not is_new or known.expected is not None):
        return True, f"has the fault: {own.blame.message}"
    is_as_expected = known.expected is not None and not found.misuse and meets(found, known.expected)
    if own and is_as_expected and not (letter or own.blame):
        return False, "does not have the fault"
    if own is None or is_new:
        return None, f"skipped: its program behaves like no other version's: it {own.parting if own else found.ending}"
    if not letter and any(group.blame for group in groups):
        return False, "does not have the fault"
    if not own.letter:
        return None, f"skipped: it cannot be told whether its program is right: {found.doubt}"
    is_sought = own.letter == letter if letter else own.letter != groups[0].letter
    return is_sought, f"has behaviour {own.letter}: its program {own.parting}"
