"""What /healthz and /readyz answer."""

import asyncio
import time
from collections.abc import Callable, Sequence

from asgiref.sync import sync_to_async
from django.conf import settings
from django.db import Error, connection

from xpviz.store.database import damage

TIMEOUT_SECONDS = 5
# Readiness waits this long after start-up for a cluster that has not answered at all.
FIRST_ANSWER_SECONDS = 5
_STARTED = time.monotonic()

liveness_checks: list[Callable[[], str]] = []
"""Each returns a fault that only a restart can fix, or an empty string."""


def liveness() -> tuple[str, int]:
    fault = next(filter(None, (check() for check in liveness_checks)), "")
    return (fault, 503) if fault else ("ok", 200)


async def readiness() -> tuple[str, int]:
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            synced = await sync_to_async(are_synced)(settings.SERVED_CLUSTERS)
    except (Error, TimeoutError) as error:
        damage.note(error)
        return damage.reason() or "the database does not answer", 503
    if why := damage.reason():
        return why, 503
    # A web replica serves every cluster, so it stays in service while one cluster syncs.
    ready = settings.ROLE == "web" or synced
    return ("ok", 200) if ready else ("syncing", 503)


def are_synced(names: Sequence[str]) -> bool:
    """Whether the first sync is over for these clusters. No names means all that are stored."""
    # This module is imported before Django's models are loaded.
    from xpviz.store.models import Cluster

    clusters = Cluster.objects.filter(name__in=names) if names else Cluster.objects.all()
    try:
        rows = list(clusters.values_list("ready", "progress__kinds"))
    except Error:
        connection.close()
        raise
    awaited = [kinds for ready, kinds in rows if not ready]
    if len(awaited) == len(rows):
        return False
    if time.monotonic() - _STARTED > FIRST_ANSWER_SECONDS:
        awaited = [kinds for kinds in awaited if kinds]
    return not awaited
