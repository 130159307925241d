"""Tags and filters that every template may use."""

import re
import shlex
from typing import Any

from django import template
from django.conf import settings
from django.template import Context
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from triage.cases.history.timeline import Trend
from triage.cases.models import Implementation, Run, Worker
from triage.running.results import Outcome
from triage.sandbox import limits, processes
from triage.toolchains.arrivals import ARRIVALS
from triage.toolchains.implementations import TOOLCHAIN_KIND
from triage.toolchains.launching import our_program
from triage.web import errors, highlighting, listing, verdict

register = template.Library()
register.filter("highlight", highlighting.highlight)
register.filter("at_line", listing.at_line)
register.simple_tag(listing.line_url)
register.simple_tag(errors.too_large_message)

OUR_COMMAND = re.compile(r"(?:^|(?<=; ))corotriage(?= )")

# What fits a cell of the matrix.
SHORT_OUTCOMES: dict[str, str] = {
    Outcome.PENDING: "…",
    Outcome.INVALID_OUTPUT: "invalid",
    Outcome.FATAL_ERROR: "fatal",
    Outcome.OUT_OF_MEMORY: "memory",
    Outcome.UNSUPPORTED: "declines",
}


@register.filter
def tone(name: str) -> str:
    """The CSS class that colours an outcome."""
    if name == Outcome.OK:
        return "good"
    return "bad" if Outcome(name).is_failure else "quiet"


@register.filter
def stage(name: str) -> str:
    return verdict.STAGES.get(name, "")


@register.filter
def ticked(sentence: str) -> SafeString:
    """A sentence about costs, with what stands in backticks set as code."""
    parts = sentence.split("`")
    return format_html_join(
        "", "{}", ((format_html("<code>{}</code>", part) if number % 2 else part,) for number, part in enumerate(parts))
    )


@register.simple_tag
def outcome(name: str) -> SafeString:
    return format_html('<span class="badge {0} outcome-{1}">{1}</span>', tone(name), name)


@register.simple_tag
def cell(run: Run | None) -> SafeString:
    """A run in the matrix. An `ok` that the oracle has not confirmed has a question mark."""
    if run is None:
        return SafeString('<span class="cell quiet" title="not run">·</span>')
    text, classes, title = SHORT_OUTCOMES.get(run.outcome, run.outcome), tone(run.outcome), run.message[:200]
    if run.is_unconfirmed:
        text, classes, title = "ok?", "good unconfirmed", f"oracle: {run.reason[:200] or run.verdict or 'not asked'}"
    elif run.observation.is_too_new:
        text = "too new"
    if run.group and run.outcome == Outcome.OK:
        text, title = f"{text} {run.group}", f"its program has behaviour {run.group}; {title}".removesuffix("; ")
        classes = classes.replace("good", "warn") if run.case.trend == Trend.CHANGED else classes
    if run.is_borrowed:
        text, title = text + "\N{DAGGER}", f"{title} (no clang: on the IR of clang {run.compiled_by})".strip()
    if run.is_outdated:
        text, title = text + "*", f"{title} (judged by an older corotriage)".strip()
    return format_html(
        '<a class="cell {}" href="{}" title="{}">{}</a>',
        classes,
        reverse("run", args=[run.pk]),
        f"{run.outcome}: {title}" if title else run.outcome,
        text,
    )


@register.simple_tag(takes_context=True)
def tab(context: Context, label: str, name: str, *arguments: int, section: bool = False) -> SafeString:
    """A link that is marked on its own page. With `section`, also on the pages below it."""
    address, here = reverse(name, args=arguments), context["request"].path
    is_current = here.startswith(address) if section else here == address
    return format_html('<a href="{}"{}>{}</a>', address, SafeString(' aria-current="page"' * is_current), label)


@register.simple_tag
def largest_file() -> int:
    return settings.LIMITS.file_size


@register.inclusion_tag("copyable.html")
def copyable(text: str) -> dict[str, str]:
    """A command of ours gets the program's path, unless it is for another machine or the shell would find it."""
    program = "corotriage" if settings.SHARED else shlex.quote(our_program("corotriage"))
    return {"text": OUR_COMMAND.sub(lambda _: program, text)}


def installation() -> dict[str, Any]:
    """For `installing.html`."""
    progress = ARRIVALS.progress
    return {"installing": progress, "total": len(progress.done) + len(progress.waiting)}


@register.inclusion_tag("shortcomings.html")
def shortcomings() -> dict[str, Any]:
    """Says what this installation lacks, where that limits its verdicts or its safety."""
    return {
        **installation(),
        "has_opt": Implementation.objects.filter(active=True, kind=TOOLCHAIN_KIND).exists(),
        "has_worker": Worker.objects.alive().filter(takes_all_work=True).exists(),
        "has_sandbox": processes.is_confining(),
        "limited": limits.in_words(),
    }
