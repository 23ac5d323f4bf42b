"""The objects of one cluster, in memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from xpviz.core.building import isolation
from xpviz.core.building.forest import Forest
from xpviz.core.building.secret_tracker import (
    SecretTracker,
    hidden_in_event,
    hidden_in_manifest,
    messages_of,
)
from xpviz.core.graph.graph import Graph
from xpviz.core.graph.queries import Access, Failure, Query
from xpviz.core.graph.reader import Thresholds
from xpviz.core.graph.records import Record
from xpviz.core.health.states import is_unreadable
from xpviz.core.objects.events import Event
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.mounts import Mount
from xpviz.core.redaction.known_secrets import KnownSecrets
from xpviz.sources import changes
from xpviz.sources.changes import Change, Observed, stub_of


class Mounts:
    """What the workloads that are in no tree mount."""

    def __init__(self) -> None:
        self.by_workload: dict[ResourceId, tuple[Mount, ...]] = {}
        self.changed: set[ResourceId] = set()

    def put(self, workload: ResourceId, mounts: tuple[Mount, ...]) -> None:
        if self.by_workload.pop(workload, ()) != mounts:
            self.changed.add(workload)
        if mounts:
            self.by_workload[workload] = mounts

    def keep_only(self, query: Query, workloads: Iterable[ResourceId]) -> None:
        """Drop the other workloads that `query` selects."""
        for id in self.by_workload.keys() - workloads:
            if id.group_kind == query.kind and query.namespace in ("", id.namespace):
                self.put(id, ())


class ClusterCache:
    """A graph that follows a source's changes. It knows nothing of Django or the database."""

    def __init__(self, access: Access, namespaces: Iterable[str], thresholds: Thresholds) -> None:
        self.graph = Graph(access, namespaces)
        self.forest = Forest(self.graph, thresholds)
        self.manifests: dict[ResourceId, bytes | None] = {}
        """The manifests that have changed and are not stored yet. None is a deletion."""
        self.mounts = Mounts()
        self.started: set[Query] = set()
        self.trouble: str | None = None
        """Why the cluster is stale. It is empty when live, and None until the source reports."""
        self.replaying = False
        self.unreadable: dict[ResourceId, str] = {}
        """The objects on which xpviz itself has failed, each with the reason."""
        self._isolated: dict[ResourceId, Observed] = {}
        """The real changes of objects that are shown as unknown, to be tried again."""
        self.exposed: dict[ResourceId, list[KnownSecrets]] = {}
        """The objects whose stored rows may repeat a credential that arrived later."""
        self._secrets = SecretTracker(self.graph)
        self._withheld: dict[ResourceId, bytes | None] = {}
        self._events: list[Event] = []
        self._early_events: set[ResourceId] = set()
        """Objects that have events and are not in the graph. An event can arrive first."""
        # Two queries can select one object, which is removed only when neither selects it.
        self._selected: dict[GroupKind, dict[Query, set[ResourceId]]] = defaultdict(
            lambda: defaultdict(set)
        )

    @property
    def unanswered(self) -> set[Query]:
        return set(self.pending())

    def pending(self) -> Iterator[Query]:
        """The queries for which the first sync still waits."""
        unread = self.started.union(self.forest.wants).difference(self.graph.query_status)
        # Nothing waits for policy reports, which can outnumber all other objects.
        return (query for query in unread if not (query.occasion or query.for_reports))

    @property
    def has_unstored(self) -> bool:
        graph, mounts = self.graph, self.mounts
        return any(
            (self.manifests, self._events, self.exposed, graph.reports.changed, mounts.changed)
        )

    def apply(self, change: Change, now: float) -> None:
        graph = self.graph
        match change:
            case changes.Observed(query, record, manifest, secrets):
                self._isolated.pop(record.id, None)
                self._put(query, record, manifest, now)
                self._secrets.learn(record, secrets)
                self._hide_secrets([record.id], now, arrived=record.id)
                if query in graph.query_status:
                    self._hide_new_secrets(now)
                if record.id in self._early_events:
                    self._early_events.remove(record.id)
                    self._events += graph.events[record.id].values()
            case changes.Reported(event, only_in_trouble):
                about = graph.records.get(event.about)
                if not only_in_trouble or (about and not about.status.health.fine):
                    self._report(event)
            case changes.Audited(query, id, findings) if findings:
                self._selected_by(query).add(id)
                graph.put_report(id, map(self._secrets.hidden_in_entry, findings))
            case changes.Mounted(_, id, mounts):
                self.mounts.put(id, mounts)
            case changes.Removed(query, id) if query.for_mounts:
                self.mounts.put(id, ())
            case changes.Listed(query, ids) if query.for_mounts:
                self.mounts.keep_only(query, ids)
                graph.set_query_status(query, None)
                self._hide_new_secrets(now)
            case changes.Removed(query, id) | changes.Audited(query, id):
                self._release(query, [id], now)
            case changes.Listed(query, ids):
                self._release(query, self._selected_by(query) - ids, now)
                graph.set_query_status(query, None)
                self._hide_new_secrets(now)
            case changes.Failed(query, failure):
                graph.set_query_status(query, failure)
                self._hide_new_secrets(now)
                if query.for_reports:
                    self._release(query, list(self._selected_by(query)), now)
            case changes.Started(query):
                self.started.add(query)
            case changes.Stopped(query):
                self._release(query, list(self._selected_by(query)), now)
                del self._selected[query.kind][query]
                self.started.discard(query)
                graph.drop_query_status(query)
            case changes.Opened(contents):
                graph.contents = contents
            case changes.Discovered(kinds):
                graph.set_kinds(kinds)
            case changes.Reachable(trouble, replaying):
                self.trouble, self.replaying = trouble, replaying
                self._hide_new_secrets(now)

    def apply_or_isolate(self, change: Change, now: float) -> None:
        """Show an object as unknown if it fails. An error means that the graph may be wrong."""
        records = self.graph.records
        old = records.get(change.record.id) if isinstance(change, Observed) else None
        try:
            self.apply(change, now)
        except Exception as error:
            match change:
                case Observed(_, record):
                    if records.get(record.id) is record:
                        # The graph took the record, and then failed to link it.
                        del records[record.id]
                        records |= {old.id: old} if old and old.uid == record.uid else {}
                    self._isolate(change, isolation.report("process", record.id, error), now)
                case changes.Reported(event):
                    isolation.report("process an event of", event.about, error)
                case changes.Audited(query, id):
                    reason = isolation.report("process", id, error)
                    self.graph.set_query_status(query, Failure(False, reason))
                case _:
                    raise

    def isolate(self, id: ResourceId, reason: str, now: float) -> None:
        """Show as unknown an object whose manifest is waiting in `manifests`."""
        query = next(query for query, some in self._selected[id.group_kind].items() if id in some)
        change = Observed(query, self.graph.records[id], self.manifests[id] or b"")
        self._isolate(change, reason, now)

    def retry_isolated(self, now: float) -> None:
        """Apply them again: the error may be gone, and the objects may never change again."""
        for change in list(self._isolated.values()):
            self.apply_or_isolate(change, now)

    def withhold_messages(self, withhold: bool) -> None:
        """Until every kind is listed, a message may repeat a credential that is not known yet."""
        if not withhold:
            self.manifests |= self._withheld
            self._withheld.clear()
            return
        for id in [id for id in self.manifests if id in self.graph.records]:
            if messages_of(self.graph.records[id]):
                self._withheld[id] = self.manifests.pop(id)

    def forget_event(self, event: Event) -> None:
        self._events.remove(event)

    def new_events(self) -> list[Event]:
        """The events since `mark_stored` that are about objects in the graph."""
        return [event for event in self._events if event.about in self.graph.records]

    def mark_stored(self) -> None:
        self._events.clear()
        self.graph.reports.changed.clear()
        self.mounts.changed.clear()
        self.graph.usual_times.unstored.clear()
        self.graph.usual_times.changed.clear()

    def sweep(self, before: float) -> None:
        """Drop old events about objects outside the graph, and results that no tree uses."""
        self.forest.sweep()
        self._secrets.sweep()
        self.graph.prune_events(before)
        self.graph.repeats.sweep(before)
        self._early_events = {id for id in self._early_events if id in self.graph.events}

    def _isolate(self, change: Observed, reason: str, now: float) -> None:
        real = change.record
        bare = isolation.bare_record(real.id, real.uid, real.version, real.role)
        stub = stub_of(change.query, bare, reason)
        self._put(change.query, stub.record, stub.manifest, now)
        self._isolated[real.id] = change

    def _put(self, query: Query, record: Record, manifest: bytes, now: float) -> None:
        graph, old = self.graph, self.graph.records.get(record.id)
        reason = record.status.message if is_unreadable(record.status) else ""
        if reason and old and old.uid == record.uid:
            record = isolation.unknown_record(old, reason)
        self._selected_by(query).add(record.id)
        graph.put(record, now)
        if old and old.uid == record.uid and 0 != old.content != record.content != 0:
            children = graph.below(record.id)
            graph.touched.update(graph.repeats.note_edit(old, record, manifest, now, children))
        self._withheld.pop(record.id, None)
        self.manifests[record.id] = manifest
        self._set_unreadable(record.id, reason)

    def _set_unreadable(self, id: ResourceId, reason: str) -> None:
        self.graph.coverage_changes += self.unreadable.pop(id, "") != reason
        if reason:
            self.unreadable[id] = reason

    def _hide_new_secrets(self, now: float) -> None:
        self._hide_secrets(self._secrets.settle(unwritten=self.manifests), now)

    def _hide_secrets(
        self, ids: Iterable[ResourceId], now: float, arrived: ResourceId | None = None
    ) -> None:
        for id in ids:
            if id not in self.graph.records or not (secrets := self._secrets.known_to(id)):
                continue
            for waiting in (self.manifests, self._withheld):
                if manifest := waiting.get(id):
                    waiting[id] = hidden_in_manifest(manifest, secrets)
            in_record = self._secrets.hide_in_record(id, now)
            if in_reports := self._secrets.hide_in_reports(id):
                self._events = [
                    hidden_in_event(event, secrets) if event.about == id else event
                    for event in self._events
                ]
            if in_reports or (in_record and id != arrived):
                self.exposed[id] = secrets

    def _report(self, event: Event) -> None:
        event = hidden_in_event(event, self._secrets.known_to(event.about))
        if not self.graph.add_event(event):
            return
        if event.about in self.graph.records:
            self._events.append(event)
        else:
            self._early_events.add(event.about)

    def _selected_by(self, query: Query) -> set[ResourceId]:
        return self._selected[query.kind][query]

    def _release(self, query: Query, ids: Iterable[ResourceId], now: float) -> None:
        selected = self._selected_by(query)
        for id in ids:
            selected.discard(id)
            if (isolated := self._isolated.get(id)) and isolated.query == query:
                del self._isolated[id]
            if query.for_reports:
                self.graph.put_report(id, ())
            elif id in self.graph.records and not any(
                id in some for some in self._selected[query.kind].values()
            ):
                self._set_unreadable(id, "")
                self.graph.remove(id, now)
                self._withheld.pop(id, None)
                self.manifests[id] = None
