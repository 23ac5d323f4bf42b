"""Finding the clusters that a request may read."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from django.conf import settings
from django.db.models import QuerySet
from django.http import Http404

from xpviz.store.models import Cluster
from xpviz.store.permissions import is_limited
from xpviz.store.visibility import masked_state
from xpviz.web.access.context import token_cluster
from xpviz.web.access.reviews import AccessCheckFailed

T = TypeVar("T")

_count_cache: dict[tuple[str, str], tuple[object, Any]] = {}


def _allowed_names() -> list[str] | None:
    """None means every cluster in the database."""
    names: list[str] | None = settings.SERVED_CLUSTERS or None
    if only := token_cluster.get():
        return [only] if names is None or only in names else []
    return names


def served() -> QuerySet[Cluster]:
    clusters, names = Cluster.objects.order_by("name"), _allowed_names()
    return clusters if names is None else clusters.filter(name__in=names)


def served_names() -> list[str]:
    if len(settings.SERVED_CLUSTERS) == 1:
        return list(settings.SERVED_CLUSTERS)
    return list(served().values_list("name", flat=True))


def present_time() -> float:
    """The time by the clusters' clocks, for a page that is not about one cluster."""
    return time.time() + max(served().values_list("clock_offset", flat=True), default=0)


def get_cluster(name: str) -> Cluster:
    allowed = (names := _allowed_names()) is None or name in names
    cluster = Cluster.objects.named(name) if allowed else None
    if cluster is None:
        raise Http404(f"xpviz does not watch a cluster named {name}.")
    return masked_state(cluster)


def counted_once(cluster: Cluster, name: str, count: Callable[[], T]) -> T:
    """Viewers who see everything share the result of `count` until the cluster's next write."""
    if is_limited():
        return count()
    key, version = (cluster.name, name), (cluster.version, cluster.heartbeat)
    if not (cached := _count_cache.get(key)) or cached[0] != version:
        cached = _count_cache[key] = version, count()
    result: T = cached[1]
    return result


def each(query: Callable[[Cluster], T]) -> list[tuple[Cluster, T | None]]:
    """Calls `query` for each cluster. Its result is None if access cannot be checked there."""

    def run(cluster: Cluster) -> T | None:
        # Reviews in an unreachable cluster would time out, and delay all other clusters.
        if cluster.trouble and is_limited():
            return None
        try:
            return query(cluster)
        except AccessCheckFailed:
            return None

    return [(cluster, run(cluster)) for cluster in map(masked_state, served())]
