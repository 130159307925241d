"""Why the verifier rejects a run's output."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path, reverse
from django.views.decorators.http import require_safe

from splitter.ir.errors import IRError
from triage.cases.comparing import comparisons
from triage.cases.models import Run
from triage.running.results import first_of_each_message
from triage.sandbox.errors import ChildError, InfrastructureError
from triage.web import symbols
from triage.web.live import is_fragment


@require_safe
def explanation(request: HttpRequest, pk: int) -> HttpResponse:
    """The first of each kind of complaint, or with `line` the one about that line."""
    run = get_object_or_404(Run.objects.select_related("case", "implementation"), pk=pk)
    complaints = comparisons.explicable_failures(run)
    on_line = [each for each in complaints if str(each.line) == request.GET.get("line")]
    chosen = on_line or first_of_each_message(complaints)

    others = [complaint for complaint in complaints if complaint not in chosen]

    context = {
        "case": run.case,
        "run": run,
        "output": reverse("run-output", args=[pk]),
        "others": others,
    }
    try:
        context["explanations"] = comparisons.explanations(run, chosen).answer() if chosen else []
        if others and not is_fragment(request):
            names = symbols.readable([complaint.function for complaint in others])
            context["named_others"] = zip(others, names, strict=True)
    except (IRError, ChildError, InfrastructureError) as error:
        context["failure"] = error
    return render(request, "explanations/all.html" if is_fragment(request) else "explanations/page.html", context)


urlpatterns = [path("runs/<int:pk>/explanation/", explanation, name="run-explanation")]
