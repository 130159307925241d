"""Where LLVM or C allows more than one result.

A run takes the usual one, and notes that it had a choice. A difference may rest on a freedom only if the input,
run again with other results, changes in the same place.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from random import Random

from .data import Datum

#: Two choices that are both changed may cancel out, so some attempts change them at random.
_MIXED_ATTEMPTS = 4


@dataclass(frozen=True)
class Leeway:
    """One attempt to take other results wherever one freedom allows. `freedom` goes on from "depends on"."""

    freedom: str
    attempt: int = 0


UNDEFINED_BITS = "the bits that an undefined value turns out to have"
#: No freedom of a compiler, so it excuses no difference. But an expected output has come from another machine.
THE_MACHINE = "the clock or the number of processors"
#: Holds the module to every promise that it makes. That is slow, so it waits until there is a difference to explain.
PEDANTIC = Leeway("a promise to the optimiser that it does not keep, or on whether two objects share an address")


class Freedoms:
    def __init__(self, leeway: Leeway | None) -> None:
        self._leeway = leeway
        self._random: Random | None = None
        #: Those that the run has met, each with the most other results that it allowed.
        self.met: dict[str, int] = {}

    def is_settled(self, freedom: str) -> bool:
        """Whether it has been met and the run takes the usual result, so that the others need not be worked out."""
        return freedom in self.met and (self._leeway is None or self._leeway.freedom != freedom)

    def choose(self, freedom: str, usual: Datum, *others: Datum) -> Datum:
        if len(others) > self.met.get(freedom, 0):
            self.met[freedom] = len(others)
        leeway = self._leeway
        if leeway is None or leeway.freedom != freedom:
            return usual
        if leeway.attempt < len(others):
            return others[leeway.attempt]
        self._random = self._random or Random(leeway.attempt)
        return self._random.choice((usual, *others))


def leeways(met: Mapping[str, int], is_optimised: bool) -> Iterator[Leeway]:
    """The runs that show what rests on the freedoms that one run has met. Splitting alone takes only one."""
    for freedom, count in met.items():
        if (is_optimised and freedom != THE_MACHINE) or freedom == UNDEFINED_BITS:
            yield from (Leeway(freedom, attempt) for attempt in range(count + _MIXED_ATTEMPTS))
