"""Which cases a list shows. The matrix and the API take the same parameters."""

import re
from typing import Any

import django_filters
from django.db.models import Q, QuerySet

from triage.cases import buckets
from triage.cases.history.timeline import FAILURES, Event, Trend
from triage.cases.models import Case, Implementation, ProjectFile, Run
from triage.running.results import Outcome

ANY_FAILURE = "failure"
TERM = re.compile(r"(?P<event>regressed|fixed|broken)\s+(?:only\s+)?in\s+(?P<version>\d{1,3})\b|\S+")
MOST_TERMS = 10
STATUSES = {
    "failing": ("Fails somewhere", Q(failing=True)),
    "regressed": ("Regressed", Q(events__has_key=Event.REGRESSED)),
    "always-broken": ("Always broken", Q(trend=Trend.ALWAYS_BROKEN)),
    "fixed": ("Fixed", Q(trend=Trend.FIXED)),
    "changed": ("Behaviour changes", Q(events__has_key=Event.CHANGED)),
    "input-fault": ("The program is wrong", Q(events__has_key=Event.INPUT_FAULT)),
    "passing": ("No failure", Q(failing=False) & ~Q(trend__in=[Trend.CHANGED, Trend.INPUT_FAULT])),
}


class CaseFilter(django_filters.FilterSet):  # type: ignore[misc]
    q = django_filters.CharFilter(method="search", max_length=500)
    status = django_filters.ChoiceFilter(
        method="with_status", choices=[(name, label) for name, (label, _) in STATUSES.items()]
    )
    origin = django_filters.ChoiceFilter(choices=Case.Origin.choices)
    project = django_filters.CharFilter(method="in_project")
    # These two are applied as one, in `filter_queryset`: it must be the same run that meets both.
    outcome = django_filters.ChoiceFilter(
        method="later", choices=[(ANY_FAILURE, "any failure"), *((name.value, name.value) for name in Outcome)]
    )
    implementation = django_filters.CharFilter(method="later")

    def search(self, cases: QuerySet[Case], _: str, text: str) -> QuerySet[Case]:
        """Every term must stand in the name, the timeline or a fault. A number alone, or after #, is a case's too."""
        terms = list(TERM.finditer(text.lower()))[:MOST_TERMS]
        for term in terms:
            if term["event"]:
                cases = cases.filter(events__has_key=Event(term["event"]).at(int(term["version"])))
                continue
            word = term[0]
            faults = buckets.live_faults().filter(
                Q(signature__text__icontains=word) | Q(bucket__in=buckets.described_by(word))
            )
            matches = Q(name__icontains=word) | Q(timeline__icontains=word) | Q(pk__in=faults.values("case"))
            number = word.removeprefix("#")
            is_number = number.isdecimal() and (len(terms) == 1 or number != word)
            cases = cases.filter(matches | Q(pk=int(number)) if is_number else matches)
        return cases

    def with_status(self, cases: QuerySet[Case], _: str, status: str) -> QuerySet[Case]:
        return cases.filter(STATUSES[status][1])

    def in_project(self, cases: QuerySet[Case], _: str, name: str) -> QuerySet[Case]:
        return cases.filter(pk__in=ProjectFile.objects.filter(project__name=name).values("case"))

    def later(self, cases: QuerySet[Case], *_: Any) -> QuerySet[Case]:
        return cases

    def filter_queryset(self, queryset: QuerySet[Case]) -> QuerySet[Case]:
        cases: QuerySet[Case] = super().filter_queryset(queryset)
        outcome, implementation = (self.form.cleaned_data.get(name) for name in ("outcome", "implementation"))
        if not outcome and not implementation:
            return cases
        outcomes = FAILURES if outcome in (ANY_FAILURE, "", None) else [outcome]
        rows = Implementation.builds.filter(name=implementation) if implementation else Implementation.objects.all()
        runs = Run.objects.filter(outcome__in=outcomes, implementation__in=rows)
        return cases.filter(pk__in=runs.values("case"))
