"""PostgreSQL connections for pages. However many threads serve them, they share a few."""

import contextlib
import logging
import threading
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.db import connections

CHECK_SECONDS = 2
LONGEST_WAIT = 5


@contextlib.contextmanager
def pooled() -> Iterator[None]:
    database: Any = connections["default"]
    database.close()
    database.settings_dict["OPTIONS"]["pool"] = {
        "min_size": 2,
        "max_size": settings.DATABASE_POOL_SIZE,
        "timeout": LONGEST_WAIT,
        # Its pauses double, and would go on for minutes after the server is back.
        "reconnect_timeout": CHECK_SECONDS,
    }
    # It warns of every attempt during an outage.
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
    pool, stopping = database.pool, threading.Event()
    pool.open()

    def replace_the_dead() -> None:
        # Left to a request, the pool would pause after each dead connection that it found.
        while not stopping.wait(CHECK_SECONDS):
            pool.check()

    threading.Thread(target=replace_the_dead, name="pool", daemon=True).start()
    try:
        yield
    finally:
        stopping.set()
        pool.close(timeout=1)
