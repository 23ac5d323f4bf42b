"""Whether the first sync is over, for /readyz."""

import time
from collections.abc import Sequence

from xpviz.store.models import Cluster

# How long after the start a cluster that has not said a word holds up those that are in sync.
SILENCE_SECONDS = 5
_STARTED = time.monotonic()


def ready(names: Sequence[str]) -> bool:
    """For these clusters, or for all that the database holds."""
    clusters = Cluster.objects.filter(name__in=names) if names else Cluster.objects.all()
    rows = list(clusters.values_list("ready", "progress"))
    awaited = [progress for is_ready, progress in rows if not is_ready]
    if len(awaited) == len(rows):
        return False
    if time.monotonic() - _STARTED > SILENCE_SECONDS:
        awaited = [progress for progress in awaited if progress.get("kinds")]
    return not awaited
