"""Reads the store for pages and commands. Each function makes a fixed number of queries."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import F

from . import executions
from .executions import NativeRuns
from .history import builds, toolchains
from .models import Case, Execution, Implementation, Incident, Inspection, OracleCheck, Review, Run, State, Worker
from .programs import Programs
from .storage.chunks import chunks
from .work import queue


@dataclass(frozen=True)
class CaseRow:
    """A case with its runs, by implementation name and in column order."""

    case: Case
    runs: dict[str, Run]
    done: bool  # nothing more is pending, the oracle and the rules included
    review: Review | None = None
    executions: Sequence[Execution] = ()

    @cached_property
    def native(self) -> NativeRuns:
        return NativeRuns(self.runs, self.executions)

    @cached_property
    def programs(self) -> Programs:
        return Programs(self.case, self.runs.values(), self.review)

    @cached_property
    def oracle_progress(self) -> str:
        waiting = [run.oracle_id for run in self.runs.values() if run.oracle_id and run.awaits_oracle]
        return OracleCheck.progress_in(OracleCheck.objects.filter(pk__in=waiting)) if waiting else ""


def rows(
    cases: Sequence[Case], only: Collection[Implementation] | None = None, *, oracle: bool = True
) -> list[CaseRow]:
    """For a page of cases. `done` ignores the rules if there is an `only`, and the oracle if there is to be none."""
    columns = toolchains.columns(removed=True) if only is None else sorted(only, key=lambda row: row.column)
    uninspected = set()
    if only is None:
        unfinished = Inspection.objects.filter(case__in=cases).exclude(state=State.DONE)
        uninspected = set(unfinished.values_list("case", flat=True))
    executed = executions.of_cases(cases)  # before the reviews, since one that ends asks for a review
    stored = Run.objects.filter(case__in=cases, implementation__in=columns)
    # In the runs' own query, since a review that ends changes them.
    reviewed = list(stored.annotate(review_state=F("case__review__state")))
    found: dict[tuple[int, int], Run] = {(run.case_id, run.implementation_id): run for run in reviewed}
    review_states = {run.case_id: run.review_state for run in reviewed if run.review_state}
    reviews = {review.case_id: review for review in Review.objects.filter(case__in=list(review_states))}

    table = []
    for case in cases:
        runs = {}
        for column in columns:
            if run := found.get((case.pk, column.pk)):
                run.case, run.implementation = case, column
                runs[column.name] = run
        settled = all(run.done and not (oracle and run.awaits_oracle) for run in runs.values())
        is_reviewed = not oracle or review_states.get(case.pk, State.DONE) == State.DONE
        is_executed = not (oracle and NativeRuns(runs, executed[case.pk]).waiting)
        is_done = settled and is_reviewed and case.pk not in uninspected and is_executed
        table.append(CaseRow(case, runs, is_done, reviews.get(case.pk), executed[case.pk]))
    return table


def row_of(case: Case) -> CaseRow:
    """It reads the case's timeline anew after the runs, so that this is never the older of the two."""
    (row,) = rows([case])
    case.refresh_from_db(fields=["trend", "timeline", "events"])
    return row


def obstacles(runs: Iterable[Run]) -> dict[int, str]:
    """By run id, in words: why a run or its oracle check is stuck. None of it is about the case."""
    stuck = [run for run in runs if run.awaits_news]
    if not stuck:
        return {}
    takers = toolchains.takers()
    failing_checks = OracleCheck.objects.filter(pk__in={run.oracle_id for run in stuck if run.oracle_id}).exclude(
        error=""
    )
    check_errors = dict(failing_checks.values_list("id", "error"))
    # When the last worker has died, no one is left to take its runs back.
    alive = set(Worker.objects.alive().values_list("id", flat=True))
    no_broker = Incident.objects.filter(kind=Incident.Kind.BROKER).first()

    found = {}
    for run in stuck:
        if error := run.error or check_errors.get(run.oracle_id or 0):
            found[run.pk] = queue.retry_notice(error)
        elif not run.done and run.worker_id not in alive and not takers.get(run.implementation_id):
            found[run.pk] = f"No running worker has this build of {run.implementation.name}."
        elif no_broker and run.state == State.WAITING:
            found[run.pk] = str(no_broker)
    return found


def as_json(table: Sequence[CaseRow]) -> list[dict[str, Any]]:
    """Cases as the API and `corotriage run --json` give them."""
    stuck = obstacles(run for row in table for run in row.runs.values())
    turns = builds.turns([row.case.pk for row in table])
    return [
        {
            "id": row.case.pk,
            "name": row.case.name,
            "url": row.case.get_absolute_url(),
            "passes": row.case.passes,
            "flags": str(row.case.clang_flags),
            "notes": row.case.notes,
            "origin": row.case.origin,
            "parent": row.case.parent_id,
            "timeline": row.case.timeline,
            "turns": [_turn_as_json(turn) for turn in turns[row.case.pk]],
            "done": row.done,
            **row.programs.as_json(),
            "native": [group.as_json() for group in row.native.groups],
            "results": {
                name: {
                    "outcome": run.outcome,
                    "message": run.message if run.finished_at else stuck.get(run.pk, run.message),
                    "oracle": run.verdict or None,
                    "reason": run.reason,
                    "behaviour": row.native.label_of(name) or None,
                    "native": row.native.verdict_of(name) or None,
                    "group": run.group or None,
                    "outdated": run.is_outdated,
                    "stage": run.stage or None,
                    "clang": run.compiled_by or None,
                    "borrowed": run.is_borrowed,
                    "seconds": run.seconds,
                }
                for name, run in row.runs.items()
            },
        }
        for row in table
    ]


def _turn_as_json(turn: builds.Turn) -> dict[str, Any]:
    before, after = turn.before.implementation, turn.after.implementation
    return {
        "broke": turn.broke,
        "before": before.label,
        "after": after.label,
        "before_revision": before.revision,
        "after_revision": after.revision,
        "sentence": turn.sentence,
        "bisect": turn.bisect_command,
    }


def case_as_json(case: Case) -> dict[str, Any]:
    return as_json([row_of(case)])[0]


def cases_as_json(case_ids: Sequence[int], only: Collection[Implementation], *, oracle: bool) -> list[dict[str, Any]]:
    """Any number of cases, with a few queries for each few hundred."""
    pages = (list(Case.objects.filter(pk__in=ids)) for ids in chunks(case_ids))
    return [case for page in pages for case in as_json(rows(page, only, oracle=oracle))]
