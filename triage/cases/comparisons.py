"""Compares and explains the outputs of runs: in a child when first asked, and from the database after that."""

import hashlib
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar, get_type_hints

import msgspec
from django.db import IntegrityError

from triage.compare import Comparison, compare
from triage.compare.faults.explaining import Complaint, Explanation, explain
from triage.compare.raw import raw_stretches
from triage.compare.results import Stretch
from triage.sandbox import children

from . import code
from .models import CachedAnswer, Run
from .work import on_demand

T = TypeVar("T")


@dataclass(frozen=True)
class Question(Generic[T]):
    """`function`, given the outputs of `runs` and then `arguments`. The runs are of one case and have outputs."""

    function: Callable[..., T]
    runs: Sequence[Run]
    arguments: Sequence[object] = ()

    def kept(self) -> T | None:
        found = CachedAnswer.objects.filter(case_id=self.runs[0].case_id, question=self._key(), basis=self._basis())
        data = found.values_list("data", flat=True).first()
        if data is None:
            return None
        answer: T = msgspec.json.decode(zlib.decompress(data), type=get_type_hints(self.function)["return"])
        return answer

    def answer(self) -> T:
        """Raises what `children.call` raises, and Busy."""
        answer = self.kept()
        if answer is None:
            outputs = [run.output.text for run in self.runs if run.output]
            with on_demand.ANALYSES.turn():
                answer = children.call(self.function, *outputs, *self.arguments)
            fields = {"basis": self._basis(), "data": zlib.compress(msgspec.json.encode(answer), 1)}
            with suppress(IntegrityError):  # the case has been deleted meanwhile
                CachedAnswer.objects.update_or_create(
                    case_id=self.runs[0].case_id, question=self._key(), defaults=fields
                )
        return answer

    def _key(self) -> str:
        return _hash(self.function.__name__, [run.implementation_id for run in self.runs], self.arguments)

    def _basis(self) -> str:
        return _hash([run.output_id for run in self.runs], code.fingerprint(self.function.__module__))


def _hash(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()


def comparison(a: Run, b: Run) -> Question[Comparison]:
    return Question(compare, (a, b), (a.implementation.name, b.implementation.name))


def raw_diff(a: Run, b: Run) -> Question[list[Stretch]]:
    return Question(raw_stretches, (a, b))


def complaints(run: Run) -> list[Complaint]:
    """Those of the verifier that can be explained: one for each message and function."""
    found = [Complaint(failure.message, failure.function, failure.line) for failure in run.details.failures]
    return [complaint for complaint in found if complaint.is_explicable and run.output_id]


def explanations(run: Run, chosen: list[Complaint]) -> Question[list[Explanation]]:
    return Question(explain, (run,), (chosen,))
