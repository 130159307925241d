"""Groups the versions by what their programs do, and says who is wrong, where that can be known. Pure functions.

Nothing is guessed: neither the majority nor the newest version is taken to be right. An expected output decides, and
so does a person's choice. So does an assertion or undefined behaviour that only some versions' programs meet.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import NamedTuple

from triage.oracle.behaviour.values import Behaviour, Misuse, Print, SourceLine, digest_of, tidied
from triage.oracle.interpreter.halts import FAILED_ASSERTION
from triage.sentences import quotation


class Blame(NamedTuple):
    signature: str  # as triage.oracle.signatures has them
    message: str


class Parting(NamedTuple):
    """The first thing that a program does and another does not. `deed` goes on from "it"."""

    deed: str
    at: SourceLine | None = None
    line: int = 0  # of standard output, from 1; 0 if they part elsewhere

    def __str__(self) -> str:
        return f"{self.deed} at {self.at}" if self.at else self.deed


@dataclass(frozen=True)
class Group:
    """Versions whose programs behave alike. `letter` is empty where there is no other group."""

    behaviour: Behaviour
    letter: str = ""
    parting: Parting | None = None
    blame: Blame | None = None


@dataclass(frozen=True)
class Conclusion:
    groups: tuple[Group, ...] = ()
    input_fault: Misuse | None = None

    @property
    def is_undecided(self) -> bool:
        return sum(group.blame is None for group in self.groups) > 1

    def group_of(self, label: str) -> Group | None:
        return next((group for group in self.groups if group.behaviour.label == label), None)


def conclude(behaviours: Sequence[Behaviour], expected: str | None = None, chosen: str = "") -> Conclusion:
    """`behaviours` are those of the front ends, oldest first. `chosen` is the label that someone has called right."""
    by_label = {each.label: each for each in behaviours if each.label}
    known = list((by_label | {each.label: each for each in behaviours if each.label and each.doubt}).values())
    misuses = [each.misuse for each in known if each.misuse]
    if known and len(misuses) == len(known):
        # Undefined behaviours have nothing to be compared by.
        if all(each.author == "user" and each.at == misuses[-1].at for each in misuses):
            return Conclusion(input_fault=misuses[-1])
        if not all(each.author == "compiler" for each in misuses):
            return Conclusion()

    right = next((each for each in known if each.label == chosen), None)
    groups = [Group(each, blame=_blame(each, known, expected, right)) for each in known]
    if len(groups) < 2:
        return Conclusion(tuple(groups))
    # Each is held against one that is not wrong, if there is one.
    by_trust = [group.behaviour for group in sorted(groups, key=lambda group: group.blame is not None)]
    return Conclusion(
        tuple(
            replace(
                group,
                letter=ascii_uppercase[number % len(ascii_uppercase)],
                parting=parting(group.behaviour, next(each for each in by_trust if each is not group.behaviour)),
            )
            for number, group in enumerate(groups)
        )
    )


def _blame(one: Behaviour, known: list[Behaviour], expected: str | None, right: Behaviour | None) -> Blame | None:
    if one is right:
        return None
    misuse, where = one.misuse, f" at {one.ended_at}" if one.ended_at else ""
    has_sound_peer = any(not each.misuse and each.ending != FAILED_ASSERTION for each in known)
    if misuse and misuse.author == "compiler":
        return Blame("front-end/undefined", f"The code that this clang adds {misuse.deed}{where}.")
    if misuse and has_sound_peer and not misuse.is_version_bound:
        message = f"With this clang the program has undefined behaviour, and with others not: it {misuse.deed}{where}."
        return Blame("front-end/undefined", message)
    if one.ending == FAILED_ASSERTION and has_sound_peer:
        return Blame("front-end/assertion", f"With this clang the program {one.ending}{where}, and with others not.")
    if right is not None:
        message = f"The program {parting(one, right)}, where the right one {parting(right, one).deed}."
        return Blame("front-end/other-output", message)
    if expected is not None and not misuse and not one.doubt and not meets(one, expected):
        return Blame("front-end/other-output", f"The program {against_expected(one, expected)}.")
    return None


def meets(behaviour: Behaviour, expected: str) -> bool:
    return behaviour.output_digest == digest_of(expected)


def against_expected(behaviour: Behaviour, expected: str) -> str:
    """It goes on from "the program"."""
    printed = behaviour.printed()
    ours, theirs = tidied(printed).split("\n"), tidied(expected).split("\n")
    number = _agreement(ours, theirs)
    if behaviour.is_cut_short and number >= len(ours) - 1:
        return "prints something else than expected, beyond the part of its output that is kept"
    wanted = quotation(theirs[number]) if any(theirs[number:]) else "nothing more"
    if not any(ours[number:]):
        return f"{Parting(behaviour.ending, behaviour.ended_at)}, where {wanted} is expected"
    blank = next((count for count, line in enumerate(printed.split("\n")) if line.strip()), 0)
    start = sum(len(line) + 1 for line in printed.split("\n")[: blank + number])
    column = _agreement(ours[number], theirs[number]) if number < len(theirs) else 0
    return f"{_printing(behaviour, start + column, errors=False)}, where {wanted} is expected"


def parting(one: Behaviour, other: Behaviour) -> Parting:
    """What `one` does at the first point at which the two differ."""
    for errors in (False, True):
        ours, theirs = one.printed(errors=errors), other.printed(errors=errors)
        offset = _agreement(ours, theirs)
        if (one.is_cut_short and offset == len(ours)) or (other.is_cut_short and offset == len(theirs)):
            return Parting("differs only beyond the part of its output that is kept")
        if offset < len(ours):
            return _printing(one, offset, errors=errors)
        if ours != theirs:
            break
    return Parting(one.ending, one.ended_at)


def _agreement(ours: Sequence[str], theirs: Sequence[str]) -> int:
    """How many characters, or lines, the two start with alike."""
    differences = (number for number, pair in enumerate(zip(ours, theirs, strict=False)) if pair[0] != pair[1])
    return next(differences, min(len(ours), len(theirs)))


def _printing(behaviour: Behaviour, offset: int, *, errors: bool) -> Parting:
    """The whole line that the character is in, since a line is often printed in pieces."""
    text = behaviour.printed(errors=errors)
    line = text[text.rfind("\n", 0, offset) + 1 :].partition("\n")[0]
    source = _print_at([each for each in behaviour.prints if each.is_error == errors], offset)
    if errors:
        return Parting(f"prints {quotation(line)} to standard error", source.at)
    return Parting(f"prints {quotation(line)}", source.at, text.count("\n", 0, offset) + 1)


def _print_at(prints: list[Print], offset: int) -> Print:
    for each in prints:
        offset -= len(each.text)
        if offset < 0:
            return each
    return prints[-1]
