"""Links to lines."""

from django.urls import reverse


def line_url(name: str, pk: int, line: int) -> str:
    """The address of one line in a listing. The query picks the window, and the fragment scrolls to the line."""
    page = reverse(name, args=[pk])
    return f"{page}?line={line}#L{line}" if line else page
