"""What xpviz does not see while it runs: other namespaces, and kinds that cannot be read."""

from collections.abc import Collection

from django.db.models import Min

from xpviz.core.objects.ids import ResourceId
from xpviz.sources.cache import ClusterCache
from xpviz.store import topics
from xpviz.store.bulk import Values
from xpviz.store.models import NodeVersion, Resource, Verdict, WatchPeriod
from xpviz.watcher.writing.batch import Batch
from xpviz.watcher.writing.history import Records, Trees, write_history
from xpviz.watcher.writing.references import write_references
from xpviz.watcher.writing.resources import write_index
from xpviz.watcher.writing.trees import withdraw_trees


def write_scope(batch: Batch, cache: ClusterCache) -> None:
    """Call it in the first sync, when every tree is built and none is stored.

    What -n leaves out is taken off the lists. Its history stays open, so that the changes are
    found when it is watched again.
    """
    namespaces, records = cache.graph.namespaces, cache.graph.records
    stored = Verdict.objects.current().filter(cluster=batch.cluster)
    if not namespaces:
        stored = stored.exclude(unwatched=None)
    rows: dict[ResourceId, Values] = {
        ResourceId.parse(row["root"]): row for row in stored.values("id", "root", "unwatched")
    }
    absent = [root for root in rows if root not in cache.forest]
    outside = {root for root in absent if not _is_deleted(batch, root, namespaces, records)}
    left = [root for root in outside if rows[root]["unwatched"] is None]
    back = [root for root in rows.keys() - outside if rows[root]["unwatched"] is not None]
    verdicts = batch.table(Verdict)
    verdicts.update(map(rows.__getitem__, left), unwatched=batch.unseen.since or batch.now)
    verdicts.update(map(rows.__getitem__, back), unwatched=None)
    withdraw_trees(batch, left)
    write_history(batch, {root: None for root in back if root not in cache.forest}, {}, {}, records)
    if namespaces:
        _withdraw_objects(batch, namespaces, records)
    if left or back:
        batch.topics.add(topics.EVERYTHING)


def _is_deleted(
    batch: Batch, root: ResourceId, namespaces: Collection[str], records: Records
) -> bool:
    """An absent tree is deleted only if the watched namespaces would have shown it."""
    if not namespaces or root.namespace:
        return not namespaces or root.namespace in namespaces
    # A cluster-scoped root is found through its members.
    versions = batch.table(NodeVersion).find("root", [root], "rid", "namespace", ended=None)
    inside = [ResourceId.parse(row["rid"]) for row in versions if row["namespace"] in namespaces]
    return bool(inside) and not any(id in records for id in (root, *inside))


def _withdraw_objects(batch: Batch, namespaces: Collection[str], records: Records) -> None:
    """Unlike a deletion, this adds nothing to the timeline."""
    stored = Resource.objects.filter(cluster=batch.cluster, deleted=None)
    elsewhere = stored.exclude(namespace__in=["", *namespaces]).values_list("id", "rid")
    ids = {pk: id for pk, rid in elsewhere if (id := ResourceId.parse(rid)) not in records}
    batch.table(Resource).update(({"id": pk} for pk in ids), deleted=batch.now)
    write_index(batch, {}, dict.fromkeys(ids.values()), records)
    write_references(batch, dict.fromkeys(ids.values()), records)


def newly_visible_trees(batch: Batch, trees: Trees) -> set[ResourceId]:
    """The trees that are older than the history, and that xpviz could not see until now."""
    unseen = {root: tree for root, tree in trees.items() if tree and batch.unseen.covers(root)}
    if not unseen:
        return set()
    known = {row["root"] for row in batch.table(Verdict).find("root", unseen, ended=None)}
    periods = WatchPeriod.objects.filter(cluster=batch.cluster)
    start = periods.aggregate(start=Min("began"))["start"] or batch.now
    new = (root for root in unseen if str(root) not in known)
    return {root for root in new if (unseen[root].root.created or 0) < start}
