"""Every address of the dashboard and the API."""

from django.urls import URLResolver

urlpatterns: list[URLResolver] = []
