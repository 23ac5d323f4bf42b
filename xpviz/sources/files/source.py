"""Files as a source of changes."""

import time
from collections.abc import Iterable, Iterator

from xpviz.core.graph.queries import Access, Failure, Query
from xpviz.core.objects import names
from xpviz.core.objects.events import is_event, read_event
from xpviz.core.objects.fields import Manifest, mapping, mappings, moment, number
from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.kinds import Kind
from xpviz.core.redaction import Redactor
from xpviz.core.redaction.readable import printable
from xpviz.core.tree.kubectl import cluster_flags
from xpviz.sources.changes import Discovered, Emit, Failed, Listed, Opened, Reachable, emit_whole
from xpviz.sources.files.coverage import contents_of
from xpviz.sources.files.discovery import kinds_of
from xpviz.sources.files.dump import Dump


class FileSource:
    """Sends a dump's objects once. Its `now` is the newest timestamp in the dump."""

    name = origin = "file"
    access = Access.NONE

    def __init__(self, dump: Dump, redactor: Redactor, namespaces: Iterable[str] = ()) -> None:
        self.namespaces = tuple(namespaces)
        contexts = {header.context for header in dump.headers}
        self.context = contexts.pop() if len(contexts) == 1 else ""
        self.kubectl_flags = cluster_flags(self.context)
        self._dump = dump
        self._redactor = redactor
        stamps = [
            stamp
            for manifest in (*dump.objects, *dump.single_objects)
            for stamp in _timestamps(manifest)
        ]
        stamps += [header.taken for header in dump.headers]
        self._now = max(filter(None, stamps), default=time.time())

    def now(self) -> float:
        return self._now

    def want(self, queries: frozenset[Query], synced: bool = True) -> None:
        """Nothing more can be fetched from a file."""

    async def run(self, emit: Emit) -> None:
        dump, self._dump = self._dump, Dump()
        objects: dict[GroupKind, list[Manifest]] = {}
        for manifest in (*dump.objects, *dump.single_objects):
            objects.setdefault(_kind_of(manifest), []).append(manifest)
        kinds, query_status = kinds_of(objects), dict(dump.lookups)
        for header in dump.headers:
            kinds |= {kind.id: kind for kind in header.kinds}
            query_status |= header.query_status
        emit(Opened(contents_of(dump, objects, kinds)))
        emit(Discovered(tuple(map(_printable_kind, kinds.values()))))
        # A snapshot says what it covers, which may be less than whole kinds.
        partial = {kind.id for header in dump.headers for kind in header.kinds}
        partial |= set(map(_kind_of, dump.single_objects)).difference(map(_kind_of, dump.objects))
        # Events go last, because they may repeat secret values from the other objects.
        for id, manifests in sorted(objects.items(), key=lambda entry: entry[0] == names.EVENT):
            # Where dumps overlap, the later version of an object wins.
            manifests.sort(key=_version_order)
            # Setting `occasion` marks the query as not listing the whole kind.
            query = Query(id, occasion="snapshot" if id in partial else "")
            emit_whole(emit, self._redactor, query, kinds[id].role, manifests)
        for asked, failure in query_status.items():
            namespace, name, labels = map(printable, (asked.namespace, asked.name, asked.labels))
            query = Query(_printable(asked.kind), namespace, name, labels)
            emit(Failed(query, self._redacted(failure)) if failure else Listed(query, frozenset()))
        emit(Reachable())

    def _redacted(self, failure: Failure) -> Failure:
        return Failure(
            failure.forbidden, self._redactor.redact({"message": failure.message})["message"]
        )


def _kind_of(manifest: Manifest) -> GroupKind:
    return names.EVENT if is_event(manifest) else _printable(GroupKind.of(manifest))


def _printable(id: GroupKind) -> GroupKind:
    """Redaction makes an object's kind printable, so kinds that are read earlier must match."""
    return GroupKind(*map(printable, id))


def _printable_kind(kind: Kind) -> Kind:
    version, plural, *short = map(printable, (kind.version, kind.plural, *kind.short_names))
    return Kind(_printable(kind.id), version, kind.namespaced, kind.role, plural, tuple(short))


def _timestamps(manifest: Manifest) -> Iterator[float | None]:
    """The times at which something happened. Future times, such as an expiry, are left out."""
    metadata = mapping(manifest, "metadata")
    yield moment(metadata, "creationTimestamp")
    if deleted := moment(metadata, "deletionTimestamp"):
        yield deleted - number(metadata, "deletionGracePeriodSeconds")
    yield from (
        moment(metadata, "annotations", key)
        for key in (names.CREATE_PENDING, *names.CREATE_OUTCOMES)
    )
    yield from (moment(entry, "time") for entry in mappings(metadata, "managedFields"))
    for condition in mappings(manifest, "status", "conditions"):
        yield from (moment(condition, field) for field in ("lastTransitionTime", "lastUpdateTime"))
    yield from (
        moment(manifest, "status", field)
        for field in ("startTime", "completionTime", "lastScheduleTime")
    )
    if is_event(manifest):
        yield read_event(manifest).last


def _version_order(manifest: Manifest) -> tuple[float, int, float]:
    metadata = mapping(manifest, "metadata")
    newest = max(filter(None, _timestamps(manifest)), default=0)
    return moment(metadata, "creationTimestamp") or 0, number(metadata, "generation"), newest
