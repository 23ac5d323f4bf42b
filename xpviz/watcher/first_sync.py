"""The first sync: it waits for the lists, restores what cannot be listed, and stores all trees."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import orjson
from django.db.models import QuerySet

from xpviz.core.building import isolation
from xpviz.core.graph import lineage
from xpviz.core.graph.queries import Access, Query
from xpviz.core.graph.reader import GraphReader
from xpviz.core.graph.records import read_record
from xpviz.core.objects.events import Event
from xpviz.core.objects.fields import text
from xpviz.core.objects.ids import ResourceId, version_of
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.tree import Tree
from xpviz.sources.cache import ClusterCache
from xpviz.sources.changes import Change, Observed, stub_of
from xpviz.store import models, unwritten
from xpviz.store.database import damage
from xpviz.watcher.committer import Committer
from xpviz.watcher.limits import Limits, Timer
from xpviz.watcher.partial import known_root, partial_tree
from xpviz.watcher.writing.creations import restore_creations


class FirstSync:
    """`want` asks the source for queries. Long steps end early once `stopping` is set."""

    def __init__(
        self,
        cluster: str,
        cache: ClusterCache,
        committer: Committer,
        limits: Limits,
        want: Callable[[frozenset[Query]], None],
        stopping: threading.Event,
    ) -> None:
        self._cluster, self._cache, self._committer = cluster, cache, committer
        self._limits, self._ask_source, self._stopping = limits, want, stopping
        self._wanted: frozenset[Query] = frozenset()
        self._partial = Timer(limits.partial)
        self.starts_empty = not (
            models.Cluster.objects.filter(name=cluster).exclude(as_of=None).exists()
            or models.Verdict.objects.filter(cluster=cluster).exists()
        )
        """No earlier run has finished a sync, or stored a whole tree."""
        self._old_objects = [
            rows
            for rows in (
                models.Resource.objects.filter(cluster=cluster, deleted=None),
                # In a recovered database, either table can have lost rows.
                models.ResourceIndex.objects.filter(cluster=cluster),
            )
            if rows.exists()
        ]
        """Only an earlier run can have stored objects that no list returns."""
        self._shows_partial = self.starts_empty and cache.graph.access is Access.WATCH
        self._stale_partial: OrderedDict[ResourceId, None] = OrderedDict()
        self._scopes: set[tuple[str, ...]] = set()
        """The group, kind and namespace of each object that is, or was, in a tree."""
        self._has_stored_scopes = False
        self._restored: set[Query] = set()
        restore_creations(cluster, cache.graph.usual_times)
        # Kubernetes drops events after an hour, and they may still explain a failure.
        for row in models.Event.objects.filter(cluster=cluster, type="Warning").iterator():
            details = (row.type, row.reason, row.message, row.count, row.first, row.last)
            cache.graph.add_event(Event(ResourceId.parse(row.rid), row.uid, *details))

    def note(self, change: Change) -> None:
        """Call it with each change, after the cache has applied it."""
        if not isinstance(change, Observed):
            return
        graph, record = self._cache.graph, change.record
        if neighbours := [*graph.above(record.id), *graph.below(record.id)]:
            self._add_scopes([record.id, *neighbours])
        if self._shows_partial and (root := known_root(graph, record)):
            self._stale_partial[root] = None
            if not all(r.status.health.fine for r in (record, *lineage.children(graph, record))):
                self._stale_partial.move_to_end(root, last=False)

    def is_listed(self) -> bool:
        """Whether each list has ended or failed."""
        cache, graph = self._cache, self._cache.graph
        if cache.trouble != "" or (graph.access is Access.WATCH and not graph.kinds):
            return False
        lists = (query for query in self._wanted if query.broad)
        return not any(cache.pending()) and all(query in graph.query_status for query in lists)

    def step(self, listed: bool, idle: bool) -> bool:
        """Do what is possible now. True if every tree is stored, which ends the first sync.

        `listed` says that the lists have ended, and that the stored rows are this cluster's.
        """
        committer, limits = self._committer, self._limits
        if listed:
            self._restore_unreadable(committer.now)
            self._want(self._wanted | self._composed_kinds())
            if self.is_listed() and self._build_all():
                return self._store_all()
        if self._stale_partial and (idle or self._partial.fire()):
            # Partial trees are replaced later, so they get little time while lists arrive.
            self._store_partial(limits.stored_nodes if idle else limits.partial_nodes)
        if len(self._cache.manifests) >= limits.batch or not committer.progress.remaining:
            self._want(self._wanted | self._composed_kinds())
            committer.store({}, synced=False)
        return False

    def _want(self, queries: frozenset[Query]) -> None:
        self._wanted = queries
        self._ask_source(queries)

    def _build_all(self) -> bool:
        """False if the trees need something that is not listed yet."""
        committer, forest = self._committer, self._cache.forest
        for root, tree in forest.refresh(committer.now):
            committer.outbox.put(root, tree)
            if self._stopping.is_set():
                return False
            if not committer.progress.remaining:
                committer.store({}, synced=False)
        self._want(frozenset(forest.wants))
        return not self._cache.unanswered

    def _store_all(self) -> bool:
        committer, outbox = self._committer, self._committer.outbox
        damage.refuse_writes()
        committer.writer.write_scope(committer.now)
        for root in self.begin_storing():
            outbox.ready.setdefault(root)
        last = False
        while not last:
            trees = outbox.oldest(self._limits.stored_nodes)
            last = len(trees) == len(outbox.ready)
            if self._stopping.is_set() or not committer.store(trees, synced=last):
                return False
        return True

    def _store_partial(self, nodes: int) -> None:
        committer = self._committer
        damage.refuse_writes()
        try:
            trees = self._partial_trees(committer.now, nodes)
            touched = committer.writer.write_partial(trees, committer.now) if trees else set()
        except Exception as error:
            if unwritten.is_outage(error):
                raise
            # The sync can go on without them.
            isolation.report("store", "the partial trees", error)
            return
        committer.announce(touched)

    def _partial_trees(self, now: float, nodes: int) -> dict[ResourceId, Tree]:
        """About `nodes` nodes of the trees that have changed, those with a problem first."""
        reader, trees = self._reader(now), {}
        while self._stale_partial and nodes > 0:
            root, _ = self._stale_partial.popitem(last=False)
            if tree := partial_tree(reader, root):
                trees[root] = tree
                nodes -= len(tree.nodes)
        return trees

    def _composed_kinds(self) -> set[Query]:
        """The lists that the trees are sure to need. Building the trees would take longer."""
        if not self._has_stored_scopes:
            # A kind's last XR may have been deleted and left orphans.
            members = models.NodeVersion.objects.current().filter(cluster=self._cluster)
            self._add_scopes(_ids(members.exclude(root=""), "rid"))
            self._has_stored_scopes = True
        namespaces, reader = self._cache.graph.namespaces, self._reader(0)
        scopes = self._scopes if namespaces else {(*scope[:2], "") for scope in self._scopes}
        for group, kind, namespace in scopes:
            reader.look(ResourceId(group, kind, namespace, ""), composed=True, fetch=False)
        return {query for query in reader.wants if query.namespace or not namespaces}

    def _restore_unreadable(self, now: float) -> None:
        """Put the stored objects of kinds that cannot be listed back in the cache."""
        graph = self._cache.graph
        failed = {query for query, failure in graph.query_status.items() if failure and query.broad}
        for query in failed - self._restored:
            for manifest in () if query.optional else self._stored_manifests(query):
                change = _restored(query, manifest, graph.kinds[query.kind].role)
                self._cache.apply_or_isolate(change, now)
                self.note(change)
            self._restored.add(query)

    def begin_storing(self) -> list[ResourceId]:
        """Call it once every tree is built. It returns the stored roots that no longer exist.

        Stored objects that no list has returned are marked as deleted, for the next write.
        """
        cache = self._cache
        self._shows_partial = False
        self._stale_partial.clear()
        cache.graph.usual_times.keep_only({record.uid for record in cache.graph.records.values()})
        objects = (id for rows in self._old_objects for id in _ids(rows, "rid"))
        cache.manifests |= dict.fromkeys(id for id in objects if id not in cache.graph.records)
        roots = _ids(models.CurrentTree.objects.filter(cluster=self._cluster), "root")
        return [root for root in roots if root not in cache.forest]

    def _stored_manifests(self, query: Query) -> Iterator[bytes]:
        stored = models.Resource.objects.filter(
            cluster=self._cluster, deleted=None, **query.kind._asdict()
        )
        if query.namespace:
            stored = stored.filter(namespace=query.namespace)
        return (manifest.encode() for manifest in stored.values_list("manifest", flat=True))

    def _reader(self, now: float) -> GraphReader:
        return GraphReader(self._cache.graph, now, self._cache.forest.thresholds)

    def _add_scopes(self, ids: Iterable[ResourceId]) -> None:
        self._scopes.update(id[:3] for id in ids)


def _ids(rows: QuerySet[Any], column: str) -> Iterator[ResourceId]:
    return map(ResourceId.parse, rows.values_list(column, flat=True).iterator())


def _restored(query: Query, stored: bytes, role: Role) -> Observed:
    manifest = orjson.loads(stored)
    try:
        return Observed(query, read_record(manifest, role), stored)
    except Exception as error:
        id, uid = ResourceId.of(manifest), text(manifest, "metadata", "uid")
        bare = isolation.bare_record(id, uid, version_of(manifest), role)
        return stub_of(query, bare, isolation.report("read", id, error))
