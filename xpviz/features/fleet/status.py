"""The status of each cluster, from the trees and problems that the viewer may see."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from django.conf import settings

from xpviz.core.health import TREE_HEALTHS
from xpviz.store.models import Cluster
from xpviz.store.queries import problems, trees
from xpviz.store.queries.problems import Group
from xpviz.store.queries.trees import Tally
from xpviz.web.access.context import token_cluster
from xpviz.web.clusters import counted_once, each

Gap = Literal["unchecked", "stale", "syncing", "unreadable", "namespaces"]


@dataclass(frozen=True)
class ClusterStatus:
    cluster: Cluster
    tally: Tally | None = None
    """None if the viewer's access cannot be checked."""
    problems: list[Group] = field(default_factory=list)

    @property
    def gap(self) -> Gap | None:
        return find_gap(self.cluster, checked=self.tally is not None)

    @property
    def current(self) -> bool:
        """Whether the counts are up to date."""
        return self.gap in (None, "unreadable", "namespaces")


def cluster_statuses() -> list[ClusterStatus]:
    """Every cluster, worst first. Stale or unchecked ones are first, as they may be the worst."""
    found = [status or ClusterStatus(cluster) for cluster, status in each(_status_of)]
    never_watched = unwatched_clusters(status.cluster for status in found)
    found += [ClusterStatus(row, trees.combined([])) for row in never_watched]
    return sorted(found, key=_worst_first)


def unwatched_clusters(known: Iterable[Cluster]) -> list[Cluster]:
    """The configured clusters for which no watcher has ever run."""
    names = set(() if token_cluster.get() else settings.SERVED_CLUSTERS) - {c.name for c in known}
    return [
        Cluster(name=name, trouble="no watcher has started for it yet") for name in sorted(names)
    ]


def find_gap(cluster: Cluster, checked: bool) -> Gap | None:
    """The main reason why the data of a cluster may be incomplete or out of date."""
    if not checked:
        return "unchecked"
    if cluster.state != "live":
        return "stale" if cluster.state == "stale" else "syncing"
    if cluster.unreadable or cluster.left_out:
        return "unreadable"
    return "namespaces" if cluster.namespaces else None


def _status_of(cluster: Cluster) -> ClusterStatus:
    def count() -> tuple[Tally, list[Group]]:
        return trees.TreeCounts(cluster.name).total, problems.grouped(cluster.name)

    return ClusterStatus(cluster, *counted_once(cluster, "fleet", count))


def _worst_first(status: ClusterStatus) -> tuple[object, ...]:
    tally = status.tally or trees.combined([])
    return (
        status.gap not in ("unchecked", "stale"),
        [-tally.counts[health] for health in TREE_HEALTHS[:-1]],
        -len(status.problems),
        status.gap is None,
        status.cluster.name,
    )
