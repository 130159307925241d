"""Tags and filters that every template may use."""

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from triage.toolchains.results import Outcome
from triage.web import highlighting, listing

register = template.Library()
register.filter("highlight", highlighting.highlight)
register.simple_tag(listing.line_url)


@register.filter
def tone(name: str) -> str:
    """The CSS class that colours an outcome."""
    if name == Outcome.OK:
        return "good"
    return "bad" if Outcome(name).is_failure else "quiet"


@register.simple_tag
def outcome(name: str) -> SafeString:
    return format_html('<span class="badge {0} outcome-{1}">{1}</span>', tone(name), name)


@register.inclusion_tag("copyable.html")
def copyable(text: str) -> dict[str, str]:
    return {"text": text}
