from django.apps import AppConfig
from django.conf import settings

from triage.sandbox import children


class CasesConfig(AppConfig):
    name = "triage.cases"

    def ready(self) -> None:
        children.configure(settings.LIMITS)
