"""All that is known about one control plane, and which parts of it have changed."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, TypeVar

import networkx as nx

from xpviz.core.graph.contents import Contents
from xpviz.core.graph.details import Composite, Composition, Definition, Package, Usage
from xpviz.core.graph.policy import ReportEntry, Reports, Violation, all_in
from xpviz.core.graph.queries import Access, Failure, Query
from xpviz.core.graph.records import Record
from xpviz.core.graph.repeats import Repeats
from xpviz.core.graph.retries import Retries
from xpviz.core.graph.usual_times import UsualTimes
from xpviz.core.objects import names
from xpviz.core.objects.events import CREATED, UPDATED, Event
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Kind, Role, family_of
from xpviz.core.objects.multimap import MultiMap

Item = TypeVar("Item")

EVENTS_PER_OBJECT = 20

# The attributes of an edge. Each is one reason for it, and is present only while it is true.
LISTED = "listed"
"""The parent lists the child."""
OWNED = "owned"
"""The child names the parent as its controller."""
CLAIMED = "claimed"
"""The child names the parent as its claim."""

_NO_ATTRIBUTES: dict[str, Any] = {}


class _Edges(nx.DiGraph):  # type: ignore[type-arg]
    """Its nodes have no attributes, so they share one empty dict."""

    @staticmethod
    def node_attr_dict_factory() -> dict[str, Any]:
        return _NO_ATTRIBUTES


class Graph:
    """Records, joined by edges from parent to child. An edge may end at an absent object.

    Each change adds keys to `touched`. A `GraphReader` records the same keys when it reads.
    The ids whose parents may have changed are added to `reshaped`. A `Forest` empties both sets.
    """

    def __init__(self, access: Access, namespaces: Iterable[str] = ()) -> None:
        self.access = access
        self.namespaces = frozenset(namespaces)
        self.contents = Contents()
        """This must be set before the first record is added."""
        self.kinds: dict[GroupKind, Kind] = {}
        self.families: dict[str, list[Kind]] = {}
        self.records: dict[ResourceId, Record] = {}
        self.edges: nx.DiGraph[ResourceId] = _Edges()
        self._reversed_edges = self.edges.reverse(copy=False)
        self.absent_since: dict[ResourceId, float] = {}
        """For each absent end of an edge, when it was deleted or first listed."""
        self.just_deleted: set[ResourceId] = set()
        """The keys of `absent_since` that were deleted, as opposed to never created."""
        self.fine_until: dict[ResourceId, float] = {}
        """When each plain resource was seen to become unhealthy. Others have condition times."""
        self.first_written: dict[ResourceId, float] = {}
        """For an object that was unready when first read, the time of its last edit before that."""
        self.index: MultiMap[ResourceId] = MultiMap()
        self.query_status: dict[Query, Failure | None] = {}
        self.coverage_changes = 0
        """Incremented when a kind is added or removed, is first read, fails or recovers."""
        self.events: dict[ResourceId, dict[Hashable, Event]] = {}
        self.reports = Reports()
        self.touched: set[Hashable] = set()
        self.reshaped: set[ResourceId] = set()
        self.repeats = Repeats()
        self.retries = Retries()
        self.usual_times = UsualTimes()
        self.retried: dict[Hashable, ResourceId] = {}
        """Like `touched`, for objects whose error changed only in its numbers and ids."""

    def set_kinds(self, kinds: Iterable[Kind]) -> None:
        new = {kind.id: kind for kind in kinds}
        changed = {id for id in self.kinds.keys() | new if self.kinds.get(id) != new.get(id)}
        # A kind's scope decides which object a reference means.
        affected = [r for r in self.records.values() if not changed.isdisjoint(_kinds_in(r))]
        for record in affected:
            self._detach(record, None)
        self.kinds, self.families = new, {}
        for kind in new.values():
            if kind.role is Role.MANAGED:
                self.families.setdefault(family_of(kind.id.group), []).append(kind)
        for record in affected:
            self._attach(record, None, None)
        self.coverage_changes += 1
        self.touched |= changed | {("family", family_of(id.group)) for id in changed}

    def put(self, record: Record, now: float) -> None:
        old = self.records.get(record.id)
        if old == record:
            # Fields that are not compared, such as the generation, may still be newer.
            self.records[record.id] = record
            return
        if old and old.uid != record.uid:
            self.remove(old.id, now)
            old = None
        self.records[record.id] = record
        self.usual_times.note(old, record, now)
        self.just_deleted.discard(record.id)
        if record.status.health.fine:
            self.fine_until.pop(record.id, None)
            self.first_written.pop(record.id, None)
        elif old and old.status.health.fine and record.role is Role.RESOURCE:
            self.fine_until[record.id] = now
        elif old is None and record.written and record.role is Role.RESOURCE:
            self.first_written[record.id] = record.written
        if old and self.retries.note_record(old, record, now):
            self.retried[record.id] = record.id
            return
        if old is None and record.owner:
            self.repeats.note_creation(self.scoped(record.owner), record)
        if old is None or old.labels != record.labels:
            self.reports.note(record.id)
        # Attach first, so that a node that both versions link to stays in the graph.
        self._attach(record, old, now if old else None)
        if old:
            self._detach(old, record)

    def remove(self, id: ResourceId, now: float) -> None:
        if record := self.records.pop(id, None):
            self.reports.note(id)
            self.fine_until.pop(id, None)
            self.first_written.pop(id, None)
            self.retries.forget(id)
            self.repeats.forget(id)
            self.usual_times.forget(record)
            owner = self.records.get(self.scoped(record.owner)) if record.owner else None
            if owner and owner.role is Role.XR and record.composed and not owner.deleted:
                self.touched.update(self.repeats.note_deletion(owner, record, now))
            self._detach(record, None)
            if id in self.edges:
                self.absent_since[id] = now
                self.just_deleted.add(id)

    def set_query_status(self, query: Query, failure: Failure | None) -> None:
        if query not in self.query_status or self.query_status[query] != failure:
            self._touch_query(query, failure or self.query_status.get(query))
            self.query_status[query] = failure

    def drop_query_status(self, query: Query) -> None:
        self._touch_query(query, self.query_status.pop(query, None))

    def _touch_query(self, query: Query, failure: Failure | None) -> None:
        self.touched.add(query.kind if query.broad else query)
        if failure or query.broad or query.optional or query.for_events:
            self.coverage_changes += 1

    def add_event(self, event: Event) -> bool:
        """Keep an event, even after Kubernetes deletes it. Return False if it is already known."""
        held = self.events.setdefault(event.about, {})
        known = held.get(event.topic)
        if known and (known.last, known.count) >= (event.last, event.count):
            return False
        held[event.topic] = event
        if len(held) > EVENTS_PER_OBJECT:
            del held[min(held.values(), key=lambda kept: (kept.type == "Warning", kept.last)).topic]
        if event.type != "Warning":
            # Of the Normal events, only the repeats of a write can change a tree.
            if event.reason in (CREATED, UPDATED):
                self.touched.update(self.repeats.note_write(event, self.records.get(event.about)))
            return True
        if event.about in self.records and self.retries.note_event(event):
            self.retried["events", event.about] = event.about
        else:
            self.touched.add(("events", event.about))
        return True

    def put_report(self, report: ResourceId, entries: Iterable[ReportEntry]) -> None:
        scoped = (entry._replace(about=self.scoped(entry.about)) for entry in entries)
        differing = self.reports.put(report, scoped)
        held = [id for id in differing if id in self.records]
        if all_in(report.namespace) in differing:
            held += (id for id in self.records if id.namespace == report.namespace)
        self.touched.update(held)
        self.reports.changed.update(held)

    def violations(self, id: ResourceId) -> tuple[Violation, ...]:
        record = self.records.get(id)
        return self.reports.about(id, record.uid, record.labels) if record else ()

    def prune_events(self, before: float) -> None:
        """Drop old events about objects that xpviz does not hold."""
        for id in [id for id in self.events if id not in self.records]:
            if all(event.last < before for event in self.events[id].values()):
                del self.events[id]

    def scoped(self, id: ResourceId) -> ResourceId:
        """Return `id`, without its namespace if its kind is cluster-scoped."""
        kind = self.kinds.get(id.group_kind)
        return id._replace(namespace="") if id.namespace and kind and not kind.namespaced else id

    def above(self, id: ResourceId) -> Iterable[ResourceId]:
        """Return the ids that have an edge to `id`. `lineage` decides which are its parents."""
        return self.edges.predecessors(id) if id in self.edges else ()

    def below(self, id: ResourceId) -> Iterable[ResourceId]:
        return self.edges.successors(id) if id in self.edges else ()

    def with_ancestors(self, ids: Iterable[ResourceId]) -> set[ResourceId]:
        """Return `ids` and all of their ancestors."""
        return with_descendants(self._reversed_edges, ids)

    def with_descendants(self, ids: Iterable[ResourceId]) -> set[ResourceId]:
        return with_descendants(self.edges, ids)

    def listed_children(self, parent: Record) -> list[ResourceId]:
        referenced = self._referenced(parent)
        nested = self.contents.nesting.get(parent.id)
        if not nested:
            return referenced
        # Prefer the reference, whose namespace is more reliable. A connection Secret is not a
        # child.
        known = {(id.group_kind, id.name) for id in (*referenced, parent.connection_secret) if id}
        return referenced + [
            self.scoped(id) for id in nested if (id.group_kind, id.name) not in known
        ]

    def _referenced(self, parent: Record) -> list[ResourceId]:
        if not isinstance(parent.detail, Composite):
            return []
        namespace = parent.id.namespace if parent.role is Role.XR else ""
        return [
            self.scoped(ResourceId(ref.group, ref.kind, namespace, ref.name) if namespace else ref)
            for ref in parent.detail.refs
            if ref.name
        ]

    def _links(self, record: Record | None) -> set[tuple[ResourceId, ResourceId, str]]:
        if record is None:
            return set()
        links = {(record.id, child, LISTED) for child in self.listed_children(record)}
        if record.owner and record.composed:
            links.add((self.scoped(record.owner), record.id, OWNED))
        if isinstance(record.detail, Composite) and record.detail.claim:
            links.add((record.detail.claim, record.id, CLAIMED))
        return links

    def _attach(self, record: Record, old: Record | None, listed_at: float | None) -> None:
        for parent, child, reason in self._links(record) - self._links(old):
            self.edges.add_edge(parent, child, **{reason: True})
            if reason == LISTED and listed_at is not None and child not in self.records:
                self.absent_since[child] = listed_at
            self._mark_reshaped(parent, child)
        relabelled = old is None or (old.labels, old.owner) != (record.labels, record.owner)
        for key in self._index_keys(record):
            if relabelled or record.id not in self.index.get(key):
                self.index.add(key, record.id)
                self._touch_index_key(key)
        self.touched.add(record.id)
        if old is None or _root_fields(old) != _root_fields(record):
            self._mark_root_candidate(record.id)

    def _detach(self, record: Record, successor: Record | None) -> None:
        if successor is None:
            self._mark_root_candidate(record.id)
        for parent, child, reason in self._links(record) - self._links(successor):
            self._mark_reshaped(parent, child)
            reasons = self.edges[parent][child]
            del reasons[reason]
            if not reasons:
                self._unlink(parent, child)
        for key in set(self._index_keys(record)).difference(self._index_keys(successor)):
            self.index.discard(key, record.id)
            self._touch_index_key(key)

    def _unlink(self, parent: ResourceId, child: ResourceId) -> None:
        self.edges.remove_edge(parent, child)
        for end in {parent, child}:
            if not self.edges.degree(end):
                self.edges.remove_node(end)
                self.absent_since.pop(end, None)
                self.just_deleted.discard(end)

    def _touch_index_key(self, key: tuple[Hashable, ...]) -> None:
        # A Usage touches the id of the object that it names. Few objects have a Usage, and a
        # separate key to read would cost memory for every object.
        self.touched.add(key[1] if key[0] == "usages" else key)
        if key[0] == "kind":
            self.touched.add(key[:2])
        # For the same reason, a resource with a unique external name does not read this key.
        if key[0] == "external" and len(same_name := self.index.get(key)) == 2:
            self.touched.update(same_name)

    def _mark_reshaped(self, parent: ResourceId, child: ResourceId) -> None:
        self.touched.update((parent, child))
        self.reshaped.update((parent, child))

    def _mark_root_candidate(self, id: ResourceId) -> None:
        self._mark_reshaped(id, id)
        self.touched.update(self.above(id))

    def _index_keys(self, record: Record | None) -> Iterator[tuple[Hashable, ...]]:
        if record is None:
            return
        id, detail = record.id, record.detail
        yield "kind", id.group_kind, id.namespace
        if record.role is Role.MANAGED:
            yield "named", id.name
        if record.external_key:
            yield "external", record.external_key
        if id.kind == names.POD.kind and names.REVISION_LABEL in record.labels:
            yield "runs", record.labels[names.REVISION_LABEL]
        if record.deliverer:
            yield "deliverer", id.group_kind, id.name
        if record.connection_secret:
            yield "writes", record.connection_secret
        if isinstance(detail, Definition):
            yield from (("defines", kind) for kind in detail.defines)
        elif isinstance(detail, Package) and id.group_kind in names.PACKAGE_REVISIONS:
            yield "revisions", package_of(record)
            yield from (("installs", group) for group in detail.groups)
        elif isinstance(detail, Composition) and id.group_kind == names.REVISION:
            yield "revisions", composition_of(record)
        elif isinstance(detail, Usage):
            yield from (("usages", self.scoped(end)) for end in (detail.of, detail.by) if end)


def with_descendants(edges: "nx.DiGraph[Item]", sources: Iterable[Item]) -> set[Item]:
    """Return `sources` and every node that is reachable from them."""
    found = set(sources)
    found.update(*nx.bfs_layers(edges, [source for source in found if source in edges]))
    return found


def package_of(revision: Record) -> ResourceId:
    name = revision.labels.get(names.PACKAGE_LABEL) or (revision.owner or revision.id).name
    return GroupKind(names.PACKAGE_GROUP, revision.id.kind.removesuffix("Revision")).named(name)


def composition_of(revision: Record) -> ResourceId:
    name = revision.labels.get(names.COMPOSITION_LABEL) or (revision.owner or revision.id).name
    return names.COMPOSITION.named(name)


def _root_fields(record: Record) -> Hashable:
    """Return the fields that decide, together with the edges, whether a record is a root."""
    return record.role, record.owner, record.owner_uid, record.composed, _lists_children(record)


def _lists_children(record: Record) -> bool:
    return isinstance(record.detail, Composite) and bool(record.detail.refs)


def _kinds_in(record: Record) -> Iterator[GroupKind]:
    named: list[ResourceId | None] = [record.id, record.owner]
    if isinstance(record.detail, Composite):
        named += record.detail.refs
    elif isinstance(record.detail, Usage):
        named += [record.detail.of, record.detail.by]
    return (id.group_kind for id in named if id)
