"""Problems of all clusters. A problem's key does not name a cluster, so equal ones are merged."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from xpviz.core.objects.words import counted
from xpviz.core.tree.causes import Cause
from xpviz.features.fleet.status import ClusterStatus
from xpviz.features.incidents.problems import TrackedProblem, with_incidents
from xpviz.store.models import Cluster
from xpviz.store.queries import problems
from xpviz.store.queries.problems import Group, ProblemSummary, reach_outside_trees
from xpviz.web.clusters import each


class ClusterProblem(NamedTuple):
    """The part of a problem that is in one cluster."""

    cluster: Cluster
    group: Group
    detail: TrackedProblem | None = None


@dataclass(frozen=True)
class MergedProblem(ProblemSummary):
    shares: list[ClusterProblem]
    """Largest first."""

    @property
    def reach(self) -> str:
        where = f"{len(self.shares)} clusters" if self.shares[1:] else self.shares[0].cluster.name
        if self.tree_count:
            return f"{counted(self.tree_count, 'tree')} in {where}"
        known = [id for share in self.shares if share.detail for id in share.detail.resources]
        return f"{reach_outside_trees(known, self.resource_count)} in {where}"

    @property
    def detailed(self) -> list[ClusterProblem]:
        return [share for share in self.shares if share.detail]

    @property
    def undetailed(self) -> list[ClusterProblem]:
        return [share for share in self.shares if not share.detail]

    @property
    def example(self) -> Cause | None:
        return next((share.detail.example for share in self.shares if share.detail), None)


def merge_problems(statuses: Iterable[ClusterStatus]) -> list[MergedProblem]:
    """Merges problems with the same key, and sorts them as `problems.grouped` does."""
    by_key: dict[str, list[ClusterProblem]] = defaultdict(list)
    for status in statuses:
        for group in status.problems:
            by_key[group.problem].append(ClusterProblem(status.cluster, group))
    found = [
        MergedProblem(
            key,
            shares[0].group.category,
            shares[0].group.title,
            tree_count=sum(share.group.tree_count for share in shares),
            warning_count=sum(share.group.warning_count for share in shares),
            resource_count=sum(share.group.resource_count for share in shares),
            began=min(share.group.began for share in shares),
            shares=sorted(shares, key=_largest_first),
        )
        for key, shares in by_key.items()
    ]
    return sorted(found, key=lambda merged: merged.sort_key)


def with_details(
    shown: Iterable[MergedProblem], max_clusters: int | None, max_roots: int
) -> list[MergedProblem]:
    """Adds an example and some trees to each problem, for the clusters that it affects most."""
    shown, wanted = list(shown), defaultdict(list)
    for problem in shown:
        for share in problem.shares[:max_clusters]:
            wanted[share.cluster.name].append(share.group)

    def detail(cluster: Cluster) -> list[TrackedProblem]:
        groups = wanted[cluster.name]
        return with_incidents(cluster.name, problems.detailed(cluster.name, groups, max_roots))

    details = {
        (cluster.name, problem.problem): problem
        for cluster, answer in each(detail)
        for problem in answer or ()
    }

    def detailed(merged: MergedProblem) -> MergedProblem:
        found = [details.get((share.cluster.name, merged.problem)) for share in merged.shares]
        shares = [s._replace(detail=d) for s, d in zip(merged.shares, found, strict=True)]
        return replace(merged, shares=shares, title=next(filter(None, found), merged).title)

    return list(map(detailed, shown))


def _largest_first(share: ClusterProblem) -> tuple[int, bool, str]:
    return -share.group.tree_count, share.cluster.state != "live", share.cluster.name
