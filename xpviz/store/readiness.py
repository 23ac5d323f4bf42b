"""What /readyz answers."""

import time
from collections.abc import Sequence

from django.conf import settings
from django.db import Error as DatabaseError

from xpviz.store.models import Cluster

# How long a cluster that has not said a word may hold up those that are in sync.
SILENCE_SECONDS = 5

_first_in_sync: float | None = None
_has_been_ready = False


def ready(names: Sequence[str]) -> bool:
    """For these clusters, or for all that the database holds.

    It stays true for as long as the database answers. Otherwise a new cluster, or a change of
    watcher, would take every web replica out of service at once.
    """
    global _has_been_ready
    try:
        rows = list(Cluster.objects.filter(name__in=names) if names else Cluster.objects.all())
    except DatabaseError:
        return False
    _has_been_ready = _has_been_ready or _settled(rows)
    return _has_been_ready


def _settled(rows: list[Cluster]) -> bool:
    global _first_in_sync
    awaited = [row for row in rows if not _can_be_shown(row)]
    if len(awaited) == len(rows):
        return False
    _first_in_sync = _first_in_sync or time.monotonic()
    if time.monotonic() - _first_in_sync > SILENCE_SECONDS:
        awaited = [row for row in awaited if row.progress.get("kinds")]
    return not awaited


def _can_be_shown(row: Cluster) -> bool:
    """A web replica has no sync of its own to wait for."""
    if settings.ROLE == "web" and row.origin == "cluster":
        return row.ready or row.as_of is not None or row.state == "stale"
    return row.ready
