"""Gathering what a delete preview needs: the tree's manifests, and whatever names its members."""

from collections.abc import Iterable, Iterator

import orjson

from xpviz.core import names
from xpviz.core.deletion.fates import NAMESPACE
from xpviz.core.deletion.preview import (
    IN_NAMESPACE,
    Deletion,
    Referrer,
    preview_deletion,
    referrers,
)
from xpviz.core.details import Config
from xpviz.core.fields import Manifest
from xpviz.core.ids import ResourceId
from xpviz.core.kinds import Role
from xpviz.core.records import Record, read_record
from xpviz.core.subjects import Relation
from xpviz.core.tree import Tree
from xpviz.core.words import counted, listed
from xpviz.store import codec
from xpviz.store.bulk import chunks
from xpviz.store.models import Cluster, CurrentTree, Mention, Resource
from xpviz.store.reading.trees import Stored
from xpviz.store.sight import is_limited
from xpviz.store.visibility import seen

MOST_TREES = 200
_PLATFORM = frozenset(
    {names.XRD, names.MRD, names.COMPOSITION, names.REVISION}
    | {*names.PACKAGES, *names.PACKAGE_REVISIONS}
)


def deletion_of(cluster: Cluster, whole: Tree, top: ResourceId) -> Deletion:
    members = [node.id for node in whole.below(top)]
    manifests = _manifests(cluster, map(str, members))
    holders = _holders(cluster, members, by_tree=False)
    holders.update(str(id) for id in members if id.group_kind in names.USAGES)
    preview = preview_deletion(whole, top, manifests, _records(cluster, holders, Role.RESOURCE))
    going = preview.going
    roots = _holders(cluster, going, by_tree=True) | _relying_on_platform(cluster, going)
    others = sorted(roots - {str(whole.root.id)})
    stored = seen(CurrentTree, cluster.name, root__in=others[:MOST_TREES])
    trees = [whole, *(Stored.of(row).tree for row in stored)]
    found = {
        *referrers((node for tree in trees for node in tree.by_id.values()), going),
        *_configs(cluster, going),
        *_residents(cluster, going),
    }
    return Deletion(preview, sorted(found), list(_gaps(cluster, len(others) - MOST_TREES)))


def _manifests(cluster: Cluster, rids: Iterable[str]) -> dict[ResourceId, Manifest]:
    parts = (seen(Resource, cluster.name, rid__in=part) for part in chunks(rids))
    return {
        ResourceId.parse(rid): orjson.loads(source)
        for rows in parts
        for rid, deleted, source in rows.values_list("rid", "deleted", "manifest")
        if not deleted
    }


def _records(cluster: Cluster, rids: Iterable[str], role: Role) -> list[Record]:
    return [read_record(manifest, role) for manifest in _manifests(cluster, rids).values()]


def _holders(cluster: Cluster, subjects: Iterable[ResourceId], by_tree: bool) -> set[str]:
    parts = (
        seen(Mention, cluster.name, by_tree=by_tree, subject__in=part)
        for part in chunks(map(str, subjects))
    )
    return {holder for rows in parts for holder in rows.values_list("holder", flat=True)}


def _relying_on_platform(cluster: Cluster, going: set[ResourceId]) -> set[str]:
    """Links to packages and definitions are not indexed, so this rare case takes a scan."""
    stored = seen(CurrentTree, cluster.name).values_list("root", flat=True)
    return {
        root
        for id in going
        if id.group_kind in _PLATFORM
        for root in stored.filter(data__contains=codec.encode(id))
    }


def _configs(cluster: Cluster, going: set[ResourceId]) -> Iterator[Referrer]:
    """A provider config that nothing uses yet is in no tree."""
    holders = _holders(cluster, going, by_tree=False)
    configs = (rid for rid in holders if ResourceId.parse(rid).kind in names.CONFIG_KINDS)
    for record in _records(cluster, configs, Role.CONFIG):
        if isinstance(record.detail, Config) and record.id not in going:
            for id in going.intersection(record.detail.inputs):
                yield Referrer(id, record.id, Relation.INPUT.value)


def _residents(cluster: Cluster, going: set[ResourceId]) -> Iterator[Referrer]:
    stored = seen(CurrentTree, cluster.name).values_list("root", "namespace")
    for part in chunks(id.name for id in going if id.group_kind == NAMESPACE):
        for root, namespace in stored.filter(namespace__in=part):
            if (id := ResourceId.parse(root)) not in going:
                yield Referrer(NAMESPACE.named(namespace), id, IN_NAMESPACE)


def _gaps(cluster: Cluster, trees_left_out: int) -> Iterator[str]:
    if is_limited():
        yield "Resources, Usages and references that you may not list are not judged."
    if trees_left_out > 0:
        yield f"References from {counted(trees_left_out, 'more tree')} are not listed."
    if cluster.origin == "file":
        yield "Only the Usages and references that the file holds are known."
    if cluster.namespaces:
        yield f"Usages and references outside {listed(cluster.namespaces)} may be left out."
    if cluster.state != "live":
        yield f"The cluster is {cluster.state}, so this may be out of date."
    kinds = sorted({entry["kind"] for entry in cluster.unreadable} - {str(names.EVENT)})
    if usages := [kind for kind in kinds if kind in map(str, names.USAGES)]:
        yield f"Cannot read {listed(usages)}, so a Usage may block more than is shown."
    if rest := [kind for kind in kinds if kind not in usages]:
        yield f"Cannot read {listed(rest)}, so references from there are not known."
