"""Queries for packages, the Lock, and the trees that rely on each package."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import starmap

import orjson
from django.db.models import QuerySet

from xpviz.core.graph.records import read_record
from xpviz.core.health import Health, Status
from xpviz.core.objects import names
from xpviz.core.objects.filtering import matches
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.features.packages.logic.lock import Lock, read_lock
from xpviz.features.packages.logic.packages import InstalledPackage, read_packages, read_revision
from xpviz.features.packages.queries import configs
from xpviz.features.packages.queries.pipelines import Pipelines, pipelines
from xpviz.store.bulk import repeated
from xpviz.store.models import Cluster, CurrentTree, TreeDependency
from xpviz.store.permissions import is_limited
from xpviz.store.queries import own_kinds
from xpviz.store.queries.trees import WARNED_RANK, Tally
from xpviz.store.visibility import select, visible

# For each kind of package, the other kind that is needed to find the trees that rely on it.
_KIND_LINKING_TREES = {
    "Provider": names.LOCK,
    "Configuration": GroupKind(names.PACKAGE_GROUP, "ConfigurationRevision"),
}


@dataclass(frozen=True)
class Inventory:
    cluster: Cluster
    packages: list[InstalledPackage]
    lock: Lock | None

    def find(self, id: ResourceId) -> InstalledPackage | None:
        """Find a package by its id, or by the id of one of its revisions."""
        matching = (p for p in self.packages if id in (p.id, *(r.id for r in p.revisions)))
        return next(matching, None)

    def matching(self, words: str) -> list[InstalledPackage]:
        return [p for p in self.packages if matches(words, f"{p.id.label} {p.image}")]

    def tally(self, package: InstalledPackage) -> Tally:
        """Counts the trees that rely on a package, by health."""
        cluster, targets = self.cluster.name, list(self._targets(package))
        totals = select(
            TreeDependency, cluster, "cluster", totals="COUNT(DISTINCT root)", target=targets
        )
        # Most trees are healthy, so only the others are joined with their dependencies.
        placeholders = repeated("%s", len(targets))
        unhealthy = (
            f"rank < %s AND EXISTS (SELECT 1 FROM {TreeDependency._meta.db_table} d WHERE "
            f"d.cluster = t.cluster AND d.root = t.root AND target IN ({placeholders}))"
        )
        rows = select(CurrentTree, cluster, "health", unhealthy, [WARNED_RANK, *targets])
        counts = Counter(Health(health) for (health,) in rows)
        counts[Health.HEALTHY] = sum(count for _, count in totals) - len(rows)
        return Tally(package.id.name, +counts)

    def trees(self, package: InstalledPackage) -> QuerySet[CurrentTree]:
        """The trees that rely on a package. Trees with problems come first."""
        relying = visible(TreeDependency, self.cluster.name, target__in=self._targets(package))
        rows = visible(CurrentTree, self.cluster.name, root__in=relying.values("root"))
        return rows.only("root", "health").order_by("rank", "name", "root")

    def why_incomplete(self, package: InstalledPackage) -> str:
        """Why more trees may rely on a package than are counted."""
        kind = _KIND_LINKING_TREES.get(package.id.kind)
        reasons = own_kinds.unreadable(self.cluster, kind) if kind else []
        if is_limited():
            return " ".join(["Only trees that you may see are counted.", *reasons])
        return reasons[0] if reasons else configs.why_users_incomplete(self.cluster)

    def named_by(self, package: InstalledPackage) -> list[ResourceId]:
        """The Compositions and Operations that call a Function, or name a Provider's kinds."""
        if package.id.group_kind == names.FUNCTION:
            return self._pipelines.where(lambda references: package.id.name in references.functions)
        definitions = (id for id in package.installs if id.group_kind in (names.CRD, names.MRD))
        groups = {id.name.partition(".")[2] for id in definitions}
        return self._pipelines.where(lambda references: any(map(references.has_group, groups)))

    @cached_property
    def _pipelines(self) -> Pipelines:
        return pipelines(self.cluster)

    def _targets(self, package: InstalledPackage) -> set[str]:
        """The ids through which a tree can depend on a package."""
        ids = {package.id, *package.definitions}
        # A provider family's package serves the configs of all the providers that depend on it.
        if self.lock and package.id.group_kind == names.PROVIDER:
            users = (each.of.id for each in self.lock.needed_by(package.id))
            ids |= {id for id in users if id.group_kind == names.PROVIDER}
        return set(map(str, ids))


def inventory(cluster: Cluster) -> Inventory:
    revisions = starmap(read_revision, own_kinds.with_deleted(cluster, names.PACKAGE_REVISIONS))
    packages = [
        replace(package, status=Status(Health.UNKNOWN, "Cannot be read", why[0]))
        if (why := own_kinds.unreadable(cluster, package.id.group_kind))
        else package
        for package in read_packages(own_kinds.live(cluster, *names.PACKAGES), revisions)
    ]
    locks = own_kinds.live(cluster, names.LOCK)
    unlisted = {
        kind: own_kinds.not_read(cluster, kind)
        for kind in (names.PACKAGES if locks else ())
        if own_kinds.unreadable(cluster, kind)
    }
    return Inventory(cluster, packages, read_lock(locks[0], packages, unlisted) if locks else None)


def function_statuses(cluster: Cluster, wanted: Iterable[str]) -> dict[str, Status]:
    if why := own_kinds.why_incomplete(cluster, names.FUNCTION):
        return dict.fromkeys(wanted, own_kinds.not_read(cluster, names.FUNCTION, why))
    statuses = dict.fromkeys(wanted, Status(Health.MISSING, "Not installed"))
    for row in own_kinds.rows_of(cluster, names.FUNCTION).filter(name__in=list(statuses)):
        if not row.deleted:
            record = read_record(orjson.loads(row.manifest), Role.PACKAGE)
            deleting = Status(Health.DELETING, "Deleting")
            statuses[row.name] = deleting if record.deleted else record.status
    return statuses
