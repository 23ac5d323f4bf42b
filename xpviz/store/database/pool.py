"""The pool of PostgreSQL connections that all threads of a web process share."""

import contextlib
import logging
import threading
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.db import connections

CHECK_SECONDS = 2
TIMEOUT_SECONDS = 5


@contextlib.contextmanager
def pooled() -> Iterator[None]:
    database: Any = connections["default"]
    database.close()
    database.settings_dict["OPTIONS"]["pool"] = {
        "min_size": 2,
        "max_size": settings.DATABASE_POOL_SIZE,
        "timeout": TIMEOUT_SECONDS,
        # The pool's retry delay doubles, and could last minutes after the server is back.
        "reconnect_timeout": CHECK_SECONDS,
    }
    # The pool would log every connection attempt during an outage.
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
    pool, stopping = database.pool, threading.Event()
    pool.open()

    def replace_broken() -> None:
        # Otherwise a request would wait after each broken connection that the pool finds.
        while not stopping.wait(CHECK_SECONDS):
            pool.check()

    threading.Thread(target=replace_broken, name="pool", daemon=True).start()
    try:
        yield
    finally:
        stopping.set()
        pool.close(timeout=1)
