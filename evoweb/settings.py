"""Django and Celery settings. The environment variables are listed in docs/running.md."""

from importlib.util import find_spec
from pathlib import Path

from evoweb import environment
from evoweb.home import data_folder, secret_key

HOME = data_folder()
PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

SECRET_KEY = environment.text("EVOWEB_SECRET_KEY") or secret_key(HOME)
DEBUG = environment.flag("EVOWEB_DEBUG", False)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *environment.host_names("EVOWEB_HOSTS")]

# Where users find the site, if that is through a proxy.
PUBLIC_URL = environment.public_url("EVOWEB_URL")
if PUBLIC_URL:
    ALLOWED_HOSTS.append(environment.host_of(PUBLIC_URL))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
BEHIND_TLS = PUBLIC_URL.startswith("https:")
if BEHIND_TLS:
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_HSTS_SECONDS = 365 * 86_400
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "evoweb.accounts.admin_config.Config",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "ninja",  # for its own copy of the API page's script
    "evoweb.accounts",
    "evoweb.bundles",
    "evoweb.datasets",
    "evoweb.experiments",
    "evoweb.jobs",
    "evoweb.predictions",
    "evoweb.sharing",
    "evoweb.storage",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "evoweb.request_text.TextMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "evoweb.reopening.BackToTheFormMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "evoweb.vanishing.VanishingMiddleware",
    "evoweb.sharing.middleware.through_links",
    "evoweb.sharing.middleware.SignInOrLinkMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "evoweb.operations.troubles.TroubleMiddleware",
    "evoweb.experiments.unusable.UnusableSpecMiddleware",
]
ROOT_URLCONF = "evoweb.urls"
WSGI_APPLICATION = "evoweb.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            # Not through an app, which every command would import, with the engine behind it.
            "libraries": {"findings": "evoweb.presets.templatetags.findings"},
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "evoweb.jobs.compiling.context",
                "evoweb.operations.disk.context",
                "evoweb.sharing.middleware.context",
            ],
        },
    }
]
TIME_ZONE = "UTC"
USE_I18N = False

# Static files are served from where they are installed, so there is no collecting step.
_plotly = find_spec("plotly")
assert _plotly and _plotly.origin
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static", ("plotly", Path(_plotly.origin).parent / "package_data")]
WHITENOISE_USE_FINDERS = True

LOGIN_URL = "accounts:sign_in"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = LOGIN_URL
OPEN_SIGN_UP = environment.flag("EVOWEB_OPEN_SIGN_UP", False)
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator", "OPTIONS": options}
    for name, options in [
        ("MinimumLength", {"min_length": 10}),
        ("CommonPassword", {}),
        ("UserAttributeSimilarity", {}),
    ]
]
# Cookies ignore ports: Django's usual names would collide with other sites on this machine.
SESSION_COOKIE_NAME = "evoweb_session"
SESSION_COOKIE_AGE = 90 * 86_400
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "evoweb.scratch.NamelessUploads",
]
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 2**20  # a pasted MAX-SAT instance is a form field
DATA_UPLOAD_MAX_NUMBER_FIELDS = 25_000  # a wide table's form has fields for each column
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "style-src": ["'self'", "'unsafe-inline'"],  # Plotly styles its charts in line
        "img-src": ["'self'", "data:", "blob:"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}

# A worker that is silent for this long loses its run to another.
LEASE_SECONDS = environment.number("EVOWEB_LEASE_SECONDS", 15.0)
# One experiment has a worker for so long, while another waits.
TURN_SECONDS = environment.number("EVOWEB_TURN_SECONDS", 5.0)
# For each user, unless their allowance says otherwise.
MAX_RUNS = environment.number("EVOWEB_MAX_RUNS", 50_000, may_be_zero=True)
MAX_HOURS = environment.number("EVOWEB_MAX_HOURS", 10_000.0, may_be_zero=True)
MAX_GIGABYTES = environment.number("EVOWEB_MAX_GIGABYTES", 100.0, may_be_zero=True)
WARM_UP = environment.flag("EVOWEB_WARM_UP", True)

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
_database = environment.database("DATABASE_URL", HOME / "evoweb.sqlite3")
DATABASES = {"default": _database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}

CELERY_BROKER_URL = environment.redis_url("REDIS_URL")
if CELERY_BROKER_URL:
    # Without these, publishing to a frozen Redis hangs a request for most of a minute.
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "socket_timeout": 2,
        "socket_connect_timeout": 2,
        "max_retries": 0,
    }
else:
    CELERY_BROKER_TRANSPORT = "evoweb.jobs.broker:Transport"
    CELERY_BROKER_URL = "localhost"  # unused, but kombu warns of a missing host
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_DEFAULT_QUEUE = "evoweb"
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_REDIRECT_STDOUTS = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "evoweb": {"level": environment.log_level("EVOWEB_LOG_LEVEL")},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},  # a refused request is not the server's trouble
        "waitress.queue": {"level": "ERROR"},
    },
}
