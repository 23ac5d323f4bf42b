"""Routes, templates and static files."""

from xpviz import config

ROOT_URLCONF = "xpviz.web.urls"
ASGI_APPLICATION = "xpviz.web.asgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [config.assets() / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": ["django.template.context_processors.request"],
            "builtins": ["django.templatetags.static", "xpviz.web.templatetags.xpviz"],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [config.assets() / "static"]
SERVESTATIC_USE_FINDERS = True
SERVESTATIC_MAX_AGE = 0
SERVESTATIC_ALLOW_ALL_ORIGINS = False

USE_I18N = False
TIME_ZONE = "UTC"
