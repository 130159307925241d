"""Running a registered test, and the few functions of doctest, Catch2 and GoogleTest that decide what it does.

Their other functions only report. They stay unknown, so that all that an assertion hands them is compared.
"""

from collections import Counter

from ..data import Datum
from ..halts import NotModelled
from ..processor import Processor
from ..threads import Thrown
from . import exceptions
from .model import Declined, Model, succeed
from .objects import Static, View, address_of, call

RUN_FUNCTION, RUN_FIXTURE = "oracle.run_test", "oracle.run_fixture"

_ZEROS = "test.zeros"
_DELETE, _SET_UP, _TEAR_DOWN, _BODY = range(1, 5)
_MOST_PASSES = 1000

Path = tuple[int, ...]


class _Sections:
    """A test with sections is run once for each innermost one. A section is known by its place among its siblings."""

    def __init__(self) -> None:
        self.is_in_test = False
        self.finished: set[Path] = set()
        self.start_pass()

    def start_pass(self) -> None:
        self.has_skipped = self._has_left = False
        self._path: Path = ()
        self._met: Counter[Path] = Counter()
        #: The addresses of those that are being run.
        self.entered: set[int] = set()

    def meet(self, address: int) -> None:
        self._met[self._path] += 1
        path = (*self._path, self._met[self._path])
        if path not in self.finished and self._has_left:
            self.has_skipped = True
        elif path not in self.finished:
            self._path = path
            self.entered.add(address)

    def leave(self, address: int) -> None:
        if address in self.entered:
            self.entered.remove(address)
            if not self.has_skipped:
                self.finished.add(self._path)
            self._path, self._has_left = self._path[:-1], True


def _sections(processor: Processor) -> _Sections:
    sections = processor.state_of(_Sections)
    if not sections.is_in_test:
        raise Declined
    return sections


def _surviving(processor: Processor, function: Datum, argument: Datum) -> None:
    try:
        call(processor, function, argument)
    except Thrown as thrown:
        processor.world.output("the test runner", b"a test has thrown")
        exceptions.swallow(processor, thrown)


def _run_function(processor: Processor, function: Datum) -> None:
    """The argument is for a lambda in a std::function. Any other test ignores it."""
    sections = processor.state_of(_Sections)
    sections.is_in_test, sections.finished = True, set()
    for _ in range(_MOST_PASSES):
        sections.start_pass()
        _surviving(processor, function, address_of(processor, _ZEROS))
        if not sections.has_skipped:
            return
    raise NotModelled("a test with this many sections")


def _run_fixture(processor: Processor, factory: Datum) -> None:
    fixture = View(processor, call(processor, factory, address_of(processor, _ZEROS)))
    for slot in (_SET_UP, _BODY, _TEAR_DOWN, _DELETE):
        _surviving(processor, fixture.virtual(slot), fixture.address)


def _assertion(is_met: bool) -> Model:
    return lambda processor, result: View(processor, result).fill(int(is_met), 0)


_SUBCASE, _SECTION = "7doctest6detail7Subcase", "5Catch7Section"
_OPENINGS = (
    f"{_SUBCASE}C1ERKNS_6StringEPKci",
    *(
        f"{_SECTION}C1E{rest}"
        for rest in ("RKNS_11SectionInfoE", "ONS_11SectionInfoE", "RKNS_14SourceLineInfoENS_9StringRefEPKc")
    ),
)

MODELS: dict[str, Model] = {
    RUN_FUNCTION: _run_function,
    RUN_FIXTURE: _run_fixture,
    **{f"_ZN{name}": lambda processor, section, *ignored: _sections(processor).meet(section) for name in _OPENINGS},
    **{
        f"_ZN{name}D1Ev": lambda processor, section: _sections(processor).leave(section)
        for name in (_SUBCASE, _SECTION)
    },
    **{
        f"_ZNK{name}cvbEv": lambda processor, section: int(section in _sections(processor).entered)
        for name in (_SUBCASE, _SECTION)
    },
    "_ZN7doctest17getContextOptionsEv": lambda processor: address_of(processor, _ZEROS),
    # These say whether to stop in a debugger.
    **{
        f"_ZN7doctest6detail{name}Ev": succeed
        for name in ("16isDebuggerActive", "13ResultBuilder3log", "14MessageBuilder3log")
    },
    "_ZNK5Catch16AssertionHandler11allowThrowsEv": lambda processor, handler: 1,
    "_ZN7testing16AssertionSuccessEv": _assertion(is_met=True),
    "_ZN7testing16AssertionFailureEv": _assertion(is_met=False),
    "_ZN7testing8internal10AlwaysTrueEv": lambda processor: 1,
    "_ZN7testing8internal6IsTrueEb": lambda processor, condition: condition,
}
STATICS = {_ZEROS: Static([bytes(512)])}
