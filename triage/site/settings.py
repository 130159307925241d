"""Every setting, read from the environment. docs/settings.md describes them. Importing this writes nothing."""

from datetime import timedelta
from pathlib import Path
from typing import Any

import environ
from django.utils.functional import SimpleLazyObject

from triage.sandbox import limits
from triage.site import addresses
from triage.site.home import stored_secret
from triage.toolchains.registry import home

env = environ.Env()

HOME = home()
PACKAGE = Path(__file__).resolve().parent.parent

# Work

LIMITS = limits.from_environment()
CORES = limits.CORES
JOBS: int = max(1, env.int("COROTRIAGE_JOBS", CORES))
LEASE_SECONDS: float = env.float("COROTRIAGE_LEASE_SECONDS", 30)
SWEEP_SECONDS = min(3, LEASE_SECONDS / 5)  # sweeps are most of what an idle server costs
KEPT_BUILDS: int = max(2, env.int("COROTRIAGE_KEPT_BUILDS", 30))
# Whether this process runs users' programs natively. `run --execute` sets the variable for itself.
EXECUTE: bool = env.bool("COROTRIAGE_EXECUTE", False)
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
    # Without these, a connection to a machine that has vanished would be waited on for hours.
    patience = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 4}
    DATABASES["default"]["OPTIONS"] = {**patience, **DATABASES["default"].get("OPTIONS", {})}
DATABASES["default"].update(CONN_MAX_AGE=None, CONN_HEALTH_CHECKS=True)

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

# Commands that show no pages load only these, and start that much sooner.
STORE_APPS = ["triage.cases"]

INSTALLED_APPS = [
    *STORE_APPS,
    "triage.accounts",
    "triage.web",
    "axes",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_filters",
    "django_htmx",
    "ninja",
]

# Pages

DEBUG: bool = env.bool("COROTRIAGE_DEBUG", False)
SECRET_KEY = env.str("COROTRIAGE_SECRET_KEY", "") or SimpleLazyObject(lambda: stored_secret(HOME))
ROOT_URLCONF = "triage.web.urls"

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "triage.web.access.AccessMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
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
DATA_UPLOAD_MAX_NUMBER_FILES = 500  # each may be an open file; the page's script sends IR one file at a time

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

# Access

ALLOWED_HOSTS: list[str] = [*addresses.LOOPBACK_NAMES, *env.list("COROTRIAGE_ALLOWED_HOSTS", default=[])]
CSRF_TRUSTED_ORIGINS: list[str] = []  # for a proxy that does not pass the Host header on
PUBLIC_URL: str = env.str("COROTRIAGE_URL", "")
if PUBLIC_URL:
    PUBLIC_URL, public_host = addresses.origin_and_host(PUBLIC_URL)
    ALLOWED_HOSTS.append(public_host)
    CSRF_TRUSTED_ORIGINS.append(PUBLIC_URL)
TRUSTED_PROXY: str = env.str("COROTRIAGE_PROXY", "")

# Whether other machines are meant to reach the server. It also becomes so by listening on their network.
SHARED = bool(PUBLIC_URL or TRUSTED_PROXY) or not all(map(addresses.is_loopback, ALLOWED_HOSTS))

BEHIND_TLS = PUBLIC_URL.startswith("https:")
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = BEHIND_TLS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = BEHIND_TLS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if BEHIND_TLS else 0
# These ask for TLS, and on loopback nothing travels that it could protect.
SILENCED_SYSTEM_CHECKS = [] if SHARED else ["security.W004", "security.W008", "security.W012", "security.W016"]

AUTH_USER_MODEL = "accounts.Account"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "home"
SESSION_COOKIE_NAME = "corotriage_session"

AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]  # not the address alone, which a whole office may share
AXES_LOCKOUT_CALLABLE = "triage.web.views.accounts.locked_out"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_SENSITIVE_PARAMETERS = ["username"]  # which may be a password in the wrong field; the address is logged

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": env.str("COROTRIAGE_LOG_LEVEL", "WARNING").upper()},
    "loggers": {name: {"level": "ERROR"} for name in ("django.request", "psycopg", "waitress.queue")},
}
