"""The form for a new case. Every page carries it, so that a file can be dropped or text pasted anywhere."""

from typing import NamedTuple

from django.contrib import messages
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_http_methods

from triage import intake
from triage.cases.submission import Submitted
from triage.web.errors import Refusal
from triage.web.live import is_fragment
from triage.web.uploading import accept, expected_in, options_in


class Receipt(NamedTuple):
    name: str
    submitted: Submitted | None = None
    refusal: Refusal | None = None
    is_pasted: bool = False


@require_http_methods(["GET", "HEAD", "POST"])
def new_case(request: HttpRequest) -> HttpResponse:
    """A refusal replaces only the form's receipts, so that the chosen file and all that was typed stay."""
    receipts = _take(request) if request.method == "POST" else []
    context = {"receipts": receipts, "typed": request.POST, "is_empty": request.method == "POST" and not receipts}
    # The page's script sends many files in several requests, and says so.
    submitted = receipts[0].submitted if len(receipts) == 1 and "is_one_of_many" not in request.POST else None
    if submitted and not submitted.is_new:
        messages.info(request, f"This was here already, as case {submitted.case.pk}.")
    if not is_fragment(request):
        return redirect(submitted.case) if submitted else render(request, "upload/page.html", context)
    response = render(request, "upload/receipts.html", context)
    if submitted:
        response["HX-Redirect"] = submitted.case.get_absolute_url()
    return response


def _take(request: HttpRequest) -> list[Receipt]:
    """One bad file does not stop the rest. Headers and a crash script go with the sources beside them."""
    options, typed_name = options_in(request.POST), request.POST.get("name", "").strip()
    files = request.FILES.getlist("file")
    pasted = None
    if (text := request.POST.get("text", "")).strip():
        pasted = SimpleUploadedFile("pasted", text.encode())
        files = [*files, pasted]

    receipts = []
    names = [(typed_name if file is pasted else "") or file.name or "" for file in files]
    companions = intake.companions(names)
    for name, file in zip(names, files, strict=True):
        if name in companions:
            continue
        try:
            submitted = accept(name, file, options, expected_in(request), files)
            receipts.append(Receipt(name, submitted, is_pasted=file is pasted))
        except Refusal as refusal:
            receipts.append(Receipt(name, refusal=refusal, is_pasted=file is pasted))
    return receipts


urlpatterns = [path("cases/new/", new_case, name="new-case")]
