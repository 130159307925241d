"""Compares and explains the outputs of runs: in a child when first asked, and from the database after that."""

import hashlib
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar, get_type_hints

import msgspec
from django.db import IntegrityError

from splitter.releases import NEWEST_SPELLING, OLDEST, SPLITTER_SPELLING
from triage.cases.history import code
from triage.cases.models import CachedAnswer, Run
from triage.cases.storage.chunks import chunks
from triage.cases.work import on_demand
from triage.compare import Comparison, are_same, compare
from triage.compare.faults.explaining import FailureExplanation, explain, is_explicable
from triage.compare.raw import raw_stretches
from triage.compare.results import Stretch
from triage.outputs.frames import UNTYPED_FRAMES_SINCE
from triage.running.results import VerifierFailure
from triage.sandbox import children

T = TypeVar("T")


@dataclass(frozen=True)
class Question(Generic[T]):
    """`function`, given the outputs of `runs` and then `arguments`. The runs are of one case and have outputs."""

    function: Callable[..., T]
    runs: Sequence[Run]
    arguments: Sequence[object] = ()
    with_input_of: Run | None = None  # what that run was given comes last

    def kept(self) -> T | None:
        return kept_answers([self])[0]

    def answer(self) -> T:
        """Raises what `children.call` raises, and Busy."""
        answer = self.kept()
        if answer is None:
            outputs = [run.output.text for run in self.runs if run.output]
            given = [run.input.text for run in [self.with_input_of] if run and run.input]
            with on_demand.ANALYSES.turn():
                answer = children.call(self.function, *outputs, *self.arguments, *given)
            self.keep(answer)
        return answer

    def keep(self, answer: T) -> None:
        fields = {"basis": self.basis, "data": zlib.compress(msgspec.json.encode(answer), 1)}
        with suppress(IntegrityError):  # the case has been deleted meanwhile
            CachedAnswer.objects.update_or_create(case_id=self.runs[0].case_id, question=self.key, defaults=fields)

    @property
    def key(self) -> str:
        return _hash(self.function.__name__, [run.implementation_id for run in self.runs], self.arguments)

    @property
    def basis(self) -> str:
        return _hash([run.output_id for run in self.runs], code.fingerprint(self.function.__module__))


def kept_answers(questions: Sequence[Question[T]]) -> list[T | None]:
    """With one query for each few hundred."""
    answers: list[T | None] = []
    for some in chunks(questions):
        asked = [(each.runs[0].case_id, each.key, each.basis) for each in some]
        rows = CachedAnswer.objects.filter(
            case_id__in={key[0] for key in asked}, question__in={key[1] for key in asked}
        )
        found = {tuple(key): data for *key, data in rows.values_list("case_id", "question", "basis", "data")}
        for question, key in zip(some, asked, strict=True):
            answers.append(_decoded(question.function, found[key]) if key in found else None)
    return answers


def _decoded(function: Callable[..., T], data: bytes | memoryview) -> T:
    answer: T = msgspec.json.decode(zlib.decompress(data), type=get_type_hints(function)["return"])
    return answer


def _hash(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()


def comparison(a: Run, b: Run) -> Question[Comparison]:
    version = min(spelling_of(a), spelling_of(b))
    untyped = next((run for run in (a, b) if run.implementation.major >= UNTYPED_FRAMES_SINCE), None)
    return Question(compare, (a, b), (a.implementation.name, b.implementation.name, version), untyped)


def sameness(a: Run, b: Run) -> Question[bool]:
    """What their comparison says, in a word."""
    return Question(are_same, sorted((a, b), key=lambda run: run.pk), (min(spelling_of(a), spelling_of(b)),))


def spelling_of(run: Run) -> int:
    """The newest in which its output can be compared in full."""
    return max(OLDEST, min(run.implementation.major or SPLITTER_SPELLING, NEWEST_SPELLING))


def raw_diff(a: Run, b: Run) -> Question[list[Stretch]]:
    return Question(raw_stretches, (a, b))


def explicable_failures(run: Run) -> list[VerifierFailure]:
    """One for each message and function."""
    return [failure for failure in run.details.failures if is_explicable(failure) and run.output_id]


def explanations(run: Run, chosen: list[VerifierFailure]) -> Question[list[FailureExplanation]]:
    return Question(explain, (run,), (chosen,))
