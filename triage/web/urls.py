"""Every address of the dashboard and the API. Each file of views lists its own."""

from django.urls import include, path

from triage.web import errors
from triage.web.api.root import api

SUBJECTS = [
    "matrix",
    "uploads",
    "cases",
    "variants",
    "expectations",
    "runs",
    "listings",
    "frames",
    "projects",
    "comparisons",
    "explanations",
    "exports",
    "buckets",
    "toolchains",
    "reductions",
    "campaigns",
    "status",
    "accounts",
]

urlpatterns = [
    *(path("", include(f"triage.web.views.{subject}")) for subject in SUBJECTS),
    path("api/", api.urls),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
