"""The fault that a reduction of C++ keeps, and the cheapest test of whether a unit still shows it.

A witness is another version that gets the original right. It has to get each step right too.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from splitter.ir.errors import IRError
from triage import oracle
from triage.clang import compiling, emitted
from triage.clang.unit import Unit
from triage.judging import Judgement, Subject, study
from triage.judging.behaviours import conclude, meets
from triage.judging.wording import CHANGE_OF_BEHAVIOUR, in_words
from triage.oracle.behaviour.values import UNDEFINED, Behaviour
from triage.reduce.fault import DoesNotFail, chosen_signature, few_steps, first_run, why_nothing_fails, with_steps
from triage.running.diagnostics import outcomes
from triage.running.implementations.clang import TO_OBJECT
from triage.running.results import Outcome, Signature, Stage
from triage.running.source import CppSource
from triage.sandbox import children
from triage.sandbox.errors import ChildError
from triage.sandbox.processes import Finished

STOP_AT_ERROR = "-ferror-limit=1"
SYNTAX_ONLY = ("-fsyntax-only", STOP_AT_ERROR)
FEWEST_STEPS = 25_000


@dataclass(frozen=True)
class Wanted:
    """Which fault to keep. `signature` is text that it has; the rest say what is right, for a change of behaviour."""

    signature: str = ""
    expected: str | None = None
    chosen: str = ""  # the label of the right behaviour
    against: str = ""  # the name of the toolchain to differ from


@dataclass
class KeptSourceFault(ABC):
    subject: Subject
    original: Unit
    signature: Signature
    witness: Subject | None = None
    is_run: bool = False  # whether it takes running `main` to see it

    @abstractmethod
    def is_shown_by(self, unit: Unit, *, may_change_behaviour: bool) -> bool: ...

    def seek_witness(self, unit: Unit) -> None:
        """It takes a run on each other version, so it waits until the unit has lost its bulk."""
        self.witness = self.witness or next((each for each in _others(self.subject) if self._spares(each, unit)), None)

    def _spares(self, other: Subject, unit: Unit) -> bool:
        return False

    def right_output(self, unit: Unit) -> str | None:
        """What the unit should print, where nothing else would tell that its version is wrong."""
        return None


@dataclass
class Failure(KeptSourceFault):
    """A crash, a fatal error, invalid output or a limit."""

    known: frozenset[Signature] = frozenset()
    is_in_front_end: bool = False
    #: Whether `clang++ -c` shows it, so that a trial is one process.
    is_direct: bool = False
    errors: frozenset[str] = frozenset()  # that clang reports before it fails on the original
    #: A clang that fails in its front end has not seen the rest of the source. This one reads all of the original.
    reader: Subject | None = None

    def is_shown_by(self, unit: Unit, *, may_change_behaviour: bool) -> bool:
        if self.is_direct:
            finished = _compile(self.subject, unit, *TO_OBJECT, *[STOP_AT_ERROR] * (not self.errors))
            found = _signatures(self.subject, finished) if _errors(finished) <= self.errors else ()
        else:
            found = _run(self.subject, unit, with_oracle=False).signatures
        if self.signature not in found or not self.known.issuperset(found):
            return False
        if self.witness and not self._spares(self.witness, unit):
            return False
        if self.reader and not self.witness and not _compile(self.reader, unit, *SYNTAX_ONLY).succeeded:
            return False
        undefined = self._undefined_in(unit) if may_change_behaviour else set()
        return not undefined or undefined <= self._undefined_before

    def _spares(self, other: Subject, unit: Unit) -> bool:
        if self.is_direct:
            return _compile(other, unit, *TO_OBJECT).succeeded
        return _run(other, unit, with_oracle=False).outcome is Outcome.OK

    def _undefined_in(self, unit: Unit) -> set[str]:
        emitter = self.witness if self.is_in_front_end else self.subject
        finished = _compile(emitter, unit, *compiling.FRONT_END_ONLY) if emitter else None
        if finished is None or not finished.succeeded:
            return set()
        module = emitted.for_judging(finished.stdout)
        try:
            return set(children.call(oracle.undefined_behaviour, module, limits=self.subject.limits))
        except (IRError, ChildError):
            return {"it cannot be judged"}

    @cached_property
    def _undefined_before(self) -> set[str]:
        return self._undefined_in(self.original)


@dataclass
class Miscompile(KeptSourceFault):
    """The passes change what the front end's module does."""

    #: Whether the two part where the source prints. If so they have to go on doing so, or no run by hand would show it.
    is_printed: bool = False

    def is_shown_by(self, unit: Unit, *, may_change_behaviour: bool) -> bool:
        result = _run(self.subject, unit, with_oracle=True)
        if self.signature not in result.signatures or (self.is_run and not _starts_at_main(result)):
            return False
        if self.is_printed and not _parts_at_print(result):
            return False
        if self.witness is None:
            return not (self.is_run and may_change_behaviour) or _runs_soundly(result, self.subject)
        return self._spares(self.witness, unit)

    def _spares(self, other: Subject, unit: Unit) -> bool:
        seen = _run(other, unit, with_oracle=True)
        label = seen.verdict.behaviour if seen.verdict else ""
        return seen.is_right and (not self.is_run or (label != "" and not label.startswith(UNDEFINED)))


@dataclass
class OtherBehaviour(KeptSourceFault):
    """The front end's module does something else than the witness's, or what clang adds to it is undefined."""

    misuse: tuple[str, str] | None = None  # its kind and its author

    def is_shown_by(self, unit: Unit, *, may_change_behaviour: bool) -> bool:
        own = _behaviour(self.subject, unit)
        if not own.label or own.doubt or _misuse_in(own) != self.misuse:
            return False
        if self.witness is None:
            return True
        other = _behaviour(self.witness, unit)
        if self.signature == CHANGE_OF_BEHAVIOUR or self.misuse:
            return _is_defined(other) and other.label != own.label
        return _is_defined(other) and _blame(own, [other], other.printed()) == self.signature

    def right_output(self, unit: Unit) -> str | None:
        if self.witness is None or self.signature.text != "front-end/other-output":
            return None
        return _behaviour(self.witness, unit).printed()


def find_fault(subject: Subject, unit: Unit, wanted: Wanted) -> KeptSourceFault:
    """Raises DoesNotFail."""
    name = subject.implementation.name
    if subject.implementation.compiler is None:
        raise DoesNotFail(f"{name} has no clang, so only the IR can be reduced on it", Outcome.UNSUPPORTED)
    subject, result = first_run(replace(subject, source=CppSource(unit)), "")
    signature = chosen_signature(result, wanted.signature)
    if signature is None or wanted.against:
        if fault := _other_behaviour(subject, unit, wanted):
            return _with_few_steps(fault)
        raise why_nothing_fails(name, result, wanted.signature)
    if result.outcome is not Outcome.MISCOMPILE:
        return _failure(subject, unit, signature, result)

    unplaced = replace(subject, places_miscompiles=False)
    if signature in _run(unplaced, unit, with_oracle=True).signatures:
        subject = unplaced
    is_run = _starts_at_main(result) and _runs_soundly(result, subject)
    is_printed = is_run and _parts_at_print(result)
    return _with_few_steps(Miscompile(subject, unit, signature, is_run=is_run, is_printed=is_printed))


def _with_few_steps(fault: KeptSourceFault) -> KeptSourceFault:
    def within(steps: int) -> KeptSourceFault:
        subject = with_steps(fault.subject, steps)
        return replace(fault, subject=subject, witness=fault.witness and replace(fault.witness, limits=subject.limits))

    def is_enough(steps: int) -> bool:
        return within(steps).is_shown_by(fault.original, may_change_behaviour=True)

    return within(few_steps(fault.subject, is_enough, FEWEST_STEPS))


def _failure(subject: Subject, unit: Unit, signature: Signature, result: Judgement) -> Failure:
    fault = Failure(subject, unit, signature, known=frozenset(result.signatures))
    fault.is_in_front_end = result.stage is Stage.FRONT_END
    if subject.passes == unit.flags.pipeline and not result.outcome.is_limit:
        finished = _compile(subject, unit, *TO_OBJECT)
        fault.is_direct, fault.errors = signature in _signatures(subject, finished), _errors(finished)
    if fault.is_in_front_end:
        readers = (each for each in (subject, *_others(subject)) if _compile(each, unit, *SYNTAX_ONLY).succeeded)
        fault.reader = next(readers, None)
    return fault


def _other_behaviour(subject: Subject, unit: Unit, wanted: Wanted) -> OtherBehaviour | None:
    own = _behaviour(subject, unit)
    if not own.label or own.doubt:
        return None
    if not (own.misuse or wanted.against) and wanted.expected is not None and meets(own, wanted.expected):
        return None

    witness, right = None, []
    for other in _others(subject, wanted.against):
        found = _behaviour(other, unit)
        is_right = meets(found, wanted.expected) if wanted.expected is not None else wanted.chosen in ("", found.label)
        if _is_defined(found) and found.label != own.label and (is_right or wanted.against):
            witness, right = other, [found]
            break
    blame = _blame(own, right, wanted.expected, wanted.chosen)
    if witness is None and not (blame and own.misuse):
        if blame:
            name = subject.implementation.name
            why = "no other clang here does, and the expected output holds only for the source as it is"
            raise DoesNotFail(f"on {name} it does not print what is expected, but {why}", Outcome.MISCOMPILE)
        return None

    for signature in filter(None, (blame, CHANGE_OF_BEHAVIOUR if witness else None)):
        if wanted.signature.strip().casefold() in f"{signature.key}\n{in_words(signature.key)}".casefold():
            return OtherBehaviour(subject, unit, signature, witness, is_run=True, misuse=_misuse_in(own))
    return None


def _others(subject: Subject, name: str = "") -> Iterator[Subject]:
    """The other toolchains that have a clang, as a witness is sought among them; or the one of this name."""
    for peer in subject.peers if name else subject.nearest_first():
        if peer.compiler and name in ("", peer.name):
            yield replace(subject, implementation=peer, places_miscompiles=False)


def _run(subject: Subject, unit: Unit, *, with_oracle: bool) -> Judgement:
    return replace(subject, source=CppSource(unit)).run("", with_oracle=with_oracle)


def _compile(subject: Subject, unit: Unit, *action: str) -> Finished:
    assert subject.implementation.compiler
    return outcomes.as_opt_ends(compiling.run(unit, subject.implementation.compiler, action, subject.limits))


def _signatures(subject: Subject, finished: Finished) -> tuple[Signature, ...]:
    return () if finished.succeeded else outcomes.of_failed_process(finished, subject.limits).signatures


def _errors(finished: Finished) -> frozenset[str]:
    return frozenset(error["text"] for error in compiling.ERROR.finditer(finished.stderr) if error["path"])


def _behaviour(subject: Subject, unit: Unit) -> Behaviour:
    return replace(subject, source=CppSource(unit)).behaviour()


def _blame(own: Behaviour, others: list[Behaviour], expected: str | None, chosen: str = "") -> Signature | None:
    group = conclude([*others, own], expected, chosen).group_of(own.label)
    return Signature("miscompile", group.blame.signature) if group and group.blame else None


def _misuse_in(behaviour: Behaviour) -> tuple[str, str] | None:
    return (behaviour.misuse.kind, behaviour.misuse.author) if behaviour.misuse else None


def _is_defined(behaviour: Behaviour) -> bool:
    return bool(behaviour.label) and not (behaviour.misuse or behaviour.doubt)


def _runs_soundly(result: Judgement, subject: Subject) -> bool:
    behaviour = study(result.emitted, subject.limits)
    return bool(behaviour.label) and not behaviour.misuse


def _starts_at_main(result: Judgement) -> bool:
    example = result.verdict.counterexample if result.verdict else None
    return example is not None and example.entry.startswith("@main(")


def _parts_at_print(result: Judgement) -> bool:
    example = result.verdict.counterexample if result.verdict else None
    return example is not None and example.expects_print
