"""The status page, for monitoring."""

from django.http import HttpRequest
from ninja import Router

from triage.cases.work import status
from triage.web.api.shapes import ERRORS

router = Router(tags=["Status"])


@router.get("/status", response={200: status.Status, **ERRORS})
def get_status(request: HttpRequest) -> status.Status:
    """Workers, queue and toolchains. All is well while `warnings` and `failures` are empty."""
    return status.current()
