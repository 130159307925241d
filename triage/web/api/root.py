"""Puts the API together, and gives each of its errors the same shape."""

from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI, Swagger
from ninja.errors import HttpError, ValidationError
from ninja.openapi.schema import OpenAPISchema
from ninja.operation import Operation

from triage.web import errors
from triage.web.api import buckets, campaigns, cases, comparisons, exports, projects, reductions, runs, status, tracking
from triage.web.errors import Refusal


class Reference(Swagger):
    template = "api.html"


class API(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        """Generated clients name their methods by this, so it must not change when a file moves."""
        return operation.view_func.__name__

    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        schema = super().get_openapi_schema(**options)
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return schema


api = API(
    title="corotriage API",
    description="## In short\n\nUpload a file, then ask for its case until it is done. Errors have one shape.",
    version=version("corotriage"),
    urls_namespace="api",
    # `access` checks tokens, before any body is read. Where there are no accounts, none is needed.
    openapi_extra={"security": [{"token": []}, {}]},
    # Left to itself, the page sends its address to a validator on the internet.
    docs=Reference(settings={"validatorUrl": None, "deepLinking": False, "defaultModelsExpandDepth": -1}),
)
for subject in (buckets, campaigns, cases, comparisons, exports, projects, reductions, runs, status, tracking):
    api.add_router("", subject.router)

api.add_exception_handler(Http404, errors.not_found)
api.add_exception_handler(PermissionDenied, errors.forbidden)
for refusal in errors.REFUSALS:
    api.add_exception_handler(refusal, errors.refused)


@api.exception_handler(ValidationError)
def invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    message = "; ".join(f"{problem['loc'][-1]}: {problem['msg']}" for problem in error.errors)
    return errors.invalid(message).answer(request)


@api.exception_handler(HttpError)
def unreadable(request: HttpRequest, error: HttpError) -> HttpResponse:
    cause = HTTPStatus(error.status_code)
    code = "invalid-request" if cause is HTTPStatus.BAD_REQUEST else cause.name.lower().replace("_", "-")
    return Refusal(cause, code, str(error)).answer(request)
