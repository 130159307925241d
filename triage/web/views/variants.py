"""Runs a case again at another level, or with other flags or passes."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_http_methods

from triage.cases import variants
from triage.cases.models import Case
from triage.web import uploading
from triage.web.errors import Refusal


@require_http_methods(["GET", "HEAD", "POST"])
def vary(request: HttpRequest, pk: int) -> HttpResponse:
    case = get_object_or_404(Case, pk=pk)
    typed, refusal = variants.own_options(case), None
    if request.method == "POST":
        typed = uploading.options_in(request.POST)
        try:
            with uploading.refusing():
                submitted = variants.submit(case, typed)
        except Refusal as error:
            refusal = error
        else:
            if not submitted.is_new:
                messages.info(request, f"This was here already, as case {submitted.case.pk}.")
            return redirect(submitted.case)

    others = case.children.filter(origin=Case.Origin.VARIED).order_by("pk")
    return render(request, "cases/vary.html", {"case": case, "typed": typed, "refusal": refusal, "others": others})


urlpatterns = [path("cases/<int:pk>/vary/", vary, name="case-vary")]
