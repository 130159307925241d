"""The state of the installation: in full for people, and in one word for a health check."""

from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from triage.cases.work import status
from triage.web.templatetags.pages import installation


@require_safe
def status_page(request: HttpRequest) -> HttpResponse:
    now = status.current()
    return render(request, "status/page.html", {"status": now, "shortages": now.warnings[len(now.incidents) :]})


@require_POST
def dismiss(request: HttpRequest, pk: int) -> HttpResponse:
    status.dismiss(pk)
    return redirect("status")


@require_safe
def installing(request: HttpRequest) -> HttpResponse:
    return render(request, "installing.html", {**installation(), "was_watched": True})


@require_safe
def health(request: HttpRequest) -> HttpResponse:
    """Needs no login, so it tells only whether the database answers."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok\n", content_type="text/plain")


urlpatterns = [
    path("status/", status_page, name="status"),
    path("status/incidents/<int:pk>/dismiss/", dismiss, name="incident-dismiss"),
    path("status/installing/", installing, name="installing"),
    path("health", health, name="health"),
]
