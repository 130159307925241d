"""Asks for native runs, and reads them for pages and commands.

`settings.EXECUTE` comes from this process's environment or command line, and from nothing else. Without it a process
asks for none, takes none and waits for none, whatever rows the store has.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db.models import QuerySet

from triage.toolchains.implementations import TOOLCHAIN_KIND

from .models import Case, Execution, Priority, Run, State
from .work import doorbell, queue

if TYPE_CHECKING:
    from triage.native.values import NativeProgram

_NO_RESULT = {"result": None, "verdict": "", "message": ""}


def request(runs: QuerySet[Run], priority: int) -> None:
    """For those of the runs that have none, and for GCC. `priority` is that of the runs."""
    if not settings.EXECUTE:
        return
    priority = max(priority + 1, Priority.ORACLE + 1)
    wanted = runs.filter(implementation__kind=TOOLCHAIN_KIND, wants_oracle=True)
    queue.hurry(Execution.objects.filter(case__in=wanted.values("case")), priority)
    missing = list(wanted.filter(execution=None).values_list("id", "case", "case__source_path"))
    new = [Execution(run_id=run, case_id=case, priority=priority) for run, case, _ in missing]
    new += [Execution(case_id=case, priority=priority) for case in {case for _, case, source in missing if source}]
    Execution.objects.bulk_create(new, ignore_conflicts=True)
    doorbell.ring(len(new))


def renew(run: Run) -> None:
    """The run has a new result, of which the program of the old one says nothing."""
    if run.implementation.traits.is_toolchain and (settings.EXECUTE or hasattr(run, "execution")):
        if queue.requeue(Execution.objects.filter(run=run).exclude(state=State.WAITING), **_NO_RESULT):
            queue.requeue(Execution.objects.filter(case=run.case_id, run=None, state=State.DONE), **_NO_RESULT)
        request(Run.objects.filter(pk=run.pk), run.priority)


def of_cases(cases: Collection[Case]) -> defaultdict[int, list[Execution]]:
    """By case id."""
    found = defaultdict(list)
    for execution in Execution.objects.filter(case__in=cases):
        found[execution.case_id].append(execution)
    return found


@dataclass(frozen=True)
class Alike:
    """Compilers whose programs did the same, and were judged the same. GCC is never judged."""

    names: list[str]
    program: "NativeProgram"
    verdict: str
    message: str

    @property
    def ending(self) -> str:
        return self.program.ending or ", or ".join(dict.fromkeys(sample.ending for sample in self.program.samples))

    @property
    def errors(self) -> str:
        return self.program.samples[0].errors if self.program.samples else self.program.log

    def as_json(self) -> dict[str, Any]:
        return {
            "compilers": self.names,
            "behaviour": self.program.behaviour.label or None,
            "verdict": self.verdict or None,
            "message": self.message,
            "output": self.program.stable_output if self.program.samples else "",
            "errors": self.errors,
            "ending": self.ending,
            "stable": self.program.is_stable,
        }


@dataclass(frozen=True)
class NativeRuns:
    """Those of one case. `runs` are the ones that are asked about, by name."""

    runs: Mapping[str, Run]
    executions: Iterable[Execution] = ()

    @cached_property
    def by_name(self) -> dict[str, Execution]:
        """In the order of the runs, and then GCC."""
        by_run = {execution.run_id: execution for execution in self.executions}
        found = {name: by_run[run.pk] for name, run in self.runs.items() if run.pk in by_run}
        return found | {by_run[None].compiler or "GCC": by_run[None]} if found and None in by_run else found

    @property
    def waiting(self) -> dict[str, Execution]:
        """Those that this process waits for."""
        takeable = (name for name in self.by_name if name not in self.runs or self.runs[name].implementation.active)
        return {name: self.by_name[name] for name in takeable if settings.EXECUTE and not self.by_name[name].done}

    @property
    def obstacles(self) -> list[str]:
        return sorted({queue.retry_notice(each.error) for each in self.waiting.values() if each.error})

    @cached_property
    def _finished(self) -> dict[str, Execution]:
        outlived = {name for name, run in self.runs.items() if not run.finished_at}
        return {name: each for name, each in self.by_name.items() if each.result and name not in outlived}

    def label_of(self, name: str) -> str:
        """What a version's program does: as it really ran, if it has, and else as the oracle sees it."""
        trial = self._finished[name].trial if name in self._finished else None
        return trial.program.behaviour.label if trial and trial.program.samples else self.runs[name].behaviour

    def verdict_of(self, name: str) -> str:
        return self._finished[name].verdict if name in self._finished else ""

    @cached_property
    def groups(self) -> list[Alike]:
        """The wrong ones first."""
        found: dict[object, Alike] = {}
        for name, execution in self._finished.items():
            assert execution.trial
            program = execution.trial.program
            message = execution.message or program.obstacle
            key = (program.behaviour.label or program.samples, execution.verdict, message, name in self.runs)
            found.setdefault(key, Alike([], program, execution.verdict, message)).names.append(name)
        return sorted(found.values(), key=lambda group: group.verdict != "different")
