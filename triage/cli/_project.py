"""`corotriage run compile_commands.json`, here or on a server."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from splitter.ir.errors import IRError
from triage.intake import Options, parcels
from triage.projects import database, units
from triage.report.printable import printable

from . import _machine
from ._exits import refusing
from ._files import blaming
from ._taken import Json, Taken

if TYPE_CHECKING:
    from triage.cases.models import Implementation
    from triage.cases.work.foreground import Progress

    from ._remote import Server


SENDERS = 4


class Project:
    """A compile_commands.json, and the name that the user gave it, if any."""

    def __init__(self, path: Path, name: str) -> None:
        with blaming(path):
            self.commands = database.read(path, _machine.limits())
        self.name = name

    def store(
        self, options: Options, chosen: Sequence["Implementation"], *, oracle: bool, progress: "Progress"
    ) -> Taken:
        from triage.cases import projects

        with refusing(projects.ProjectError):
            project = projects.opened(self.name, self.commands.location, self.commands.name)
        stored, unusable = projects.read(project, self.commands, options, chosen, oracle=oracle, progress=progress)
        self.name = project.name
        return self._taken(stored, unusable)

    def send(self, server: "Server", options: Options, progress: "Progress") -> Taken:
        """The same on a server, which is sent only what has changed."""
        from triage.cases.storage.storable import storable

        registry, limits = _machine.registry(), _machine.limits()
        names = list(self.commands.entries)
        opening = {"name": self.name, "location": self.commands.location, "folder": self.commands.name, "files": names}
        project = server.call("POST", "projects", json=storable(opening))
        known = {file["name"]: file for file in project["files"]}
        stored, unusable = {}, {}

        def put(name: str, fields: dict[str, str], parcel: bytes | None = None) -> Json:
            files = {"unit": ("unit", parcel)} if parcel else None
            form = storable({"name": name, **fields})
            return server.call("POST", f"projects/{project['id']}/files", data=form, files=files)

        def take(name: str) -> None:
            file = known.get(storable(name), {"fingerprint": ""})
            try:
                report = units.report_of(self.commands, name, options, registry, limits)
                if (fingerprint := units.fingerprint(report)) != file["fingerprint"]:
                    screened = units.screened(report, registry, limits)
                    fields = {"fingerprint": fingerprint, "passes": screened.passes if screened else ""}
                    file = put(name, fields, parcels.pack(screened) if screened else None)
            except IRError as error:
                unusable[name] = IRError(error.message, error.line)
                file = put(name, {"error": str(unusable[name])})
            if file["case"]:
                stored[name] = file["case"]

        for finished in units.each_in_parallel(take, names, SENDERS):
            progress("Sending", finished, len(names))
        self.name = project["name"]
        return self._taken(stored, unusable)

    def _taken(self, stored: dict[str, int], unusable: dict[str, IRError]) -> Taken:
        sources = {name: Path(entry.source) for name, entry in self.commands.entries.items()}
        return Taken(
            [(name, path, stored[name]) for name, path in sources.items() if name in stored],
            [(path, unusable[name]) for name, path in sources.items() if name in unusable],
        )

    def say_what_was_found(self, cases: int) -> None:
        found = f"Project {self.name}: {cases:,} of {len(self.commands.entries):,} C++ files have coroutines."
        click.echo(printable(found), err=True)
