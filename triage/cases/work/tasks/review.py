"""Studies the programs of a case's versions, groups the runs by them, and blames those that are known to be wrong."""

from typing import TYPE_CHECKING

import msgspec
from django.db import transaction

from triage.cases import buckets, runs
from triage.cases.history import code
from triage.cases.history.toolchains import Capabilities
from triage.cases.models import Review, Run
from triage.cases.work import native_verdicts, queue
from triage.running.results import Outcome, Stage
from triage.sandbox.limits import Limits

if TYPE_CHECKING:
    from triage.judging.behaviours import Group
    from triage.oracle.behaviour.values import Behaviour


def perform(review: Review, capabilities: Capabilities) -> None:
    checked = review.case.runs.exclude(oracle=None).select_related("implementation", "oracle")
    ordered = sorted(checked, key=lambda run: run.implementation.recency)
    own = [run for run in ordered if run.has_own_front_end]
    labels = {run: run.oracle.behaviour for run in own or ordered if run.oracle and run.oracle.behaviour}

    behaviours = _behaviours(review, labels, capabilities.limits)
    if not labels:  # the oracle cannot follow the program, but it may have been run
        natively = native_verdicts.of_front_ends(review.case, own)
        labels = {run: f"native-{behaviour.label}" for run, behaviour in natively.items()}
        behaviours = {labels[run]: behaviour for run, behaviour in natively.items()}
    studied = {
        "studies": msgspec.to_builtins(list(behaviours.items())),
        "studied_by": code.judging(of_splitter=False),
        "is_of_front_ends": bool(own),
    }
    conclusion = Review(expected=review.expected, chosen=review.chosen, **studied).conclusion
    fault = conclusion.input_fault

    with transaction.atomic():
        runs.lock_case(review.case_id)
        queue.finish(review, fault_line=fault.at.line if fault and fault.at else None, **studied)
        native_verdicts.take_back(review.case)
        for run in review.case.runs.filter(pk__in=[run.pk for run in labels]).select_related("implementation"):
            if run.finished_at and (own or not run.compiled_by):
                _place(run, conclusion.group_of(behaviours[labels[run]].label))
        native_verdicts.give(review.case, review.expected, is_programs_fault=fault is not None)
        runs.summarize([review.case_id])


def _behaviours(review: Review, labels: dict[Run, str], limits: Limits) -> "dict[str, Behaviour]":
    """For each label that a check has given, what a study finds. The newest version that has it stands for all."""
    from triage.judging import study

    known = review.behaviours if review.studied_by == code.judging(of_splitter=False) else {}
    by_text: dict[str, Behaviour] = {}
    found = {}
    for label, run in {label: run for run, label in labels.items()}.items():
        blob = run.emitted or review.case.emitted or review.case.input
        if blob.digest not in by_text:
            by_text[blob.digest] = known.get(label) or study(blob.text, limits)
        found[label] = by_text[blob.digest]
    return found


def _place(run: Run, group: "Group | None") -> None:
    run.behaviour, run.group = (group.behaviour.label, group.letter) if group else ("", "")
    blame = group.blame if group else None
    if run.is_wrong_at_source:
        buckets.acquit(run)
    if blame and run.outcome == Outcome.OK:
        buckets.convict(run, blame.signature, blame.message, Stage.FRONT_END)
    run.save(update_fields=["behaviour", "group"])
