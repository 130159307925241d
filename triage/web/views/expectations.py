"""Someone says what a case's program should do."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path
from django.views.decorators.http import require_POST

from triage.cases import reviews
from triage.cases.models import Case
from triage.web.uploading import expected_in


@require_POST
def decide(request: HttpRequest, pk: int) -> HttpResponse:
    """By the label of the right behaviour, or by the output. With neither, what was said before is withdrawn."""
    case = get_object_or_404(Case, pk=pk)
    chosen = request.POST.get("behaviour", "")
    if chosen and not reviews.is_known(case, chosen):
        messages.warning(request, "No version behaves like that any more. Here is what they do now.")
    else:
        reviews.decide(case, expected=None if chosen else expected_in(request), chosen=chosen)
    return redirect(case)


urlpatterns = [path("cases/<int:pk>/expected/", decide, name="case-expected")]
