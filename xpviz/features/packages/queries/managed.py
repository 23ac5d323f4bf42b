"""Queries for managed kinds and their resource counts."""

from dataclasses import dataclass
from operator import methodcaller

from django.db.models import Count, QuerySet

from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import listed
from xpviz.features.packages.logic.activation import (
    ActivationPolicy,
    ManagedDefinition,
    read_definition,
    read_policy,
)
from xpviz.features.packages.logic.packages import InstalledPackage
from xpviz.features.packages.queries.pipelines import pipelines
from xpviz.store.models import Cluster, Resource
from xpviz.store.permissions import is_limited
from xpviz.store.queries import own_kinds
from xpviz.store.visibility import visible


@dataclass(frozen=True)
class ManagedKind:
    definition: ManagedDefinition
    provider: ResourceId | None
    count: int
    count_incomplete: str
    """Why there may be more resources than `count`."""
    named_by: list[ResourceId]
    """The Compositions, CronOperations and WatchOperations that name it."""
    named_by_incomplete: str
    """Why a pipeline may compose it although `named_by` is empty."""

    @property
    def empty(self) -> bool:
        return self.definition.active and not self.count

    @property
    def incomplete(self) -> str:
        return self.count_incomplete or (self.named_by_incomplete if self.empty else "")

    @property
    def unused(self) -> bool:
        return self.empty and not (self.named_by or self.incomplete)


def policies(cluster: Cluster) -> list[ActivationPolicy]:
    found = map(read_policy, own_kinds.live(cluster, names.ACTIVATION_POLICY))
    return sorted(found, key=lambda policy: policy.id)


def kinds(cluster: Cluster, packages: list[InstalledPackage]) -> list[ManagedKind]:
    """Unhealthy kinds come first, then active kinds, from the most used to the least."""
    rules = policies(cluster)
    definitions = [read_definition(each, rules) for each in own_kinds.live(cluster, names.MRD)]
    rows = resources(cluster).values_list("group", "kind").annotate(Count("pk"))
    counts = {GroupKind(group, kind): n for group, kind, n in rows} if definitions else {}
    owners = {revision.id: p.id for p in packages for revision in p.revisions}
    installers = {id.name: p.id for p in packages for id in p.installs}
    unread = set(cluster.unreadable_kinds)
    all_pipelines, incomplete = pipelines(cluster), why_counts_incomplete(cluster)
    named_by_incomplete = all_pipelines.why_incomplete()
    found = [
        ManagedKind(
            each,
            (each.revision and owners.get(each.revision)) or installers.get(each.id.name),
            counts.get(each.kind, 0),
            "It cannot be read." if str(each.kind) in unread else incomplete,
            all_pipelines.where(methodcaller("has_kind", each.kind)),
            named_by_incomplete,
        )
        for each in definitions
    ]
    return sorted(found, key=lambda k: (k.definition.status.health.rank, -k.count, k.definition.id))


def why_counts_incomplete(cluster: Cluster) -> str:
    """Why the counts of managed resources may be too low, for any kind."""
    if is_limited():
        return "Only resources that you may list are counted."
    if cluster.namespaces:
        return f"Only resources in {listed(cluster.namespaces)} are read."
    if cluster.origin == "file":
        return "A file may leave resources out."
    return "The first sync is still running." if cluster.syncing else ""


def resources(cluster: Cluster) -> QuerySet[Resource]:
    return visible(Resource, cluster.name, role=Role.MANAGED, deleted=None)
