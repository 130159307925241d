"""Starts and cancels reductions, and makes cases of what they find."""

from collections.abc import Collection, Sequence

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from msgspec import structs

from splitter.ir.errors import IRError
from triage import intake
from triage.clang import emitted
from triage.clang.unit import Unit
from triage.judging import wording
from triage.running.results import Stage

from . import runs, submission
from .models import Blob, Case, Implementation, Priority, Reduction, Run
from .storage import deletion
from .work import doorbell, queue

HALF_WAY = ".partly-reduced"


def start_for_run(run: Run, signature: str = "", language: str = "") -> Reduction:
    """Reduces the first of the run's faults that has `signature` in its key. Raises ValidationError.

    `language` is cpp or ir. By default the IR is reduced, if that keeps the fault.
    """
    if not run.implementation.active:
        raise ValidationError(f"{run.implementation} has been removed or rebuilt, so nothing can run on it.")
    if run.native == Run.Native.WRONG:
        raise ValidationError("Only a native run shows the fault, and the reducer runs nothing natively.")
    keys = run.signature_keys() or [wording.CHANGE_OF_BEHAVIOUR.key] * bool(run.group and run.has_own_front_end)
    needs_source = run.stage == Stage.FRONT_END or wording.CHANGE_OF_BEHAVIOUR.key in keys
    if needs_source and language == "ir":
        raise ValidationError("The fault lies in the front end, so reducing the IR would not keep it.")
    if language == "cpp" and not run.has_own_front_end:
        raise ValidationError(f"{run.implementation} has compiled no C++ for this case, so only IR can be reduced.")
    if not keys:
        raise ValidationError(f"There is nothing to reduce: the outcome on {run.implementation} is {run.outcome}.")
    matching = wording.matching(keys, signature)
    if not matching:
        known = "; ".join(map(wording.in_words, keys))
        raise ValidationError(f"No fault on {run.implementation} has that text. There are: {known}")
    return start(run.case, run.implementation, matching[0], is_of_source=needs_source or language == "cpp")


def start(
    case: Case,
    implementation: Implementation,
    signature: str,
    priority: int = Priority.REQUESTED,
    *,
    is_of_source: bool = False,
) -> Reduction:
    """`signature` is a key. Asking twice gives one reduction, which goes on from its best if it had been stopped."""
    run = case.runs.filter(implementation=implementation).exclude(emitted=None).first()
    own_ir = Blob.of(emitted.for_judging(run.emitted.text)) if run and run.emitted and not is_of_source else None
    original = case.source_id if is_of_source else case.input_id
    lines = own_ir.lines if own_ir else Blob.objects.values_list("lines", flat=True).get(pk=original)
    with transaction.atomic():
        runs.lock_case(case.pk)  # so that two clicks make one row
        reduction, is_new = Reduction.objects.get_or_create(
            case=case,
            implementation=implementation,
            signature=signature,
            is_of_source=is_of_source,
            defaults={"priority": priority, "original_lines": lines, "lines": lines},
        )
        row = Reduction.objects.filter(pk=reduction.pk)
        if own_ir and reduction.best_id is None:
            Blob.store([own_ir])
            row.update(best=own_ir)
        if is_new:
            doorbell.ring()
        elif not reduction.done:
            queue.hurry(row, priority)
        elif reduction.ending != Reduction.Ending.FINISHED or reduction.result_id is None:
            afresh = {} if reduction.best_id else {"lines": lines}
            queue.requeue(row, priority=priority, ending="", message="", step="", **afresh)
    reduction.refresh_from_db()
    return reduction


def cancel(reduction: Reduction) -> None:
    """The best so far becomes a case, which is marked as half-way and gives way to any later result."""
    row = Reduction.objects.filter(pk=reduction.pk)
    with transaction.atomic():
        is_cancelled = queue.cancel(row, ending=Reduction.Ending.CANCELLED)
        reduction.refresh_from_db()
        best = reduction.best.text if reduction.best and reduction.lines < reduction.original_lines else ""
    if not (is_cancelled and best):
        return
    unit = reduction.case.unit if reduction.is_of_source else None
    try:
        draft = draft_of(reduction, structs.replace(unit, text=best) if unit else best, is_finished=False)
    except IRError:
        return  # no clang on this machine takes it; it can still be downloaded
    with transaction.atomic():
        if row.select_for_update().filter(ending=Reduction.Ending.CANCELLED).first():
            reduction.result = store_result(reduction, draft)


def is_half_way(case: Case) -> bool:
    return case.origin == Case.Origin.REDUCED and _says_half_way(case.name)


def _says_half_way(name: str) -> bool:
    return intake.stem_of(name).endswith(HALF_WAY)


def draft_of(
    reduction: Reduction, best: Unit | str, *, is_finished: bool = True, notes: Sequence[str] = ()
) -> submission.Draft:
    """It compiles C++, so call it outside any transaction."""
    parent = reduction.case
    stem = intake.stem_of(parent.name).removesuffix(HALF_WAY).removesuffix(".reduced")
    name = f"{stem}{'.reduced' if is_finished else HALF_WAY}{reduction.suffix}"
    if isinstance(best, str):
        return submission.Draft.of(name, intake.Report(best, parent.passes))
    return submission.Draft.of(name, intake.Report("", parent.passes, tuple(notes), best)).admitted()


def priority_of_result(reduction: Reduction) -> int:
    return Priority.VERDICT if reduction.priority <= Priority.REQUESTED else Priority.BACKGROUND


def store_result(reduction: Reduction, draft: submission.Draft) -> Case:
    """A case that is linked to the one that was reduced, and runs on every version. Call it in a transaction.

    It replaces a half-way result, unless someone has gone on from that.
    """
    parent, priority = reduction.case, priority_of_result(reduction)
    ((result, _),) = submission.store([draft], origin=Case.Origin.REDUCED, parent=parent, priority=priority)
    if not _says_half_way(draft.name) and is_half_way(result) and result != parent:
        result.name = draft.name  # it was as far as one can get, after all
        result.save(update_fields=["name"])

    earlier = Case.objects.filter(pk=reduction.result_id or 0, children=None, reductions=None).first()
    Reduction.objects.filter(pk=reduction.pk).update(result=result)
    if earlier and is_half_way(earlier) and not Reduction.objects.filter(result=earlier).exists():
        deletion.delete_case(earlier)
    return result


def descendants(case: Case, origins: Collection[Case.Origin] = tuple(Case.Origin)) -> list[Case]:
    """Its children of these origins and its reductions' results, and theirs in turn.

    Two cases may reduce to one, which has only the first for its parent.
    """
    found, generation = [case], [case]
    while generation:
        results = Reduction.objects.filter(case__in=generation).values("result")
        made = Case.objects.filter(Q(parent__in=generation, origin__in=origins) | Q(pk__in=results))
        generation = list(made.exclude(pk__in=[each.pk for each in found]))
        found += generation
    return found[1:]
