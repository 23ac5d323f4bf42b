"""Who may connect, and by which names."""

from urllib.parse import urlsplit

from xpviz import config
from xpviz.settings.login import *  # noqa: F403

DEBUG = False
SECRET_KEY = config.secret_key()

PUBLIC_URL = config.public_url()
PUBLIC_ORIGIN = PUBLIC_URL
PATH_PREFIX = ""
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if _public_host := urlsplit(PUBLIC_URL).hostname:
    ALLOWED_HOSTS.append(f"[{_public_host}]" if ":" in _public_host else _public_host)

INSTALLED_APPS = ["django.contrib.staticfiles", "django_htmx", "ninja", "xpviz.store", "xpviz.web"]
MIDDLEWARE = [
    "xpviz.web.guards.probes_and_hosts",
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "xpviz.web.login.middleware.authenticate",
    "xpviz.web.access.middleware.WithRights",
]
