"""The threads that pages are made on. Django would start one, and a connection, for each."""

import threading
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any

from asgiref.sync import ThreadSensitiveContext
from django.db.backends.signals import connection_created
from django.dispatch import receiver

MOST_IDLE = 6
_NAME = "pages"

_idle: list[ThreadPoolExecutor] = []


@asynccontextmanager
async def warm_thread() -> AsyncIterator[None]:
    """A thread to one request. None waits for another, which may be waiting for a cluster."""
    executor = _idle.pop() if _idle else ThreadPoolExecutor(1, _NAME)
    reusable = False
    try:
        async with ThreadSensitiveContext(executor=executor):
            yield
        reusable = len(_idle) < MOST_IDLE
    finally:
        if reusable:
            _idle.append(executor)
        else:
            executor.shutdown(wait=False)


@receiver(connection_created)
def _keep_the_cache_small(connection: Any, **_: Any) -> None:
    """Each of these connections lasts, and any write empties its cache."""
    if connection.vendor == "sqlite" and threading.current_thread().name.startswith(_NAME):
        connection.connection.execute("PRAGMA cache_size=-2000")
