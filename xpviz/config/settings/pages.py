"""Applications, middleware, routes, templates and static files."""

from xpviz.config import variables
from xpviz.config.settings.backends import ROLE
from xpviz.config.settings.security import PATH_PREFIX

INSTALLED_APPS = ["django.contrib.sessions", "xpviz.store"]
if ROLE in ("serve", "web"):
    INSTALLED_APPS += ["django.contrib.staticfiles", "django_htmx", "ninja", "xpviz.web"]
# The first four run on the event loop, and the rest in the view's thread.
MIDDLEWARE = [
    "xpviz.web.serving.guards.probes_and_methods",
    "xpviz.features.metrics.views.middleware",
    "xpviz.web.serving.guards.known_hosts",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "xpviz.web.sockets.journal.note_position",
    "xpviz.web.login.middleware.authenticate",
    "xpviz.web.access.middleware.PermissionsMiddleware",
]

ROOT_URLCONF = "xpviz.web.urls"
PAGE_URLCONF = "xpviz.web.page_urls"
ASGI_APPLICATION = "xpviz.web.asgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [variables.assets() / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "xpviz.web.access.context.expiry",
                "xpviz.web.login.views.account",
            ],
            "libraries": {
                "fleet": "xpviz.features.fleet.tags",
                "incidents": "xpviz.features.incidents.tags",
                "operations": "xpviz.features.operations.tags",
                "trees": "xpviz.features.trees.tags",
            },
            "builtins": ["xpviz.web.templatetags.xpviz"],
        },
    }
]
STATIC_URL = f"{PATH_PREFIX}/static/"
STATICFILES_DIRS = [variables.assets() / "static"]
SERVESTATIC_USE_FINDERS = True
# Without this, revalidating the files takes longer than drawing a small page.
SERVESTATIC_MAX_AGE = 300
SERVESTATIC_ALLOW_ALL_ORIGINS = False

OWNER_LABELS = variables.owner_labels()

USE_I18N = False
TIME_ZONE = "UTC"
