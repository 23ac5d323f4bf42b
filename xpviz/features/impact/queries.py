"""The `ControlPlane` of a server: it reads the store with the viewer's permissions."""

import secrets
from collections.abc import Collection, Iterable
from functools import cache

import orjson

from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.words import listed
from xpviz.core.redaction import Redactor
from xpviz.features.deletion.queries import cluster_gaps
from xpviz.features.deletion.stored import StoredLookup
from xpviz.features.impact.logic.inputs import select
from xpviz.features.impact.logic.prediction import predict
from xpviz.features.impact.schemas import Impacts
from xpviz.store.bulk import chunks
from xpviz.store.models import Cluster, TreeDependency
from xpviz.store.queries import own_kinds
from xpviz.store.visibility import may_list, visible


def impacts_of(cluster: Cluster, given: Iterable[Manifest]) -> Impacts:
    # With the server's key, a viewer could guess a secret and compare its mask with a stored one.
    manifests, skipped = select(given, Redactor(secrets.token_bytes(32)))
    return Impacts.of_all(predict(StoredControlPlane(cluster), manifests, same_key=False), skipped)


class StoredControlPlane:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._live = cache(lambda kind: own_kinds.live(cluster, kind))

    def manifests(self, kind: GroupKind) -> list[Manifest]:
        return self._live(kind)

    def revisions(self, composition: str) -> list[Manifest]:
        rows = own_kinds.rows_of(self._cluster, names.REVISION).filter(parent=composition)
        stored = rows.values_list("manifest", "deleted")
        return [orjson.loads(manifest) for manifest, deleted in stored if not deleted]

    def kind_gap(self, kind: GroupKind) -> str:
        cluster = self._cluster
        if not may_list(cluster.name, kind):
            return f"You may not list every {kind.kind}."
        if cluster.namespaces and kind.group not in names.CROSSPLANE_GROUPS:
            return f"Only objects in {listed(cluster.namespaces)} are read."
        if cluster.left_out:
            return "Some of the files cannot be read."
        stale = "The cluster is stale, so this may be out of date." * (cluster.state == "stale")
        return own_kinds.why_incomplete(cluster, kind) or stale

    def roots_relying_on(self, ids: Collection[ResourceId]) -> list[ResourceId]:
        name = self._cluster.name
        parts = (visible(TreeDependency, name, target__in=part) for part in chunks(map(str, ids)))
        roots = {root for rows in parts for root in rows.values_list("root", flat=True)}
        return sorted(map(ResourceId.parse, roots))

    def lookup(self) -> StoredLookup:
        return StoredLookup(self._cluster)

    def tree_gaps(self) -> list[str]:
        return list(cluster_gaps(self._cluster))
