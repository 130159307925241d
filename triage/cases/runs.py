"""Makes runs, starts them afresh, and keeps each case's timeline in step with them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from django.db import transaction
from django.db.models import Q, QuerySet

from triage.running.results import Outcome, Stage
from triage.toolchains.implementations import TOOLCHAIN_KIND, Origin

from . import executions
from .history import code
from .history.timeline import OBSERVED, Observation, timeline, with_programs
from .models import Case, Implementation, Inspection, OracleCheck, Priority, Run, Sighting
from .storage import deletion
from .storage.chunks import chunks
from .work import doorbell, queue

_NO_RESULT: dict[str, object] = {
    "outcome": Outcome.PENDING,
    **dict.fromkeys(["message", "stage", "output_hash", "reuse_key", "judged_by", "verdict", "reason"], ""),
    **dict.fromkeys(["compiled_by", "behaviour", "group", "native"], ""),
    **dict.fromkeys(["is_borrowed", "generated_code"], False),
    **dict.fromkeys(["seconds", "finished_at", "emitted", "input", "output", "captured", "evidence", "oracle"], None),
    "costs": None,
    "frame_sizes": {},
    "frame_bytes": 0,
}


def follow_up(priority: int) -> int:
    """The priority of the oracle and the rules, for runs of this priority: verifier verdicts come first."""
    return max(Priority.ORACLE, priority + 1)


def schedule(
    case_ids: Sequence[int],
    implementations: Collection[Implementation],
    priority: int,
    *,
    oracle: bool = True,
    costs: bool = True,
) -> None:
    """Sees to it that each case gets a result on each implementation, at this priority or sooner."""
    ordered = _most_wanted_first(implementations)
    first = ordered[:2] if priority == Priority.VERDICT else []
    for ids in chunks(case_ids):
        wanted = Run.objects.filter(case__in=ids, implementation__in=ordered)
        with transaction.atomic():
            existing = set(wanted.values_list("case", "implementation"))
            if existing:
                if oracle:
                    unchecked = wanted.filter(wants_oracle=False, outcome__in=[Outcome.PENDING, Outcome.OK])
                    reset(unchecked, priority, wants_oracle=True)
                if costs:
                    measure(wanted, priority)
                queue.hurry(wanted, priority)
                queue.hurry(OracleCheck.objects.filter(runs__in=wanted), follow_up(priority))
                queue.hurry(Inspection.objects.filter(case__in=ids), follow_up(priority))
            new = [
                Run(
                    case_id=case_id,
                    implementation_id=row.pk,
                    priority=Priority.FIRST_VERDICT + first.index(row) if row in first else priority,
                    wants_oracle=oracle,
                    wants_costs=costs,
                )
                for case_id in ids
                for row in ordered
                if (case_id, row.pk) not in existing
            ]
            Run.objects.bulk_create(new, ignore_conflicts=True)
            doorbell.ring(len(new))
            executions.request(wanted, priority)


def measure(runs: QuerySet[Run], priority: int) -> None:
    """Those that were run without their costs wait again, for these alone. Their results stay."""
    of_cpp = runs.filter(wants_costs=False, implementation__kind=TOOLCHAIN_KIND).exclude(case__source_path="")
    with transaction.atomic():
        valid = of_cpp.filter(outcome__in=[Outcome.PENDING, Outcome.OK, Outcome.MISCOMPILE])
        queue.requeue(valid.filter(implementation__active=True, implementation__newest=None), priority=priority)
        of_cpp.update(wants_costs=True)


def schedule_everywhere(implementation: Implementation, priority: int) -> None:
    """Gives the implementation every stored case that it has no run for, newest first."""
    missing = Case.objects.exclude(runs__implementation=implementation).order_by("-id")
    schedule(list(missing.values_list("id", flat=True)), [implementation], priority)


def rerun(
    case: Case, implementations: Collection[Implementation] | None = None, priority: int = Priority.VERDICT
) -> None:
    """Runs the case again, as after raising a limit. By default on every implementation that is not removed."""
    chosen = list(Implementation.objects.filter(active=True) if implementations is None else implementations)
    with transaction.atomic():
        reset(case.runs.filter(implementation__in=chosen), priority, wants_oracle=True)
        schedule([case.pk], chosen, priority)


def reset(runs: QuerySet[Run], priority: int, **fields: object) -> None:
    """Makes the runs wait again. What an older corotriage judged stays until it is replaced; the rest is forgotten."""
    outdated = Q(finished_at__isnull=False) & ~Q(judged_by__in=code.current())
    with transaction.atomic():
        forgotten = list(runs.exclude(outdated).values_list("id", flat=True))
        queue.requeue(runs.filter(outdated), priority=priority, **fields)
        for ids in chunks(forgotten):
            chosen = Run.objects.filter(pk__in=ids)
            case_ids = lock_cases(Case.objects.filter(pk__in=chosen.values("case")))
            with deletion.collecting_leftovers(chosen):
                Sighting.objects.filter(run__in=ids).delete()
                queue.requeue(chosen, priority=priority, **_NO_RESULT, **fields)
            summarize([case_id for case_id, failing in case_ids.items() if failing])


def lock_cases(cases: QuerySet[Case]) -> dict[int, bool]:
    """Makes other writers of these cases' results wait for this transaction. Says which of them fail so far."""
    return dict(cases.select_for_update(no_key=True).order_by("id").values_list("id", "failing"))


def lock_case(case_id: int) -> bool:
    """The same for one. Says whether it fails so far."""
    return lock_cases(Case.objects.filter(pk=case_id)).get(case_id, False)


def summarize(case_ids: Sequence[int]) -> None:
    """Brings `failing`, `trend`, `timeline` and `events` up to date. The cases must be locked."""
    for ids in chunks(case_ids):
        _summarize(ids, _versions())


def _summarize(case_ids: Sequence[int], versions: list[Implementation]) -> None:
    seen: dict[int, dict[int, Observation]] = {case_id: {} for case_id in case_ids}
    finished = Run.objects.filter(case__in=case_ids, implementation__newest=None).exclude(outcome=Outcome.PENDING)
    fault_lines = {}
    for run in finished.values("case", "implementation", "case__review__fault_line", *OBSERVED):
        seen[run["case"]][run["implementation"]] = Observation(**{name: run[name] for name in OBSERVED})
        fault_lines[run["case"]] = run["case__review__fault_line"]
    left_out = _beside_the_point(finished.filter(implementation__in=versions))

    alike = defaultdict(list)
    for case_id, observations in seen.items():
        counted = observations.keys() - left_out[case_id]
        by_version = list({row.major: observations[row.pk] for row in versions if row.pk in counted}.items())
        story = with_programs(timeline(by_version), by_version, observations.values(), fault_lines.get(case_id))
        alike[any(each.fails for each in observations.values()), story].append(case_id)
    for (failing, story), ids in alike.items():
        Case.objects.filter(pk__in=ids).update(
            failing=failing, trend=story.trend, timeline=story.sentence, events=dict(story.events)
        )


def _beside_the_point(finished: QuerySet[Run]) -> defaultdict[int, set[int]]:
    """By case, the versions that ran on another's IR where front ends may make the difference.

    Only while a case has met one clang, which did not fail, does its timeline follow the passes on that clang's IR.
    """
    borrowed: defaultdict[int, set[int]] = defaultdict(set)
    own: defaultdict[int, list[str]] = defaultdict(list)
    of_cpp = finished.exclude(compiled_by="").values_list("case", "implementation", "is_borrowed", "stage")
    for case_id, row, is_borrowed, stage in of_cpp:
        if is_borrowed:
            borrowed[case_id].add(row)
        else:
            own[case_id].append(stage)
    for case_id in borrowed:
        if len(own[case_id]) <= 1 and Stage.FRONT_END not in own[case_id]:
            borrowed[case_id].clear()
    return borrowed


def _versions() -> list[Implementation]:
    """What a timeline is made of: the releases, and someone's own build only if it is of a later LLVM than those.

    A release that has been removed still stands for its version. Someone's removed build stands for nothing.
    """
    known = Implementation.objects.filter(kind=TOOLCHAIN_KIND).exclude(active=False, origin=Origin.ADDED)
    opts = sorted(known, key=lambda row: row.column)
    newest = max((row.major for row in opts if row.is_release), default=0)
    return [row for row in opts if row.is_release or row.major > newest]


def _most_wanted_first(implementations: Iterable[Implementation]) -> list[Implementation]:
    """The newest release and the splitter, which most people came for, the other opts from the newest, llvmlite."""
    ordered = sorted(implementations, key=lambda row: (row.traits.is_toolchain, row.column), reverse=True)
    newest = [row for row in ordered if row.is_release][:1]
    splitter = [row for row in ordered if row.traits.is_ours]
    return [*newest, *splitter, *(row for row in ordered if row not in newest + splitter)]
