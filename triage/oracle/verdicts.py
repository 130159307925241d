"""What the oracle answers. Plain values, which travel as JSON."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

Answer = Literal["same", "different", "inconclusive"]
Side = Literal["before", "after"]
#: The note of a place whose call has led to the place before it.
CALLED_FROM = "called from here"


class Gap(StrEnum):
    """Why the oracle cannot tell."""

    UNDEFINED_INPUT = "undefined-input"
    NOT_MODELLED = "not-modelled"
    OUT_OF_STEPS = "out-of-steps"
    DEADLOCK = "deadlock"
    NOTHING_TO_RUN = "nothing-to-run"
    SUSPEND_NOT_REACHED = "suspend-not-reached"
    NEVER_RESUMED = "never-resumed"
    #: The two differ, in a way that the input may leave open.
    FREEDOM = "freedom"
    EARLY_ADDRESS = "early-address"
    UNCHECKED_PROMISE = "unchecked-promise"


@dataclass(frozen=True)
class Place:
    """A line of one of the two modules, and what happens there, such as "the local is made here"."""

    side: Side
    line: int
    function: str
    note: str


@dataclass(frozen=True)
class Counterexample:
    """One run on which the two modules part.

    `entry` is the call that starts it, such as `@main()` or `@f(7, an object)`, and `steps` are what is then done:
    "start", "resume", "destroy" and the like. `agreed` holds the last few events that both modules had.
    `expected` is the input's next event, and `actual` is what the output does in its place.
    """

    entry: str
    steps: tuple[str, ...]
    agreed: tuple[str, ...]
    expected: str
    actual: str
    cause: str
    places: tuple[Place, ...]
    expects_print: bool = False  # whether the input's next event prints


@dataclass(frozen=True)
class Coverage:
    """How much of one coroutine of the input was reached by runs on which the two modules agreed."""

    function: str
    suspends: int
    suspends_reached: int
    blocks: int
    blocks_reached: int


@dataclass(frozen=True)
class Verdict:
    """`message` is one line: what was covered, what differs, or why the oracle cannot tell.

    `signature` and `counterexample` come with `different` alone. The signature is the id of the cause, which one
    fault keeps across cases and versions; `title_of` puts it into words. `gap` comes with `inconclusive` alone.
    `reasons` tell of all that could not be judged, whatever the verdict. Unless it is `different`, `behaviour` is a
    label for what the input's `main` did, or empty if that is not known.
    """

    verdict: Answer
    message: str
    signature: str = ""
    counterexample: Counterexample | None = None
    runs: int = 0
    coverage: tuple[Coverage, ...] = ()
    reasons: tuple[str, ...] = ()
    gap: Gap | None = None
    behaviour: str = ""
