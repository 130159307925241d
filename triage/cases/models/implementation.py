"""The columns of the matrix."""

import re

from django.db import models

from triage.toolchains.implementations import Kind


class Implementation(models.Model):
    """A name that some machine has announced, with the build that now goes by that name."""

    name = models.TextField(unique=True)
    kind = models.CharField(max_length=16)
    origin = models.CharField(max_length=16)
    version = models.TextField(blank=True)
    build = models.TextField()  # changes with the binary, its libraries, and our code that judges it
    host = models.TextField()  # the machine that brought this build,
    home = models.TextField(default="")  # and its COROTRIAGE_HOME
    active = models.BooleanField(default=True)  # a removed one keeps its results, and gets no new cases

    def __str__(self) -> str:
        return self.name

    @property
    def major(self) -> int:
        """LLVM's major version; 0 for the splitter."""
        return int(self.version.partition(".")[0] or 0)

    @property
    def is_release(self) -> bool:
        """Whether it stands for its version in timelines. Someone's own build may have any patch in it."""
        return self.kind == Kind.OPT and re.fullmatch(r"opt-\d+", self.name) is not None

    @property
    def column(self) -> tuple[int, list[int], bool, str]:
        """Sorts the splitter first, then each opt from oldest to newest, then llvmlite."""
        group = [Kind.SPLITTER, Kind.OPT, Kind.LLVMLITE].index(Kind(self.kind))
        return group, [int(number) for number in re.findall(r"\d+", self.version)], not self.is_release, self.name
