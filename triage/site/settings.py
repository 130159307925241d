"""Every setting, read from the environment. docs/settings.md describes them. Importing this writes nothing."""

import os
from pathlib import Path
from typing import Any

import environ
from django.utils.functional import SimpleLazyObject

from triage.site.home import stored_secret
from triage.toolchains import limits
from triage.toolchains.registry import home

env = environ.Env()

HOME = home()
PACKAGE = Path(__file__).resolve().parent.parent

# Work

LIMITS = limits.from_environment()
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
JOBS: int = max(1, env.int("COROTRIAGE_JOBS", CORES))
LEASE_SECONDS: float = env.float("COROTRIAGE_LEASE_SECONDS", 30)
SWEEP_SECONDS = min(3, LEASE_SECONDS / 5)  # sweeps are most of what an idle server costs
LOAD_SAMPLES: bool = env.bool("COROTRIAGE_SAMPLES", True)

# Empty: the worker lives in the server's process.
BROKER_URL: str = env.str("CELERY_BROKER_URL", "")

# The database

DATABASES: dict[str, dict[str, Any]]
if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db("DATABASE_URL")}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "store.sqlite3"}}

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        # A deferred transaction that comes to write fails at once if another got there first.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        # A result that a power cut takes is made again, so only an upload waits for the disk: see `submission`.
        "init_command": "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16777216",
    }
else:
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
DATABASES["default"].update(CONN_MAX_AGE=None, CONN_HEALTH_CHECKS=True)

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

# Commands that show no pages load only these, and start that much sooner.
STORE_APPS = ["triage.cases"]

INSTALLED_APPS = [
    *STORE_APPS,
    "triage.web",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_filters",
    "django_htmx",
    "ninja",
]

# Pages

DEBUG: bool = env.bool("COROTRIAGE_DEBUG", False)
SECRET_KEY = env.str("COROTRIAGE_SECRET_KEY", "") or SimpleLazyObject(lambda: stored_secret(HOME))
ALLOWED_HOSTS: list[str] = env.list("COROTRIAGE_ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])
ROOT_URLCONF = "triage.site.urls"

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "triage.web.access.AccessMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel has them inside the package, a checkout beside it.
        "DIRS": [PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "triage.web.templatetags.pages",
            ],
        },
    }
]

CSRF_FAILURE_VIEW = "triage.web.errors.stale_form"
CSRF_COOKIE_NAME = "corotriage_csrf"  # all ports of localhost share their cookies
MESSAGE_STORAGE = "django.contrib.messages.storage.cookie.CookieStorage"
DATA_UPLOAD_MAX_MEMORY_SIZE = LIMITS.file_size + limits.MEGABYTE  # pasted text is a form field

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # straight from the apps, so that there is no collectstatic step

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'none'"],
        "script-src": ["'self'"],
        "style-src": ["'self'"],
        "connect-src": ["'self'"],
        "form-action": ["'self'"],
        "img-src": ["'self'", "data:"],
        "frame-ancestors": ["'none'"],
        "base-uri": ["'none'"],
    }
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": env.str("COROTRIAGE_LOG_LEVEL", "WARNING").upper()},
    "loggers": {name: {"level": "ERROR"} for name in ("django.request", "psycopg", "waitress.queue")},
}
