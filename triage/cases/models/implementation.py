"""The columns of the matrix, and the builds that their names have stood for."""

import re

from django.db import models

from triage.toolchains.implementations import Traits, major_of, traits_of


class NewestBuilds(models.Manager["Implementation"]):
    def get_queryset(self) -> models.QuerySet["Implementation"]:
        return super().get_queryset().filter(newest=None)


class Implementation(models.Model):
    """A name that some machine has announced, with the build that now goes by that name; or an earlier build of one."""

    name = models.TextField(unique=True)
    kind = models.CharField(max_length=16)
    origin = models.CharField(max_length=16)
    version = models.TextField(blank=True)
    identity = models.TextField(blank=True)  # of the binary and its libraries; the first release did not keep it
    fingerprint = models.TextField()  # of those and our code that judges them: a worker must have the same
    host = models.TextField()  # the machine that brought this build,
    home = models.TextField(default="")  # and its COROTRIAGE_HOME
    active = models.BooleanField(default=True)  # a removed one keeps its results, and gets no new cases

    newest = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="earlier_builds")
    number = models.IntegerField(default=1)  # among the builds of its name
    first_seen = models.DateTimeField(null=True, blank=True)
    revision = models.TextField(blank=True)
    pinned = models.BooleanField(default=False)

    builds = models.Manager["Implementation"]()  # all rows
    objects = NewestBuilds()  # one for each name

    def __str__(self) -> str:
        return self.name

    @property
    def is_newest(self) -> bool:
        return self.newest_id is None

    @property
    def label(self) -> str:
        """`trunk@7`, which goes on meaning this build after a rebuild."""
        return f"{self.name.partition('@')[0]}@{self.number}"

    @property
    def major(self) -> int:
        """LLVM's major version; 0 for the splitter."""
        return major_of(self.version)

    @property
    def traits(self) -> Traits:
        return traits_of(self.kind)

    @property
    def is_release(self) -> bool:
        """Whether it stands for its version in timelines. Someone's own build may have any patch in it."""
        return self.traits.is_toolchain and re.fullmatch(r"opt-\d+", self.name) is not None

    @property
    def column(self) -> tuple[int, list[int], bool, str]:
        """Sorts the splitter first, then each opt from oldest to newest, then llvmlite."""
        version = [int(number) for number in re.findall(r"\d+", self.version)]
        return self.traits.column, version, not self.is_release, self.name

    @property
    def recency(self) -> tuple[object, ...]:
        """Sorts as `column` does, and the builds of one name from oldest to newest."""
        return *self.column[:3], self.number
