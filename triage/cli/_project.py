"""`corotriage run compile_commands.json`, here or on a server."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from splitter.ir.errors import IRError
from triage.cases.storage.storable import storable
from triage.intake import Options, Report, parcels
from triage.projects import database, units
from triage.report.printable import printable

from . import _machine
from ._files import blaming
from ._taken import Taken

if TYPE_CHECKING:
    from triage.cases.models import Implementation
    from triage.cases.work.foreground import Progress

    from ._remote import Server


SENDERS = 4


class Project:
    """A compile_commands.json, and the name that the user gave it, if any."""

    def __init__(self, path: Path, name: str) -> None:
        self.registry, self.limits = _machine.registry(), _machine.limits()
        with blaming(path):
            self.commands = database.read(path, self.limits)
        self.name = name

    def store(
        self, options: Options, chosen: Sequence["Implementation"], *, oracle: bool, progress: "Progress"
    ) -> Taken:
        from django.conf import settings

        from triage.cases import projects, runs
        from triage.cases.models import Priority

        project = projects.opened(self.name, self.commands.location, self.commands.name)
        self.name = project.name

        def keep(name: str, fingerprint: str, found: Report | IRError) -> int | None:
            draft = projects.draft_of(name, found) if isinstance(found, Report) else found
            return projects.record(project, name, fingerprint, draft, chosen, oracle=oracle).case_id

        known = {file.name: (file.fingerprint, file.case_id) for file in project.files.all()}
        taken = self._read(options, known, keep, settings.JOBS, partial(progress, "Reading"))
        projects.keep_only(project, self.commands.entries)
        runs.schedule(sorted(taken.case_ids), chosen, Priority.BATCH, oracle=oracle)
        return taken

    def send(self, server: "Server", options: Options, progress: "Progress") -> Taken:
        """The same on a server."""
        names = list(self.commands.entries)
        opening = {"name": self.name, "location": self.commands.location, "folder": self.commands.name, "files": names}
        project = server.call("POST", "projects", json=storable(opening))
        self.name = project["name"]

        def keep(name: str, fingerprint: str, found: Report | IRError) -> int | None:
            form, files = {"name": name, "fingerprint": fingerprint}, None
            if isinstance(found, IRError):
                form["error"] = str(found)
            elif screened := units.screened(found, self.registry, self.limits):
                form["passes"], files = screened.passes, {"unit": ("unit", parcels.pack(screened))}
            file = server.call("POST", f"projects/{project['id']}/files", data=storable(form), files=files)
            case_id: int | None = file["case"]
            return case_id

        known = {file["name"]: (file["fingerprint"], file["case"]) for file in project["files"]}
        return self._read(options, known, keep, SENDERS, partial(progress, "Sending"))

    def _read(
        self,
        options: Options,
        known: Mapping[str, tuple[str, int | None]],
        keep: Callable[[str, str, Report | IRError], int | None],
        threads: int,
        progress: Callable[[int, int], None],
    ) -> Taken:
        """`known` has each file's fingerprint and case as they were. `keep` gets only what has changed since."""
        stored, unusable = {}, {}

        def take(name: str) -> None:
            fingerprint, case_id = known.get(storable(name), ("", None))
            try:
                report = units.report_of(self.commands, name, options, self.registry, self.limits)
                if (now := units.fingerprint(report)) != fingerprint:
                    case_id = keep(name, now, report)
            except IRError as error:
                unusable[name] = IRError(error.message, error.line, error.column)  # its traceback would keep the unit
                case_id = keep(name, "", error)
            if case_id:
                stored[name] = case_id

        sources = {name: Path(entry.source) for name, entry in self.commands.entries.items()}
        for finished in units.each_in_parallel(take, list(sources), threads):
            progress(finished, len(sources))
        return Taken(
            [(name, path, stored[name]) for name, path in sources.items() if name in stored],
            [(path, unusable[name]) for name, path in sources.items() if name in unusable],
        )

    def say_what_was_found(self, cases: int) -> None:
        found = f"Project {self.name}: {cases:,} of {len(self.commands.entries):,} C++ files have coroutines."
        click.echo(printable(found), err=True)
