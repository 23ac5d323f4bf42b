"""The database and the channel layers."""

from typing import Any
from urllib.parse import urlsplit

from xpviz.config import backend_urls, variables

# serve, web, watch or worker. The watcher process of `xpviz serve` has the role `watch`.
ROLE = variables.text("XPVIZ_ROLE", "serve")
# The clusters that this process shows. Empty means all that the database holds.
SERVED_CLUSTERS: list[str] = []
RETENTION_SECONDS = variables.duration_setting("XPVIZ_RETENTION", 30 * 86400)

CHANNEL_LAYERS: dict[str, Any] = {
    # Inside one process. Groups never expire, because a page can stay open for months.
    "default": {
        "BACKEND": "channels.layers.InMemoryChannelLayer",
        "CONFIG": {"group_expiry": 10**9},
    }
}
if REDIS_URL := backend_urls.redis_url():
    CHANNEL_LAYERS["shared"] = {
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        # Redis pub/sub ignores the database number, so the prefix includes it.
        "CONFIG": {"hosts": [REDIS_URL], "prefix": f"xpviz{urlsplit(REDIS_URL).path[1:] or 0}"},
    }


def _sqlite() -> dict[str, Any]:
    # Each write empties the page cache of every other connection, so only the writer needs one.
    cache_kb = 8000 if ROLE == "watch" else 200
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": variables.data_dir() / "xpviz.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "init_command": "PRAGMA page_size=8192; PRAGMA journal_mode=WAL; "
            "PRAGMA synchronous=NORMAL; "
            f"PRAGMA cache_size=-{cache_kb}; "
            # A credential that is redacted from a row must not stay in the file.
            "PRAGMA secure_delete=ON",
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
        },
    }


def _postgresql(options: dict[str, Any]) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": options.pop("dbname"),
        "PASSWORD": options.pop("password", ""),
        "OPTIONS": options,
        "CONN_HEALTH_CHECKS": True,
    }


DATABASE_POOL_SIZE = variables.number(
    "XPVIZ_DATABASE_POOL", 10, range(2, 10**6), "a number from 2 up"
)

_parameters = backend_urls.database_parameters()
DATABASES = {"default": _postgresql(_parameters) if _parameters else _sqlite()}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
