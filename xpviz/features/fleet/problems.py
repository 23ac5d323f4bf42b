"""Problems of all clusters. A problem's key has no cluster in it, so equal problems can merge."""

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


class Share(NamedTuple):
    """The part of a problem that is in one cluster."""

    cluster: Cluster
    group: Group
    detail: TrackedProblem | None = None


@dataclass(frozen=True)
class SharedProblem(ProblemSummary):
    shares: list[Share]
    """Largest first."""

    @property
    def reach(self) -> str:
        where = f"{len(self.shares)} clusters" if self.shares[1:] else self.shares[0].cluster.name
        if self.tree_count:
            return f"{counted(self.tree_count, 'tree')} in {where}"
        known = [id for share in self.shares if share.detail for id in share.detail.resources]
        return f"{reach_outside_trees(known, self.resource_count)} in {where}"

    @property
    def detailed(self) -> list[Share]:
        return [share for share in self.shares if share.detail]

    @property
    def undetailed(self) -> list[Share]:
        return [share for share in self.shares if not share.detail]

    @property
    def example(self) -> Cause | None:
        return next((share.detail.example for share in self.shares if share.detail), None)


def merged(statuses: Iterable[ClusterStatus]) -> list[SharedProblem]:
    """Merges problems with the same key, and sorts them as `problems.grouped` does."""
    by_key: dict[str, list[Share]] = defaultdict(list)
    for status in statuses:
        for group in status.problems:
            by_key[group["shown_key"]].append(Share(status.cluster, group))
    found = [
        SharedProblem(
            key,
            shares[0].group["shown_category"],
            shares[0].group["shown_title"],
            tree_count=sum(share.group["tree_count"] for share in shares),
            warning_count=sum(share.group["warning_count"] for share in shares),
            resource_count=sum(share.group["resource_count"] for share in shares),
            began=min(share.group["began"] for share in shares),
            shares=sorted(shares, key=_largest_first),
        )
        for key, shares in by_key.items()
    ]
    return sorted(
        found,
        key=lambda p: (problems.tier(p.category, p.only_warns), -p.tree_count, p.began, p.problem),
    )


def with_details(
    shown: Iterable[SharedProblem], max_clusters: int | None, max_roots: int
) -> list[SharedProblem]:
    """Adds an example and some trees to each problem, for the clusters that it affects most."""
    shown, wanted = list(shown), defaultdict(list)
    for shared in shown:
        for share in shared.shares[:max_clusters]:
            wanted[share.cluster.name].append(share.group)

    def detail(cluster: Cluster) -> list[TrackedProblem]:
        groups = wanted[cluster.name]
        return with_incidents(cluster.name, problems.detailed(cluster.name, groups, max_roots))

    details = {
        (cluster.name, problem.problem): problem
        for cluster, answer in each(detail)
        for problem in answer or ()
    }

    def detailed(shared: SharedProblem) -> SharedProblem:
        found = [details.get((share.cluster.name, shared.problem)) for share in shared.shares]
        shares = [s._replace(detail=d) for s, d in zip(shared.shares, found, strict=True)]
        return replace(shared, shares=shares, title=next(filter(None, found), shared).title)

    return list(map(detailed, shown))


def _largest_first(share: Share) -> tuple[int, bool, str]:
    return -share.group["tree_count"], share.cluster.state != "live", share.cluster.name
