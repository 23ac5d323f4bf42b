"""The database and the channel layer."""

import os

from xpviz import config

# The command that is running: serve, web, watch or worker.
ROLE = os.environ.get("XPVIZ_ROLE", "serve")

# `xpviz serve` shows the clusters that it watches. Empty means all that the database holds.
SERVED_CLUSTERS: list[str] = []
RETENTION_SECONDS = config.duration_setting("XPVIZ_RETENTION", 30 * 86400)

CHANNEL_LAYERS = {
    # A group's members last as long as their sockets, which may be open on a wall for months.
    "default": {
        "BACKEND": "channels.layers.InMemoryChannelLayer",
        "CONFIG": {"group_expiry": 10**9},
    }
}

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": config.data_dir() / "xpviz.sqlite3",
        "OPTIONS": {
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; "
            "PRAGMA cache_size=-24000; PRAGMA wal_autocheckpoint=8000",
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
