"""The status page, for monitoring."""

from django.http import HttpRequest
from ninja import Router, Status

from triage.cases.work import status
from triage.web.api.shapes import ERRORS

router = Router(tags=["Status"])


@router.get("/status", response={200: status.Status, **ERRORS})
def get_status(request: HttpRequest) -> status.Status:
    """Workers, queue and toolchains. All is well while `warnings` and `failures` are empty."""
    return status.current()


@router.delete("/status/incidents/{int:incident_id}", response={204: None, **ERRORS})
def dismiss_incident(request: HttpRequest, incident_id: int) -> Status[None]:
    """For a worker or a toolchain that is not coming back."""
    status.dismiss(incident_id)
    return Status(204, None)
