"""Writes one cluster's changes to the database, one transaction at a time."""

import time
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.db import connection, transaction
from django.db.models import Max

from xpviz.core.objects.events import Event
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.tree import Tree
from xpviz.sources.cache import ClusterCache
from xpviz.sources.changes import LiveSource, Source
from xpviz.sources.clock import STEP_SECONDS
from xpviz.store import topics
from xpviz.store.models import SILENT_SECONDS, Change, Cluster, CurrentTree, WatchPeriod
from xpviz.store.models.cluster import Progress
from xpviz.store.rewriting import empty_log
from xpviz.watcher.coverage import CoverageColumns, failed_on
from xpviz.watcher.summaries import Summaries
from xpviz.watcher.writing.batch import Batch, Recent
from xpviz.watcher.writing.events import write_events
from xpviz.watcher.writing.history import Trees
from xpviz.watcher.writing.incidents import note_gap, recheck_unseen_members, write_incidents
from xpviz.watcher.writing.references import write_references
from xpviz.watcher.writing.resources import hide_exposed, write_resources
from xpviz.watcher.writing.scope import newly_visible_trees, write_scope
from xpviz.watcher.writing.trees import mark_unknown, write_partial_trees, write_trees
from xpviz.watcher.writing.unseen import KindScope, Unseen

# How long a tree waits for a lookup before it is stored without the answer.
LOOKUP_SECONDS = 1.0
# A cluster that is unreachable for this long during the first sync no longer holds up /readyz.
UNREACHABLE_SECONDS = 2
# A change to these columns of the cluster's row does not redraw every page.
_NOT_SHOWN = frozenset({"ready", "heartbeat", "as_of"})
_UNWRITABLE = "the database refuses every write of one tree; the log has its name"


class Outbox:
    """Trees that are built and not stored yet. None stands for a deleted tree."""

    def __init__(self) -> None:
        self.ready: OrderedDict[ResourceId, Tree | None] = OrderedDict()
        self.waiting: OrderedDict[ResourceId, tuple[float, Tree | None]] = OrderedDict()
        """The trees that wait for a lookup, each with its deadline."""

    def put(self, root: ResourceId, tree: Tree | None, waits: bool = False) -> None:
        if waits:
            due = self.waiting[root][0] if root in self.waiting else None
            self.waiting[root] = (due or time.monotonic() + LOOKUP_SECONDS, tree)
            self.ready.pop(root, None)
        else:
            self.ready[root] = tree
            self.waiting.pop(root, None)

    def oldest(self, nodes: int) -> Trees:
        """About `nodes` nodes of the ready trees. They stay here until `remove`."""
        while self.waiting:
            root, (due, tree) = next(iter(self.waiting.items()))
            if due > time.monotonic():
                break
            self.put(root, tree)
        trees: dict[ResourceId, Tree | None] = {}
        for root, tree in self.ready.items():
            if nodes <= 0:
                break
            trees[root] = tree
            nodes -= len(tree.nodes) if tree else 1
        return trees

    def remove(self, roots: Iterable[ResourceId]) -> None:
        for root in roots:
            del self.ready[root]


@dataclass(frozen=True)
class Content:
    """What one write stores."""

    manifests: Mapping[ResourceId, bytes | None] = field(default_factory=dict)
    trees: Trees = field(default_factory=dict)
    events: Sequence[Event] = ()


class StoreWriter:
    """Stores the cache's changes and the given trees, with their history and the cluster's row.

    States. The row is `syncing` until a write says `synced`. While the source is connected and
    every change is stored, each write extends one `WatchPeriod` row. Otherwise there is none, and
    history has a gap. The first sync of an empty database is the baseline: it adds nothing to the
    timeline.

    Threads. One thread at a time may use it, and that thread must own the cache. There must be
    only one writer for a cluster, since it keeps the cluster's row in memory.

    Failures. A write is one transaction. If it raises, nothing is stored and nothing is taken from
    the cache, so the same write can be tried again. Call `interrupt` first if time has passed. The
    topics that a write returns are announced by the caller.
    """

    def __init__(self, source: Source, cache: ClusterCache) -> None:
        self._cache = cache
        self._clock = source.now if isinstance(source, LiveSource) else time.time
        self._namespaces = sorted(source.namespaces)
        self._coverage = CoverageColumns(cache.graph, self._namespaces)
        self._summaries = Summaries(cache)
        self._recent = Recent(cache.graph.retries)
        row = Cluster.objects.filter(name=source.name).first() or Cluster(name=source.name)
        if row.as_of is None:
            row.namespaces = self._namespaces
        row.origin, row.heartbeat = source.origin, time.time()
        row.syncing, row.ready, row.trouble = True, False, ""
        row.save()
        self._row = row
        self._period: int | None = None
        """The id of the `WatchPeriod` row that the next write extends."""
        self._stalled_since: float | None = None
        """In a first sync, since when the source has had trouble and has listed nothing more."""
        self._unstored: dict[ResourceId, str] = {}
        """The trees that could not be stored even as unknown, each with the reason."""
        self._outdated: set[ResourceId] = set()
        """The unstored trees whose old rows could not be marked as unknown."""
        self._unannounced: set[str] = set()
        self._unreadable: Set[KindScope] = {(e.kind, e.namespace or "") for e in row.unreadable}
        """The kinds that could not be read when every change was last stored."""
        self._rechecked_with: Set[KindScope] | None = None
        """What was unreadable at the last call of `recheck_unseen_members`."""
        self.identity_verified = True
        """While false, the stored rows may be another cluster's, so no manifest is stored."""

    @property
    def ready(self) -> bool:
        return self._row.ready

    @property
    def is_current(self) -> bool:
        """Whether a write without trees would store only a heartbeat."""
        unstored = self._cache.has_unstored or self._unannounced or self._coverage.has_changed
        return self._period is not None and not unstored

    def write(
        self,
        trees: Trees,
        now: float,
        synced: bool,
        behind: bool = False,
        pause: str = "",
    ) -> set[str]:
        """Store everything that has changed, and return the topics to announce.

        `behind` says that more stale trees will follow. `pause` is a reason to be stale that the
        source has not had time to report.
        """
        cache, row = self._cache, self._row
        was_silent = time.time() - row.heartbeat > SILENT_SECONDS
        period = None if was_silent or pause else self._period
        if self.identity_verified:
            cache.withhold_messages(not (synced or trees))
        manifests = cache.manifests if self.identity_verified else {}
        content = Content(manifests, trees, cache.new_events() if synced else ())
        unstored = {root: why for root, why in self._unstored.items() if root not in trees}
        outdated = self._outdated.difference(trees)
        trouble = cache.trouble or pause or (_UNWRITABLE if outdated else "")
        with self._batch(now, unwatched=period is None) as batch:
            batch.topics |= self._unannounced
            hide_exposed(batch, cache.exposed)
            self._write_content(batch, content)
            if synced:
                self._summaries.write(batch)
            batch.write_timeline()
            write_incidents(batch)
            if synced and not behind and self._rechecked_with != batch.unseen.unreadable_now:
                recheck_unseen_members(batch, self._namespaces)
            # A gap lasts until everything that happened in it is stored.
            connected = synced and not (cache.trouble or pause) and (period or not behind)
            period = self._extend(batch, period) if connected else None
            state = self._state(synced, trouble, unstored) | ({"as_of": now} if period else {})
            state["clock_offset"] = self._clock_offset()
            updates = {name: value for name, value in state.items() if value != getattr(row, name)}
            if was_silent or updates.keys() - _NOT_SHOWN:
                batch.topics.add(topics.EVERYTHING)
            self._update_row(batch, updates)
        vars(row).update(updates)
        self._period, self._unstored, self._outdated = period, unstored, outdated
        self._unannounced.clear()
        manifests.clear()
        if synced and not behind:
            self._unreadable = self._coverage.unreadable
            self._rechecked_with = batch.unseen.unreadable_now
        if cache.exposed:
            cache.exposed.clear()
            empty_log()
        if synced:
            cache.mark_stored()
        return batch.topics

    def write_partial(self, trees: Mapping[ResourceId, Tree], now: float) -> set[str]:
        """Store trees for pages only. They get no history and no problems."""
        updates: dict[str, Any] = {"progress": self._progress()}
        with self._batch(now, unwatched=True) as batch:
            write_partial_trees(batch, trees, self._cache.graph.records)
            self._update_row(batch, updates)
        vars(self._row).update(updates)
        return batch.topics

    def write_scope(self, now: float) -> None:
        with self._batch(now, unwatched=True) as batch:
            write_scope(batch, self._cache)
            batch.write_timeline()
            write_incidents(batch)
        self._unannounced |= batch.topics

    def latest_time(self) -> float:
        """No part of the stored history is later than this."""
        changes = Change.objects.filter(cluster=self._row.name)
        return max(self._row.as_of or 0, changes.aggregate(last=Max("at"))["last"] or 0)

    def dry_run(self, content: Content, now: float) -> None:
        """Raise what a write of this would raise, and store nothing. Use it after a failure."""
        self._summaries.reset()
        with self._batch(now, unwatched=self._period is None) as batch:
            self._write_content(batch, content)
            batch.write_timeline()
            write_incidents(batch)
            transaction.set_rollback(True)

    def give_up_on(self, unknown: Tree, now: float) -> None:
        """Mark the old rows of a tree that cannot be stored, so that they do not look current."""
        root, name = unknown.root.id, self._row.name
        with self._batch(now, unwatched=False) as batch:
            marked = mark_unknown(batch, unknown)
        self._unannounced |= batch.topics
        self._unstored[root] = unknown.root.message
        if not marked and CurrentTree.objects.filter(cluster=name, root=str(root)).exists():
            self._outdated.add(root)

    def interrupt(self) -> None:
        """A write failed, so the time until the next one is a gap."""
        self._summaries.reset()
        self._period = None

    @contextmanager
    def _batch(self, now: float, unwatched: bool) -> Iterator[Batch]:
        row, unreadable = self._row, self._unreadable
        earlier_namespaces = row.namespaces if row.namespaces != self._namespaces else ()
        readable_again = unreadable - self._coverage.unreadable
        unseen = Unseen(
            row.as_of,
            earlier_namespaces,
            unreadable,
            readable_again,
            self._coverage.unreadable_with_events,
        )
        baseline = row.syncing and row.as_of is None
        with transaction.atomic(), connection.cursor() as cursor:
            yield Batch(cursor, row.name, now, baseline, unwatched, self._recent, unseen)

    def _clock_offset(self) -> float:
        offset, stored = self._clock() - time.time(), self._row.clock_offset
        if abs(offset) < STEP_SECONDS:
            return 0
        return stored if abs(offset - stored) < STEP_SECONDS else offset

    def _update_row(self, batch: Batch, updates: dict[str, Any]) -> None:
        updates["version"] = self._row.version + bool(batch.topics)
        if updates.keys() == {"heartbeat", "as_of", "version"}:
            # Nearly every write is of this form, and the ORM would take a tenth of its time.
            columns = ", ".join(f'"{name}" = %s' for name in updates)
            statement = f'UPDATE "{Cluster._meta.db_table}" SET {columns} WHERE name = %s'
            batch.cursor.execute(statement, [*updates.values(), batch.cluster])
        else:
            Cluster.objects.filter(name=batch.cluster).update(**updates)

    def _write_content(self, batch: Batch, content: Content) -> None:
        records, trees = self._cache.graph.records, content.trees
        write_resources(batch, content.manifests, records)
        batch.baseline_trees = newly_visible_trees(batch, trees)
        write_trees(batch, trees, records)
        write_references(batch, content.manifests, records)
        write_events(batch, content.events, records)

    def _extend(self, batch: Batch, period: int | None) -> int:
        """Only the row's end is written, because pruning moves its beginning."""
        if period and batch.table(WatchPeriod).update([{"id": period}], ended=batch.now):
            return period
        if batch.unseen.since and batch.unseen.since < batch.now:
            note_gap(batch, batch.unseen.since)
        times = {"began": batch.now, "ended": batch.now}
        row = WatchPeriod.objects.create(
            cluster=batch.cluster, namespaces=self._namespaces, **times
        )
        return int(row.pk)

    def _state(self, synced: bool, trouble: str, unstored: dict[ResourceId, str]) -> dict[str, Any]:
        cache = self._cache
        state: dict[str, Any] = {
            "syncing": not synced,
            "trouble": trouble,
            "heartbeat": time.time(),
        }
        if synced:
            ready = self._row.ready or not cache.replaying
            state |= {"ready": ready, "progress": Progress(), "namespaces": self._namespaces}
        else:
            progress = self._progress()
            state |= {"ready": self._is_unreachable(progress), "progress": progress}
        state |= self._coverage.columns(synced)
        if "unreadable" in state:
            failures = self._summaries.failures | unstored | cache.unreadable
            state["unreadable"] = state["unreadable"] + failed_on(failures)
        return state

    def _progress(self) -> Progress:
        graph = self._cache.graph
        asked = [query for query in self._cache.started if query.broad]
        listed = sum(query in graph.query_status for query in asked)
        return Progress(listed=listed, kinds=len(asked), objects=len(graph.records))

    def _is_unreachable(self, progress: Progress) -> bool:
        """Whether the cluster is unreachable, so that its last stored state should be served."""
        now = time.monotonic()
        # One kind can be in trouble while the lists of all others are still arriving.
        stalled = self._cache.trouble and progress == self._row.progress
        self._stalled_since = (self._stalled_since or now) if stalled else None
        return now - (self._stalled_since or now) > UNREACHABLE_SECONDS
