"""Reading the graph for one tree, and recording what that tree depends on."""

from collections.abc import Callable, Hashable
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple, TypeVar, TypeVarTuple

from xpviz.core.graph.graph import Graph
from xpviz.core.graph.memo import Answer, Memo
from xpviz.core.graph.queries import Access, Failure, Query, watched_whole
from xpviz.core.graph.records import Record
from xpviz.core.graph.repeats import Activity
from xpviz.core.graph.usual_times import Usual
from xpviz.core.objects import names
from xpviz.core.objects.events import Event
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Kind, Role
from xpviz.core.objects.multimap import MultiMap
from xpviz.core.objects.words import listed

Value = TypeVar("Value")
Arguments = TypeVarTuple("Arguments")


class Thresholds(NamedTuple):
    """How many seconds each state may last before xpviz reports it."""

    absent: float = 60
    not_reconciled: float = 5 * 60
    stuck: float = 30 * 60
    stuck_is_set: bool = False
    """If true, `stuck` applies to every kind, regardless of its usual creation time."""


class Reason(Enum):
    """Why there is no record of an object."""

    MISSING = auto()
    NOT_SERVED = auto()
    FORBIDDEN = auto()
    FAILED = auto()
    NOT_IN_FILE = auto()
    UNCHECKED = auto()


class Absence(NamedTuple):
    why: Reason
    message: str = ""
    outside_dump: bool = False
    """True if the file would not hold it even if it existed, so its absence means nothing."""

    @property
    def certain(self) -> bool:
        return self.why in (Reason.MISSING, Reason.NOT_SERVED)


_MISSING = Absence(Reason.MISSING, "It does not exist.")
_UNCHECKED = Absence(Reason.UNCHECKED)
_ANY = "any"
EXAMPLES = 100
"""How many examples of a kind a command reads: this many in a namespace, and this many overall."""


class GraphReader:
    """Reads the graph for one tree.

    The tree is rebuilt when a key in `reads` is touched, or at the time `wake`. `wants` holds the
    queries that the source must answer for it.
    """

    def __init__(
        self, graph: Graph, now: float, thresholds: Thresholds, memo: Memo | None = None
    ) -> None:
        self.graph = graph
        self.thresholds = thresholds
        self.reads: set[Hashable] = set()
        self.wants: set[Query] = set()
        self.wake: float | None = None
        self._now = now
        self._memo = memo or Memo()

    def shared(
        self, compute: Callable[["GraphReader", *Arguments], Value], *arguments: *Arguments
    ) -> Value:
        """Return `compute(reader, *arguments)`, cached for all trees.

        The result must not depend on the time.
        """
        key = (compute, *arguments)
        answer = self._memo.answers.get(key)
        if answer is None:
            reader = self.unrecorded()
            found = compute(reader, *arguments)
            answer = Answer(key, found, tuple(reader.reads), tuple(reader.wants))
            self._memo.add(answer)
        self.reads.add(answer.key)
        self.wants.update(answer.wants)
        value: Value = answer.value
        return value

    def elapsed(self, since: float | None, seconds: float) -> bool:
        """Whether `seconds` have passed. An unknown start counts as long ago."""
        due = (since or 0) + seconds
        if self._now < due:
            self.wake = min(self.wake or due, due)
        return self._now >= due

    def kind(self, id: GroupKind) -> Kind | None:
        self.reads.add(id)
        return self.graph.kinds.get(id)

    def family(self, group: str) -> list[Kind]:
        self.reads.add(("family", group))
        return self.graph.families.get(group, [])

    def get(self, id: ResourceId) -> Record | None:
        self.reads.add(id)
        return self.graph.records.get(id)

    def indexed(self, *key: Hashable) -> list[Record]:
        self.reads.add(key)
        return self._entries(key)

    def usages(self, id: ResourceId) -> list[Record]:
        """Return the Usages that name an object in `spec.of` or `spec.by`."""
        self.reads.add(id)
        return self._entries(("usages", id))

    def _entries(self, key: Hashable) -> list[Record]:
        return [record for id in sorted(self.graph.index.get(key)) if (record := self.get(id))]

    def select(
        self,
        kind: GroupKind,
        namespace: str,
        labels: dict[str, str],
        sibling_of: Record | None = None,
    ) -> list[Record]:
        """Find objects by label.

        Unlike with `indexed`, a status change in an object that does not match causes no rebuild.
        """
        keys = [*labels.items(), sibling_of.owner if sibling_of else _ANY]
        index = self.shared(_by_label_and_owner, kind, namespace)
        fewest, *others = sorted(map(index.get, keys), key=len)
        ids = sorted(id for id in fewest if all(id in other for other in others))
        return [record for id in ids if (record := self.get(id))]

    def everywhere(self, kind: GroupKind) -> list[ResourceId]:
        """Return the ids of a kind in all namespaces. A status change causes no rebuild."""
        return self.shared(_all_of, kind)

    def unrecorded(self) -> "GraphReader":
        """Return a reader whose reads cause no rebuilds. Use it to search through many objects."""
        return GraphReader(self.graph, self._now, self.thresholds, self._memo)

    def events(self, record: Record) -> list[Event]:
        """Return events, newest first. Skip those of an earlier object with the same name."""
        self.reads.add(("events", record.id))
        held = self.graph.events.get(record.id, {}).values()
        own = (e for e in held if not (e.about_uid and record.uid) or e.about_uid == record.uid)
        return sorted(own, key=lambda event: (-event.last, event.reason, event.message))

    def repeats(self, record: Record) -> Activity | None:
        """Return an object's repeated writes, edits and deletions, or None if it has none."""
        activity = self.graph.repeats.of(record.id, record.uid)
        if activity is None or not activity.watched:
            return None
        self.reads.add(("repeats", record.id))
        return activity

    def usual(self, id: ResourceId) -> tuple[Usual, ...]:
        """How long its kind takes to create: in the whole cluster, then in its own namespace."""
        kind = id.group_kind
        self.reads.add(("usual", kind))
        if self.graph.access is Access.FETCH and self.kind(kind):
            self.wants.update(Query(kind, place, limit=EXAMPLES) for place in ("", id.namespace))
        found = self.graph.usual_times.of(kind)
        return tuple(found[place] for place in dict.fromkeys(("", id.namespace)) if place in found)

    def ask(self, query: Query) -> Absence | None:
        """Ask the source for a query. Return None once it is answered, or else the reason."""
        self.reads.add(query.kind if query.broad else query)
        self.want(query)
        return self._absence_of(query)

    def want(self, query: Query) -> None:
        """Ask the source for a query, without making the tree depend on the answer."""
        if self.graph.access is not Access.NONE:
            self.wants.add(query)

    def covers(self, kind_id: GroupKind, namespace: str = "") -> bool:
        """Whether every object of a kind is known. If not, ask the source for them."""
        kind = self.kind(kind_id)
        if kind is None:
            return self.graph.access is not Access.NONE
        if self.graph.access is Access.FETCH:
            return self.ask(Query(kind_id, namespace)) is None
        query = self._covering_query(kind, namespace)
        return query is not None and not query.labels and self.ask(query) is None

    def may_lack_xrs(self, namespace: str) -> bool:
        """Whether the XR of a composed resource could exist without being in the file."""
        graph = self.graph
        if graph.access is not Access.NONE:
            return False
        lost = any(left.kinds != frozenset() for left in graph.contents.left_out)
        return lost or not self.shared(_covers_xrs, namespace)

    def look(
        self, id: ResourceId, *, composed: bool = False, fetch: bool = True
    ) -> Record | Absence:
        """Return an object, or why it is absent. With `fetch`, the source may GET it by name."""
        record, kind = self.get(id), self.kind(id.group_kind)
        if kind is None and self.graph.access is not Access.NONE:
            return Absence(Reason.NOT_SERVED, f"The cluster does not serve {id.group_kind}.")
        broad = self._covering_query(kind, id.namespace) if kind else None
        if broad and (composed or not broad.labels):
            absence = self.ask(broad)
            if absence and absence.why in (Reason.FORBIDDEN, Reason.FAILED):
                return absence
            if not absence and not broad.labels:
                return record or self._absence_in_file(Query.for_object(id)) or _MISSING
            if absence and self.graph.access is Access.WATCH:
                return record or absence
        named = Query.for_object(id)
        if record:
            if fetch and named in self.graph.query_status and not self._is_watched(record, broad):
                self.ask(named)
            return record
        self.reads.add(named)
        return (self.ask(named) if fetch else self._absence_of(named)) or _MISSING

    def _covering_query(self, kind: Kind, namespace: str) -> Query | None:
        """The standing query that covers a kind in a namespace."""
        graph = self.graph
        if graph.access is Access.FETCH:
            return None
        if graph.access is Access.NONE:
            if graph.contents.may_lack(kind.id, namespace if kind.namespaced else ""):
                return None
            shapes = [Query(kind.id, namespace), Query(kind.id)]
            return next((query for query in shapes if query in graph.query_status), None)
        if not (graph.namespaces and kind.namespaced):
            return _watch_query(kind.id, "", watched_whole(kind))
        inside = namespace in graph.namespaces
        return _watch_query(kind.id, namespace, watched_whole(kind)) if inside else None

    def _is_watched(self, record: Record, broad: Query | None) -> bool:
        return broad in self.graph.query_status and names.COMPOSITE_LABEL in record.labels

    def _absence_in_file(self, named: Query) -> Absence | None:
        """The output of `crossplane trace` can record a failed GET for a single object."""
        return self._absence_of(named) if named in self.graph.query_status else None

    def _absence_of(self, query: Query) -> Absence | None:
        if query in self.graph.query_status:
            failure = self.graph.query_status[query]
            return _absence_from(failure) if failure else None
        if self.graph.access is Access.NONE:
            return self._not_in_file(query)
        return _UNCHECKED

    def _not_in_file(self, query: Query) -> Absence:
        contents = self.graph.contents
        if files := [left.file for left in contents.left_out if left.may_hold(query.kind)]:
            message = f"It may be in a file that was left out: {listed(files)}."
            return Absence(Reason.NOT_IN_FILE, message, outside_dump=True)
        outside = contents.namespaces is not None and query.namespace not in contents.namespaces
        elsewhere = contents.may_lack(query.kind, query.namespace)
        where = f" in namespace {query.namespace}" if elsewhere else ""
        return Absence(Reason.NOT_IN_FILE, f"The file does not cover {query.kind}{where}.", outside)


@lru_cache(maxsize=4096)
def _watch_query(kind: GroupKind, namespace: str, whole: bool) -> Query:
    """This is cached so that all trees share one query object."""
    return Query(kind, namespace, labels="" if whole else names.COMPOSITE_LABEL)


def _by_label_and_owner(
    reader: GraphReader, kind: GroupKind, namespace: str
) -> MultiMap[ResourceId]:
    """Index the objects of a kind in a namespace by each label and by owner."""
    reader.reads.add(key := ("kind", kind, namespace))
    index: MultiMap[ResourceId] = MultiMap()
    for id in reader.graph.index.get(key):
        record = reader.graph.records[id]
        for entry in (_ANY, record.owner, *record.labels.items()):
            index.add(entry, id)
    return index


def _all_of(reader: GraphReader, kind: GroupKind) -> list[ResourceId]:
    reader.reads.add(("kind", kind))
    return sorted([id for id in reader.graph.records if id[:2] == kind])


def _covers_xrs(reader: GraphReader, namespace: str) -> bool:
    kinds = (kind for kind in reader.graph.kinds.values() if kind.role is Role.XR)
    return any(reader.covers(kind.id, namespace) for kind in kinds)


def _absence_from(failure: Failure) -> Absence:
    return Absence(Reason.FORBIDDEN if failure.forbidden else Reason.FAILED, failure.message)
