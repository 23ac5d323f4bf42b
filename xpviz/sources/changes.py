"""The changes that a source yields. Every object in one has already been redacted."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol, runtime_checkable

import orjson

from xpviz.core.building import isolation
from xpviz.core.graph.contents import Contents
from xpviz.core.graph.details import written_keys
from xpviz.core.graph.policy import ReportEntry, read_entries, without_passed_results
from xpviz.core.graph.queries import OTHER_EVENTS, Access, Failure, Query
from xpviz.core.graph.records import Record, content_of, read_record
from xpviz.core.objects import names
from xpviz.core.objects.events import Event, read_event
from xpviz.core.objects.fields import Manifest, mapping, mappings, moment, text
from xpviz.core.objects.ids import ResourceId, version_of
from xpviz.core.objects.kinds import ROOT_ROLES, Kind, Role
from xpviz.core.objects.mounts import Mount, read_mounts
from xpviz.core.redaction import Redactor
from xpviz.core.redaction.readable import printable

PAUSED = "xpviz did not run for a while, and its watches are catching up"


@dataclass(frozen=True, slots=True)
class Identified:
    """Which cluster answers. It comes first, and comes again if another one may have taken over."""

    uid: str
    """Of the kube-system Namespace. Empty if that cannot be read."""
    created: float | None = None
    endpoint: tuple[str, ...] = ()
    """Digests of the server's address and CA, if they say anything about the cluster."""
    clock_checked: bool = False
    """The source's clock has been compared with the server's."""


@dataclass(frozen=True, slots=True)
class Discovered:
    """Every kind that is served now."""

    kinds: tuple[Kind, ...]


@dataclass(frozen=True, slots=True)
class Opened:
    """What is known of the files apart from their objects. It comes before the first object."""

    contents: Contents


@dataclass(frozen=True, slots=True)
class Started:
    """A query has started. The first sync ends when each has been answered."""

    query: Query


@dataclass(frozen=True, slots=True)
class Observed:
    """An object was added or modified."""

    query: Query
    record: Record
    manifest: bytes
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    """The values that were hidden, with their masks. They are searched for, and never stored."""


@dataclass(frozen=True, slots=True)
class Reported:
    """A Kubernetes Event."""

    event: Event
    only_in_trouble: bool = False
    """True if it is of use only while its object is not fine."""


@dataclass(frozen=True, slots=True)
class Audited:
    """A policy report. Only its findings are kept."""

    query: Query
    id: ResourceId
    findings: tuple[ReportEntry, ...]


@dataclass(frozen=True, slots=True)
class Mounted:
    """A workload that is in no tree. Only the names of what it mounts are kept."""

    query: Query
    id: ResourceId
    mounts: tuple[Mount, ...]


@dataclass(frozen=True, slots=True)
class Removed:
    query: Query
    id: ResourceId


@dataclass(frozen=True, slots=True)
class Listed:
    """A list has ended. An object that the query selected before, and not in `ids`, is gone."""

    query: Query
    ids: frozenset[ResourceId]


@dataclass(frozen=True, slots=True)
class Failed:
    """A query cannot be answered. Its objects are kept, and shown as unknown."""

    query: Query
    failure: Failure


@dataclass(frozen=True, slots=True)
class Stopped:
    query: Query


@dataclass(frozen=True, slots=True)
class Reachable:
    """The source is connected and has started its queries, or `trouble` says why it is not."""

    trouble: str = ""
    replaying: bool = False
    """The demo is playing its history, and has not reached the present."""


Change = (
    Identified
    | Discovered
    | Opened
    | Started
    | Observed
    | Reported
    | Audited
    | Mounted
    | Removed
    | Listed
    | Failed
    | Stopped
    | Reachable
)
Admitted = Observed | Reported | Audited | Mounted
Emit = Callable[[Change], None]


class Source(Protocol):
    name: str
    origin: str
    """`cluster`, `file` or `demo`."""
    kubectl_flags: str
    """The flags that point a suggested kubectl command at this cluster."""
    access: Access
    namespaces: tuple[str, ...]

    def now(self) -> float: ...

    async def run(self, emit: Emit) -> None:
        """Yield changes until cancelled, or until there can be no more."""

    def want(self, queries: frozenset[Query], synced: bool = True) -> None:
        """Set the queries that the trees need, and say whether the first sync has ended.

        Call it on the event loop that runs the source.
        """


@runtime_checkable
class LiveSource(Protocol):
    """A source that watches a real cluster. Files and the demo lose nothing by a pause."""

    cached_lists: bool
    """Set it before `run` if the first lists may be a little old, which makes them faster."""

    @property
    def stalled(self) -> bool: ...

    @property
    def paused(self) -> bool: ...


def admit(redactor: Redactor, query: Query, manifest: Manifest, role: Role) -> Admitted:
    """Redact an object, and then read its record. Every object enters xpviz through this."""
    return try_admit(redactor, query, manifest, role)[0]


def try_admit(
    redactor: Redactor, query: Query, manifest: Manifest, role: Role
) -> tuple[Admitted, bool]:
    """If that fails, return a stub and False: one bad object must not stop its kind."""
    if query.for_mounts:
        id = ResourceId.of(manifest)
        return Mounted(query, id, read_mounts(manifest, id)), True
    try:
        kept = without_passed_results(manifest) if query.for_reports else manifest
        redacted = redactor.redact(kept) if kept else kept
    except Exception as error:
        return _stub(query, manifest, role, "redact", error), False
    try:
        if query.for_reports:
            id = ResourceId.of(manifest)
            return Audited(query, id, read_entries(redacted, id.namespace)), True
        if query.kind == names.EVENT:
            return Reported(read_event(redacted), query.fields == OTHER_EVENTS), True
        record = read_record(redacted, role, _content_hash(redacted, role))
        if query.kind == names.SECRET and record.detail is None:
            record = replace(record, detail=written_keys(manifest))
        if query.kind in (names.MRD, names.CRD):
            _drop_schemas(redacted)
        # A copy, since orjson leaves its result in a buffer of 8 KB or more.
        stored = bytes(memoryview(orjson.dumps(redacted)))
        return Observed(query, record, stored, redactor.secrets), True
    except Exception as error:
        return _stub(query, manifest, role, "read", error), False


def stub_of(query: Query, record: Record, reason: str) -> Observed:
    """The same object, as unknown."""
    unknown = isolation.unknown_record(record, reason)
    return Observed(query, unknown, orjson.dumps(isolation.stub_manifest(unknown)))


def held_id(change: Admitted) -> ResourceId | None:
    """The id that a change adds to its query's result, if any."""
    if isinstance(change, Audited):
        return change.id if change.findings else None
    if isinstance(change, Mounted):
        return change.id
    return change.record.id if isinstance(change, Observed) else None


def emit_whole(
    emit: Emit, redactor: Redactor, query: Query, role: Role, objects: Iterable[Manifest]
) -> None:
    """Answer a query with objects that are already in memory."""
    ids = set()
    for manifest in objects:
        change = admit(redactor, query, manifest, role)
        if id := held_id(change):
            ids.add(id)
        emit(change)
    emit(Listed(query, frozenset(ids)))


def _content_hash(manifest: Manifest, role: Role) -> int:
    """Only the members of trees need one."""
    if role not in ROOT_ROLES and not text(manifest, "metadata", "labels", names.COMPOSITE_LABEL):
        return 0
    if manifest.get("kind") == names.SECRET.kind and "spec" not in manifest:
        # Its values are not read, and it has no status.
        return hash(text(manifest, "metadata", "resourceVersion"))
    return hash(orjson.dumps(content_of(manifest)))


def _drop_schemas(definition: Manifest) -> None:
    """A provider's schemas can be 100 MB in all, and say nothing about any one resource."""
    for version in mappings(definition, "spec", "versions"):
        version.pop("schema", None)


def _stub(
    query: Query, manifest: Manifest, role: Role, action: str, error: Exception
) -> Observed | Reported | Audited:
    """Only names are taken from the manifest, and they need no redaction."""
    typed = {key: manifest.get(key) for key in ("apiVersion", "kind")}
    own = _identity(mapping(manifest, "metadata") | typed)
    id = ResourceId.referenced(own)
    reason = isolation.report(action, id, error, quote=action != "redact")
    if query.for_reports:
        named = [
            ref for each in mappings(manifest, "results") for ref in mappings(each, "resources")
        ]
        subjects = [_identity(ref) for ref in (mapping(manifest, "scope"), *named)]
        result = {"policy": id.name, "result": "error", "message": reason, "resources": subjects}
        return Audited(query, id, read_entries({"results": [result]}, id.namespace))
    if query.kind == names.EVENT:
        about = _identity(mapping(manifest, "involvedObject") or mapping(manifest, "regarding"))
        at = moment(manifest, "metadata", "creationTimestamp") or 0
        facts = ("Warning", "Unreadable", reason, 1, at, at)
        return Reported(Event(ResourceId.referenced(about), about["uid"], *facts))
    return stub_of(query, isolation.bare_record(id, own["uid"], version_of(own), role), reason)


def _identity(ref: Manifest) -> Manifest:
    fields = ("apiVersion", "kind", "namespace", "name", "uid")
    return {key: printable(text(ref, key)) for key in fields}
