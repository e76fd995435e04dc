import os
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import platformdirs
from csp.constants import NONE, SELF
from django.http.request import split_domain_port

from core import limits
from worldream import __version__, environment

PACKAGE_DIR = Path(__file__).resolve().parent
DATA_DIR = environment.data_folder()
MODELS_DIR = platformdirs.user_cache_path("worldream") / "models"

SECRET_KEY = environment.secret_key(DATA_DIR)
VERSION = __version__
DEBUG = environment.switch("WORLDREAM_DEBUG")
OPEN_REGISTRATION = environment.switch("WORLDREAM_OPEN_REGISTRATION")
EMBEDDER = os.environ.get("WORLDREAM_EMBEDDER") or "Xenova/all-MiniLM-L6-v2"
EMBEDDER_URL = os.environ.get("WORLDREAM_EMBEDDER_URL", "")
EMBEDDER_KEY = os.environ.get("WORLDREAM_EMBEDDER_KEY", "")
LLM_URL = os.environ.get("WORLDREAM_LLM_URL", "")
LLM_MODEL = os.environ.get("WORLDREAM_LLM_MODEL", "")
LLM_KEY = os.environ.get("WORLDREAM_LLM_KEY", "")
LLM_CONTEXT = environment.number(
    "WORLDREAM_LLM_CONTEXT", limits.MODEL_CONTEXT, least=limits.LEAST_MODEL_CONTEXT
)
LLM_REPLIES_ONLY = environment.switch("WORLDREAM_LLM_REPLIES_ONLY")
LLM_PATIENCE = 120  # The model's server may be silent for this many seconds.

INSTALLED_APPS = [
    "worldream",
    "transfer",
    "chats",
    "characters",
    "stories",
    "claims",
    "skills",
    "relations",
    "memories",
    "profiles",
    "worlds",
    "core",
    "template_partials",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "corsheaders",
    "csp",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]

MIDDLEWARE = [
    "corsheaders.middleware.CorsMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "core.resubmission.ResubmissionMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "core.middleware.RefusalMiddleware",
    "core.progress.ProgressMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "core.throttling.SignInThrottleMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "worldream.urls"
WSGI_APPLICATION = "worldream.wsgi.application"
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.REQUEST_BYTES
FILE_UPLOAD_TEMP_DIR = DATA_DIR / "uploads"
FILE_UPLOAD_TEMP_DIR.mkdir(mode=0o700, exist_ok=True)
UPLOAD_PATHS = ("/imports/", "/api/imports")  # These accept a larger request.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5 * limits.NODES_PER_LIST

# Hosts and HTTPS

PUBLIC_URL = environment.public_url()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *environment.listed("WORLDREAM_HOSTS")]
# Only this proxy's X-Forwarded-For is trusted. Anyone else could use it to escape the throttles.
TRUSTED_PROXY = os.environ.get("WORLDREAM_PROXY", "127.0.0.1" if PUBLIC_URL else "")
if PUBLIC_URL:
    ALLOWED_HOSTS.append(split_domain_port(urlsplit(PUBLIC_URL).netloc)[0])
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if SECURE_SSL_REDIRECT else 0
SECURE_REDIRECT_EXEMPT = ["^healthz$"]
# Extending HSTS to subdomains, or preloading it, binds hosts that are not Worldream's.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
# Any site's script may call these routes. They take a token, and never a cookie.
CORS_URLS_REGEX = r"^/(api/(?!docs)|v1/|mcp)"
CORS_ALLOW_ALL_ORIGINS = CORS_ALLOW_PRIVATE_NETWORK = True
CORS_ALLOW_HEADERS = ["authorization", "content-type", "*"]  # The star does not cover the first.
CORS_EXPOSE_HEADERS = ["*"]
REQUESTS_PER_MINUTE = environment.number("WORLDREAM_REQUESTS_PER_MINUTE", 12_000)
SIGN_INS_PER_MINUTE = environment.number("WORLDREAM_SIGN_INS_PER_MINUTE", 60)

# Pages

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # The wheel carries the templates inside the package, where APP_DIRS finds them.
        "DIRS": [] if (PACKAGE_DIR / "templates").is_dir() else [PACKAGE_DIR.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.templatetags.i18n",
                "template_partials.templatetags.partials",
                "worlds.templatetags.story",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "core.pages.site",
                "worlds.pages.visiting",
            ],
        },
    }
]
FORM_RENDERER = "core.forms.Renderer"
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # Nobody has to run collectstatic.

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
        "img-src": [SELF, "data:"],
        "object-src": [NONE],
    }
}

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("de", "Deutsch"), ("zh-hans", "简体中文")]
LANGUAGE_COOKIE_AGE = 10 * 365 * 24 * 3600
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
TIME_ZONE = "UTC"

# Storage

DATABASES: dict[str, Any] = {"default": {"ENGINE": "django.db.backends.sqlite3"}}
if database_url := os.environ.get("DATABASE_URL"):
    DATABASES["default"] = environment.database(database_url)
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["ENGINE"] = "core.sqlite3"
    DATABASES["default"]["CONN_MAX_AGE"] = 600
    DATABASES["default"].setdefault("NAME", DATA_DIR / "worldream.sqlite3")
    DATABASES["default"]["OPTIONS"] = {
        # A writer takes the lock when it begins, and so waits instead of failing halfway.
        "transaction_mode": "IMMEDIATE",
        "timeout": 120,
        # secure_delete overwrites erased text instead of leaving it in free pages.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
    }
else:
    # A connection for each of the server's threads would use up PostgreSQL's 100 in two processes.
    pool = {"min_size": 1, "max_size": environment.number("WORLDREAM_CONNECTIONS", 20, least=2)}
    DATABASES["default"].setdefault("OPTIONS", {})["pool"] = pool | {"timeout": 120}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Background work

CELERY_BROKER_URL = os.environ.get("CELERY_BROKER_URL", "")
JOB_LEASE = environment.number("WORLDREAM_JOB_LEASE", 60, least=1)  # seconds
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "worldream"
CELERY_TASK_QUEUES = {"worldream": {}, "worldream-slow": {"routing_key": "worldream-slow"}}
CELERY_WORKER_PREFETCH_MULTIPLIER = 1  # Otherwise quick jobs would wait behind a slow one.
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# A write must not wait for a broker that is away. The sweep announces its job later.
CELERY_BROKER_TRANSPORT_OPTIONS = {"max_retries": 0, "socket_connect_timeout": 1}
CELERY_BEAT_SCHEDULE_FILENAME = str(DATA_DIR / "beat-schedule")

CACHES: dict[str, Any] = {
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 2000},
    }
}
if CELERY_BROKER_URL.startswith("redis"):
    CACHES["default"] = {
        "BACKEND": "django_redis.cache.RedisCache",  # Django's own fails while Redis is down.
        "LOCATION": CELERY_BROKER_URL,
        "KEY_PREFIX": "worldream",
        "VERSION": 2,  # Redis outlives an upgrade, so raise this when a cached class changes.
        "OPTIONS": {"IGNORE_EXCEPTIONS": True, "SOCKET_CONNECT_TIMEOUT": 1, "SOCKET_TIMEOUT": 1},
    }

# Accounts

AUTH_USER_MODEL = "core.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
PASSWORD_RESET_TIMEOUT = 24 * 3600
CSRF_FAILURE_VIEW = "core.error_responses.stale_form"
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "login"

AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_CALLABLE = "core.error_responses.locked_out"
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["core.api.authentication.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["core.api.parsers.BoundedJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "core.api.schema.Schema",
    "DEFAULT_THROTTLE_CLASSES": ["core.throttling.ApiThrottle"],
    "EXCEPTION_HANDLER": "core.api.errors.handle",
    "LIST_SERIALIZER_ERRORS_AS_DICT": True,
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Worldream",
    "DESCRIPTION": "What does this character know, believe and feel at this moment, and why?",
    "VERSION": VERSION,
    "OAS_VERSION": "3.1.0",
    "COMPONENT_SPLIT_REQUEST": True,
    "SCHEMA_PATH_PREFIX": "/api",
    "SERVE_AUTHENTICATION": [],
    "SERVE_INCLUDE_SCHEMA": False,
    # Choices stay inline: several of them share a field name such as "type".
    "POSTPROCESSING_HOOKS": [],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "analysis.encoders": {"level": "INFO"},  # It announces downloads.
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
