"""What became of the files that `corotriage run` was given, here or on a server."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from splitter.ir.errors import IRError

Json = dict[str, Any]


class Taken(NamedTuple):
    stored: list[tuple[str, Path, int]]  # each usable file's name and path, and the id of its case
    unusable: list[tuple[Path, IRError]]

    @classmethod
    def of_files(cls, stored: Mapping[Path, int], unusable: Mapping[Path, IRError]) -> "Taken":
        from triage.intake import name_of

        return cls([(name_of(file), file, case_id) for file, case_id in stored.items()], list(unusable.items()))

    @property
    def case_ids(self) -> list[int]:
        return list(dict.fromkeys(case_id for _, _, case_id in self.stored))

    def as_json(self, cases: Iterable[Json]) -> tuple[list[Json], list[Json]]:
        """Each case under its file's name, unless someone has deleted it meanwhile; and the errors."""
        by_id = {case["id"]: case for case in cases}
        return (
            [{**by_id[pk], "name": name, "path": str(path)} for name, path, pk in self.stored if pk in by_id],
            [{"path": str(path), "line": error.line, "message": error.message} for path, error in self.unusable],
        )
