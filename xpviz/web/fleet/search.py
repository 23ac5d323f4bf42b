"""Search across clusters: each cluster's best matches, merged into one order."""

import heapq
from collections.abc import Container
from itertools import islice
from typing import NamedTuple

from xpviz.core.kinds import PARENT_ROLES
from xpviz.store import resources
from xpviz.store.models import Cluster
from xpviz.store.resources import Hit
from xpviz.web.clusters import each


class _Match(NamedTuple):
    """Sorts as `resources.search` does."""

    inexact: bool
    childless: bool
    length: int
    rid: str
    cluster: str


def counts(text: str) -> list[tuple[Cluster, int | None]]:
    return each(lambda cluster: resources.search(cluster.name, text).count())


def hits(
    text: str, window: slice, among: Container[str] | None = None
) -> list[tuple[Cluster, Hit]]:
    """`among` spares the clusters that are known to have no match."""
    words = text.lower().replace("/", " ").split()

    def best(cluster: Cluster) -> list[_Match]:
        if among is not None and cluster.name not in among:
            return []
        rows = resources.search(cluster.name, text).values_list("name", "role", "rid")
        return [
            _Match(name not in words, role not in PARENT_ROLES, len(name), rid, cluster.name)
            for name, role, rid in rows[: window.stop]
        ]

    ranked = heapq.merge(*(matches or () for _, matches in each(best)))
    chosen = [(match.cluster, match.rid) for match in islice(ranked, window.start, window.stop)]

    def described(cluster: Cluster) -> list[Hit]:
        if not (rids := [rid for name, rid in chosen if name == cluster.name]):
            return []
        return resources.hits(
            cluster.name, resources.search(cluster.name, text).filter(rid__in=rids)
        )

    found = {
        (cluster.name, str(hit.id)): (cluster, hit)
        for cluster, answer in each(described)
        for hit in answer or ()
    }
    return [found[key] for key in chosen if key in found]
