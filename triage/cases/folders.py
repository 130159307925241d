"""Stores many files at once: read in parallel, written in bulk, and one bad file does not stop the rest."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import compress
from pathlib import Path

from django.conf import settings

from splitter.ir.errors import IRError
from triage import intake
from triage.intake import syntax
from triage.sandbox.limits import MEGABYTE

from . import submission
from .history import toolchains
from .models import Case, Implementation, Priority, Worker
from .submission import Draft
from .work.foreground import Progress

GROUP_FILES = 200
GROUP_BYTES = 8 * MEGABYTE
SMALL_FILE = 100_000  # characters


def store_files(
    files: Sequence[Path],
    options: intake.Options,
    implementations: Collection[Implementation],
    *,
    oracle: bool,
    progress: Progress,
) -> tuple[dict[Path, Case], dict[Path, IRError]]:
    """The case of each usable file, with its runs scheduled, and what is wrong with each other.

    Only pages and comparisons show costs. So without a server, they are left until one starts or a comparison asks.
    """
    has_server = Worker.objects.alive().filter(takes_all_work=True).exists()
    registry = toolchains.registry()
    stored: dict[Path, Case] = {}
    unusable: dict[Path, IRError] = {}

    def read(file: Path) -> Draft | None:
        try:
            report = intake.read_file(file, options, registry=registry, limits=settings.LIMITS)
        except IRError as error:
            unusable[file] = error
            return None
        return Draft.of(intake.name_of(file), report)

    def admit(file: Path, draft: Draft) -> Draft:
        try:
            return draft.admitted()
        except IRError as error:
            unusable[file] = error
            return draft

    with ThreadPoolExecutor(settings.JOBS) as pool:
        for group in _groups(files):
            drafts = {file: draft for file, draft in zip(group, pool.map(read, group), strict=True) if draft}
            digests = [draft.digest for draft in drafts.values()]
            known = set(Case.objects.filter(digest__in=digests).values_list("digest", flat=True))
            new = {file: draft for file, draft in drafts.items() if draft.digest not in known}
            cleared = _that_parse({file: draft.report.text for file, draft in new.items() if not draft.report.unit})
            doubtful = {file: draft for file, draft in new.items() if file not in cleared}
            drafts.update(zip(doubtful, pool.map(admit, doubtful, doubtful.values()), strict=True))

            usable = {file: draft for file, draft in drafts.items() if file not in unusable}
            submitted = submission.store(
                list(usable.values()),
                implementations=implementations,
                priority=Priority.BATCH,
                oracle=oracle,
                costs=has_server,
            )
            stored.update(zip(usable, (each.case for each in submitted), strict=True))
            progress("Reading", len(stored) + len(unusable), len(files))
    return stored, {file: unusable[file] for file in files if file in unusable}


def _that_parse(texts: dict[Path, str]) -> set[Path]:
    """One child clears most small files at once. The others, like C++, get a closer look each."""
    small = {file: text for file, text in texts.items() if len(text) < SMALL_FILE}
    parsed = syntax.surely_parse(list(small.values()), settings.LIMITS) if small else []
    return set(compress(small, parsed))


def _groups(files: Sequence[Path]) -> Iterator[list[Path]]:
    """As many files as are good to have in memory, and in one transaction."""
    group: list[Path] = []
    size = 0
    for file in files:
        group.append(file)
        with suppress(OSError):  # reading it will say what is wrong
            size += file.stat().st_size
        if len(group) == GROUP_FILES or size >= GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
