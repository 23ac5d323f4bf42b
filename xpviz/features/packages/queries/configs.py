"""Queries for provider configs and the managed resources that use them."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field
from operator import methodcaller

import orjson
from django.db.models import Count, Q, QuerySet

from xpviz.core.graph.records import read_record
from xpviz.core.health import Health, Status
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, text
from xpviz.core.objects.filtering import matches
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Role, family_of
from xpviz.core.objects.words import listed
from xpviz.features.packages.queries import managed
from xpviz.features.packages.queries.pipelines import pipelines
from xpviz.store.models import Cluster, NodeVersion, Resource
from xpviz.store.queries import own_kinds
from xpviz.store.visibility import visible


@dataclass
class ProviderConfig:
    id: ResourceId
    status: Status
    credentials: str = ""
    users: Counter[GroupKind] = field(default_factory=Counter)
    references: dict[ResourceId, set[str]] = field(default_factory=dict)
    """Each id by which its users name it, which has no group, with the groups of those users."""
    possible_users: list[ResourceId] = field(default_factory=list)
    """The Compositions and Operations whose resources could use it. Set only if it has no users."""

    @property
    def user_count(self) -> int:
        return self.users.total()

    @property
    def user_kinds(self) -> str:
        return listed([f"{count:,} {kind.kind}" for kind, count in self.users.most_common()])


def all_configs(cluster: Cluster) -> list[ProviderConfig]:
    """Unhealthy configs come first. A config that is named but does not exist is included."""
    stored = visible(Resource, cluster.name, kind__in=names.CONFIG_KINDS)
    rows = list(stored.values_list("rid", "deleted", "manifest"))
    served = {ResourceId.parse(rid).group_kind for rid, _, _ in rows}
    found = {
        c.id: c
        for _, deleted, data in rows
        if not deleted and (c := _read_config(orjson.loads(data)))
    }
    usage = managed.resources(cluster).exclude(parent="")
    columns = usage.values_list("group", "kind", "parent_kind", "parent_namespace", "parent")
    for group, kind, config_kind, namespace, name, count in columns.annotate(Count("pk")):
        reference = ResourceId("", config_kind, namespace, name)
        id = _config_id(group, reference, served, found)
        if id not in found:
            found[id] = ProviderConfig(id, _status_of_absent(cluster, id))
        found[id].users[GroupKind(group, kind)] += count
        found[id].references.setdefault(reference, set()).add(group)
    if unused := [config for config in found.values() if not config.users]:
        all_pipelines = pipelines(cluster)
        by_group = {
            group: all_pipelines.where(methodcaller("may_use_config", group))
            for group in {config.id.group for config in unused}
        }
        for config in unused:
            config.possible_users = by_group[config.id.group]
    return sorted(found.values(), key=lambda c: (c.status.health.rank, -c.user_count, c.id))


def matching(found: list[ProviderConfig], text: str) -> list[ProviderConfig]:
    return [each for each in found if matches(text, str(each.id))]


def users(cluster: Cluster, config: ProviderConfig) -> QuerySet[Resource]:
    using = Q(pk__in=[])
    for id, groups in config.references.items():
        named = Q(parent=id.name, parent_kind=id.kind, parent_namespace=id.namespace)
        using |= named & Q(group__in=groups)
    return managed.resources(cluster).filter(using).order_by("rid")


def why_users_incomplete(cluster: Cluster) -> str:
    """Why a config may have more users than are counted."""
    unread = "Some kinds cannot be read." if cluster.unreadable else ""
    return managed.why_counts_incomplete(cluster) or unread


def _read_config(manifest: Manifest) -> ProviderConfig:
    record = read_record(manifest, Role.CONFIG)
    return ProviderConfig(record.id, record.status, text(manifest, "spec", "credentials", "source"))


def _config_id(
    group: str, named: ResourceId, served: Container[GroupKind], existing: Container[ResourceId]
) -> ResourceId:
    """A config's group is the longest suffix of the resource's group that serves its kind."""
    labels = group.split(".")
    suffixes = (".".join(labels[at:]) for at in range(len(labels) - 1))
    config_group = next(
        (s for s in suffixes if GroupKind(s, named.kind) in served), family_of(group)
    )
    id = named._replace(group=config_group)
    cluster_scoped = id._replace(namespace="")
    return cluster_scoped if cluster_scoped in existing else id


def _status_of_absent(cluster: Cluster, id: ResourceId) -> Status:
    """The status of a config that is not stored. Its node in a tree tells missing from unread."""
    versions = visible(NodeVersion, cluster.name, ended=None, rid=str(id))
    if versions.filter(health=Health.MISSING).exists():
        return Status(Health.MISSING, "Missing", "Resources name it, but it does not exist.")
    unread = "Resources name it, but xpviz has not read it."
    return own_kinds.not_read(cluster, id.group_kind, unread, id.namespace)
