"""A code base whose files are cases."""

from django.db import models
from django.utils import timezone

from .case import Case


class Project(models.Model):
    name = models.TextField(unique=True)
    location = models.TextField(blank=True)  # of its compile_commands.json, by which a run that gives no name finds it
    read_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/projects/{self.pk}/"

    @property
    def cases(self) -> models.QuerySet[Case]:
        return Case.objects.filter(pk__in=self.files.values("case"))


class ProjectFile(models.Model):
    """One command of the project, as it was last read. It has no case if it has no coroutine, or an error."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="files", db_index=False)
    name = models.TextField()
    fingerprint = models.CharField(max_length=64, blank=True)  # empty after an error, so that it is tried again
    case = models.ForeignKey(Case, models.CASCADE, null=True, blank=True, related_name="project_files")
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_file_each")]

    def __str__(self) -> str:
        return self.name
