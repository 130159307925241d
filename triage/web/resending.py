"""Acts on a form once, however often a double click or a reload sends it."""

import hashlib
from collections.abc import Callable
from datetime import timedelta

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.shortcuts import redirect
from django.utils import timezone

from triage.cases.models import SentForm

REMEMBERED_FOR = timedelta(days=7)


def once(request: HttpRequest, act: Callable[[], HttpResponse], notice: str = "") -> HttpResponse:
    """Calls `act` in a transaction. If it raises, the form may be sent again; if not, a repeat leads where it led.

    Django masks the CSRF token anew for each page, so the token and the fields together tell one sending from another.
    """
    with transaction.atomic():
        if len(request.POST.get("csrfmiddlewaretoken", "")) != CSRF_TOKEN_LENGTH:
            return act()
        digest = hashlib.sha256(repr((request.path, sorted(request.POST.lists()))).encode()).hexdigest()
        sent, is_new = SentForm.objects.get_or_create(digest=digest)  # a twin in flight waits here
        if not is_new:
            messages.info(request, notice or "That form had been sent already, and was acted on once.")
            return redirect(sent.led_to)
        response = act()
        sent.led_to = response.get("Location") or request.path
        sent.save()
    SentForm.objects.filter(sent_at__lt=timezone.now() - REMEMBERED_FOR).delete()
    return response
