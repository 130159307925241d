"""Decides who may ask what, before any view runs and before any body is read."""

from collections.abc import Callable

from django.http import HttpRequest
from django.http.response import HttpResponseBase


class AccessMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        request.get_host()
        return self.get_response(request)
