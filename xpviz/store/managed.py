"""Reading managed kinds and provider configs, with the managed resources that use each."""

from collections import Counter, defaultdict
from collections.abc import Container
from dataclasses import dataclass, field
from functools import reduce
from operator import or_

import orjson
from django.db.models import Count, Q, QuerySet

from xpviz.core import names
from xpviz.core.fields import Manifest, text
from xpviz.core.health import Health, Status
from xpviz.core.ids import GroupKind, ResourceId
from xpviz.core.inventory.activation import Definition, Policy, read_definition, read_policy
from xpviz.core.inventory.packages import Package
from xpviz.core.kinds import Role, family_of
from xpviz.core.records import read_record
from xpviz.core.words import listed
from xpviz.store import own_kinds
from xpviz.store.models import Cluster, NodeVersion, Resource
from xpviz.store.sight import is_limited
from xpviz.store.visibility import seen


@dataclass(frozen=True)
class ManagedKind:
    definition: Definition
    provider: ResourceId | None
    count: int
    doubt: str
    """Why there may be more of it than `count`."""

    @property
    def unused(self) -> bool:
        return self.definition.active and not self.count and not self.doubt


@dataclass
class Config:
    id: ResourceId
    status: Status
    credentials: str = ""
    users: Counter[GroupKind] = field(default_factory=Counter)
    keys: set[tuple[str, str]] = field(default_factory=set)
    """The `group` and `parent` of its users' rows."""

    @property
    def user_count(self) -> int:
        return self.users.total()

    @property
    def user_kinds(self) -> str:
        return listed([f"{count:,} {kind.kind}" for kind, count in self.users.most_common()])


def policies(cluster: Cluster) -> list[Policy]:
    found = map(read_policy, own_kinds.live(cluster, names.ACTIVATION_POLICY))
    return sorted(found, key=lambda policy: policy.id)


def kinds(cluster: Cluster, packages: list[Package], rules: list[Policy]) -> list[ManagedKind]:
    """Those in trouble first, then the active, the most used first."""
    definitions = [read_definition(each, rules) for each in own_kinds.live(cluster, names.MRD)]
    rows = _managed(cluster).values_list("group", "kind").annotate(Count("pk"))
    counts = {GroupKind(group, kind): n for group, kind, n in rows} if definitions else {}
    owners = {revision.id: p.id for p in packages for revision in p.revisions}
    installers = {id.name: p.id for p in packages for id in p.installs}
    unread = {entry["kind"] for entry in cluster.unreadable}
    found = [
        ManagedKind(
            each,
            (each.revision and owners.get(each.revision)) or installers.get(each.id.name),
            counts.get(each.kind, 0),
            "It cannot be read." if str(each.kind) in unread else partial_view(cluster),
        )
        for each in definitions
    ]
    return sorted(found, key=lambda k: (k.definition.status.health.rank, -k.count, k.definition.id))


def partial_view(cluster: Cluster) -> str:
    """Why managed resources of any kind may exist that xpviz does not hold."""
    if is_limited():
        return "Only resources that you may list are counted."
    if cluster.namespaces:
        return f"Only resources in {listed(cluster.namespaces)} are read."
    if cluster.origin == "file":
        return "A file may leave resources out."
    return "The first sync is still running." if cluster.syncing else ""


def instances(cluster: Cluster, kind: GroupKind) -> QuerySet[Resource]:
    return _managed(cluster).filter(group=kind.group, kind=kind.kind).order_by("rid")


def configs(cluster: Cluster) -> list[Config]:
    """Those in trouble first. One that is named but does not exist is listed too."""
    stored = seen(Resource, cluster.name, kind__in=names.CONFIG_KINDS)
    rows = list(stored.values_list("rid", "deleted", "manifest"))
    served = {ResourceId.parse(rid).group_kind for rid, _, _ in rows}
    found = {c.id: c for _, gone, data in rows if not gone and (c := _config(orjson.loads(data)))}
    usage = _managed(cluster).exclude(parent="").values_list("group", "kind", "parent")
    for group, kind, key, count in usage.annotate(Count("pk")):
        id = _resolve(group, key, served, found)
        if id not in found:
            found[id] = Config(id, _absent(cluster, id))
        found[id].users[GroupKind(group, kind)] += count
        found[id].keys.add((group, key))
    return sorted(found.values(), key=lambda c: (c.status.health.rank, -c.user_count, c.id))


def users(cluster: Cluster, config: Config) -> QuerySet[Resource]:
    groups = defaultdict(list)
    for group, key in config.keys:
        groups[key].append(group)
    using = reduce(or_, (Q(parent=key, group__in=groups[key]) for key in groups), Q(pk__in=[]))
    return _managed(cluster).filter(using).order_by("rid")


def _managed(cluster: Cluster) -> QuerySet[Resource]:
    return seen(Resource, cluster.name, role=Role.MANAGED, deleted=None)


def _config(manifest: Manifest) -> Config:
    record = read_record(manifest, Role.CONFIG)
    return Config(record.id, record.status, text(manifest, "spec", "credentials", "source"))


def _resolve(
    group: str, key: str, served: Container[GroupKind], held: Container[ResourceId]
) -> ResourceId:
    """A config lives in the longest suffix of the resource's group that has its kind."""
    named, labels = ResourceId.parse(key), group.split(".")
    suffixes = (".".join(labels[at:]) for at in range(len(labels) - 1))
    home = next((s for s in suffixes if GroupKind(s, named.kind) in served), family_of(group))
    id = named._replace(group=home)
    return cluster_wide if (cluster_wide := id._replace(namespace="")) in held else id


def _absent(cluster: Cluster, id: ResourceId) -> Status:
    """Whether it is missing or only unread is the verdict of the trees that depend on it."""
    versions = seen(NodeVersion, cluster.name, ended=None, rid=str(id))
    if versions.filter(health=Health.MISSING).exists():
        return Status(Health.MISSING, "Missing", "Resources name it, but it does not exist.")
    return Status(Health.UNKNOWN, "Not read", "Resources name it, but xpviz has not read it.")
